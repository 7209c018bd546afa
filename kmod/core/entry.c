// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/entry.h"

/* A chain through all of these is still short. */
#define FEW_SLOTS 1024

/*
 * Who knows the multiplier can choose addresses that all share a bucket. So its low half is
 * secret, and its high half still spreads neighbours. No result depends on the buckets.
 */
static u64 choose_multiplier(u32 count)
{
	return count <= FEW_SLOTS ? LMMU_FIBONACCI : LMMU_FIBONACCI ^ get_random_u32();
}

static unsigned int bucket_bits(u32 entries)
{
	return order_base_2(entries) + LMMU_SPARE_BUCKET_BITS;
}

enum linkmmu_reason lmmu_slots_init(struct lmmu_slots *slots, u32 count)
{
	slots->count = count;
	slots->multiplier = choose_multiplier(count);
	slots->entries = kvmalloc_array(count, sizeof(*slots->entries), LMMU_GFP);
	slots->buckets = kvmalloc_array(BIT(bucket_bits(count)), sizeof(u32), LMMU_GFP);
	return slots->entries && slots->buckets ? LINKMMU_OK : LINKMMU_ERR_NO_MEMORY;
}

void lmmu_slots_destroy(struct lmmu_slots *slots)
{
	kvfree(slots->entries);
	kvfree(slots->buckets);
}

void lmmu_slots_unlink_all(struct lmmu_slots *slots, u32 expected)
{
	unsigned int bits = bucket_bits(min(expected, slots->count));

	slots->shift = 64 - bits;
	memset(slots->buckets, 0xff, sizeof(u32) << bits);
}
