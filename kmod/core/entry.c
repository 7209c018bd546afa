// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/entry.h"

/* With four buckets for each slot, few lookups take a second step. */
#define SPARE_BUCKET_BITS 2

enum linkmmu_reason lmmu_slots_init(struct lmmu_slots *slots, u32 count)
{
	slots->count = count;
	slots->bucket_bits = order_base_2(count) + SPARE_BUCKET_BITS;
	slots->entries = kvmalloc_array(count, sizeof(*slots->entries), LMMU_GFP);
	slots->buckets = kvmalloc_array(BIT(slots->bucket_bits), sizeof(u32), LMMU_GFP);
	if (!slots->entries || !slots->buckets)
		return LINKMMU_ERR_NO_MEMORY;
	lmmu_slots_unlink_all(slots);
	return LINKMMU_OK;
}

void lmmu_slots_destroy(struct lmmu_slots *slots)
{
	kvfree(slots->entries);
	kvfree(slots->buckets);
}

void lmmu_slots_unlink_all(struct lmmu_slots *slots)
{
	memset(slots->buckets, 0xff, sizeof(u32) << slots->bucket_bits);
}
