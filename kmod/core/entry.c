// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/entry.h"

/* With four buckets for each slot, few lookups take a second step. */
#define SPARE_BUCKET_BITS 2

/* 2^64 over the golden ratio, which spreads neighbouring pages most evenly. */
#define FIBONACCI 0x9e3779b97f4a7c15ULL

/* A chain through all of these is still short. */
#define FEW_SLOTS 1024

/*
 * Who knows the multiplier can choose addresses that all share a bucket. So its low half is
 * secret, and its high half still spreads neighbours. No result depends on the buckets.
 */
static u64 choose_multiplier(u32 count)
{
	return count <= FEW_SLOTS ? FIBONACCI : FIBONACCI ^ get_random_u32();
}

static size_t nr_buckets(const struct lmmu_slots *slots)
{
	return BIT(64 - slots->shift);
}

enum linkmmu_reason lmmu_slots_init(struct lmmu_slots *slots, u32 count)
{
	slots->count = count;
	slots->multiplier = choose_multiplier(count);
	slots->shift = 64 - order_base_2(count) - SPARE_BUCKET_BITS;
	slots->entries = kvmalloc_array(count, sizeof(*slots->entries), LMMU_GFP);
	slots->buckets = kvmalloc_array(nr_buckets(slots), sizeof(u32), LMMU_GFP);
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
	memset(slots->buckets, 0xff, nr_buckets(slots) * sizeof(u32));
}
