// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/displaced.h"

struct lmmu_displaced *lmmu_displaced_create(u32 room)
{
	struct lmmu_displaced *displaced = kmalloc(sizeof(*displaced), LMMU_GFP);
	struct lmmu_sets_config config = {
		.entries = room,
		.ways = LINKMMU_WAYS_FULL,
		.policy = &lmmu_policy_fifo,
	};

	if (displaced && lmmu_sets_init(&displaced->pages, &config)) {
		lmmu_displaced_destroy(displaced);
		return NULL;
	}
	return displaced;
}

void lmmu_displaced_destroy(struct lmmu_displaced *displaced)
{
	if (!displaced)
		return;
	lmmu_sets_destroy(&displaced->pages);
	kfree(displaced);
}

void lmmu_displaced_add(struct lmmu_displaced *displaced, u64 tag)
{
	struct lmmu_entry entry = { .tag = tag }, oldest;

	lmmu_displaced_forget(displaced, tag);
	lmmu_sets_insert(&displaced->pages, &entry, &oldest);
}

bool lmmu_displaced_forget(struct lmmu_displaced *displaced, u64 tag)
{
	struct lmmu_entry *entry = lmmu_sets_find(&displaced->pages, tag);

	if (entry)
		lmmu_sets_remove(&displaced->pages, entry - displaced->pages.slots.entries);
	return entry;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_displaced_forget);

unsigned int lmmu_displaced_take(struct lmmu_displaced *displaced, u64 npa, u64 sizes)
{
	unsigned int count = 0;

	for (; sizes; sizes &= sizes - 1)
		count += lmmu_displaced_forget(displaced, lmmu_tag(npa, __ffs64(sizes)));
	return count;
}
