/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A cached translation, and the hash index that finds one in constant time. */
#ifndef LMMU_ENTRY_H
#define LMMU_ENTRY_H

#include "core/pte.h"
#include "core/yield.h"

#define LMMU_NO_SLOT U32_MAX
#define LMMU_TAG_PAGE_BITS 56

/* 2^64 over the golden ratio, which spreads neighbouring pages most evenly. */
#define LMMU_FIBONACCI 0x9e3779b97f4a7c15ULL

/* What a prefetch leaves on its entries; see payoff.h. */
#define LMMU_MARK_PREFETCHED BIT(0)
#define LMMU_MARK_UNUSED BIT(1) /* no request has used what that prefetch brought */
#define LMMU_MARK_TWIN BIT(2) /* it filled both the L2 and the L1 of twin_station */

#define LMMU_MARK_GONE BIT(3) /* it is in the history */

struct lmmu_entry {
	u64 tag; /* 0 once the slot has been released */
	u64 pte;
	u64 busy_until_ps; /* the last completion that used it */
	union {
		u64 hit_stamp; /* once it is held; see struct lmmu_sets */
		u32 next_in_line; /* while it is awaited; see struct lmmu_fills */
	};
	u64 due_ps;
	u32 next; /* in its bucket, or among the free slots */
	u8 marks;
	u8 reads; /* of the walk that brings it */
	u16 twin_station;
};

/* Never 0, and different for pages of different sizes. */
static inline u64 lmmu_tag(u64 npa, unsigned int shift)
{
	return (npa >> shift) | ((u64)shift << LMMU_TAG_PAGE_BITS);
}

static inline unsigned int lmmu_tag_shift(u64 tag)
{
	return tag >> LMMU_TAG_PAGE_BITS;
}

static inline u64 lmmu_tag_page(u64 tag)
{
	return tag & (BIT_ULL(LMMU_TAG_PAGE_BITS) - 1);
}

static inline bool lmmu_tag_overlaps(u64 tag, u64 first, u64 last)
{
	unsigned int shift = lmmu_tag_shift(tag);

	return lmmu_tag_page(tag) >= first >> shift && lmmu_tag_page(tag) <= last >> shift;
}

static inline u64 lmmu_tag_npa(u64 tag)
{
	return lmmu_tag_page(tag) << lmmu_tag_shift(tag);
}

static inline struct lmmu_leaf lmmu_entry_leaf(const struct lmmu_entry *entry)
{
	return (struct lmmu_leaf){ entry->pte, lmmu_tag_shift(entry->tag) };
}

/* @entry may be NULL. */
static inline bool lmmu_entry_is_due(const struct lmmu_entry *entry, u64 time_ps)
{
	return entry && entry->due_ps <= time_ps;
}

/* @best is not due yet, so whatever is due before it serves sooner. Either may be NULL. */
static inline struct lmmu_entry *lmmu_sooner(struct lmmu_entry *best, struct lmmu_entry *other)
{
	return !best || (other && other->due_ps < best->due_ps) ? other : best;
}

/*
 * Slots for entries. Each that is in use is chained to the bucket of its tag. Nothing is
 * written to a slot before its first use, so a large cache costs what it comes to hold.
 */
struct lmmu_slots {
	struct lmmu_entry *entries;
	u32 *buckets;
	u64 multiplier;
	u32 shift; /* that leaves the number of a bucket */
	u32 count;
};

/* With four buckets for each slot, few lookups take a second step. */
#define LMMU_SPARE_BUCKET_BITS 2

/* There are no buckets until lmmu_slots_unlink_all(). */
enum linkmmu_reason lmmu_slots_init(struct lmmu_slots *slots, u32 count);
void lmmu_slots_destroy(struct lmmu_slots *slots);

/* Leaves empty buckets, enough for @expected entries or for all slots. */
void lmmu_slots_unlink_all(struct lmmu_slots *slots, u32 expected);

static inline u64 lmmu_slots_expected(const struct lmmu_slots *slots)
{
	return BIT_ULL(64 - LMMU_SPARE_BUCKET_BITS - slots->shift);
}

static inline u32 *lmmu_slots_bucket(const struct lmmu_slots *slots, u64 tag)
{
	return &slots->buckets[(tag * slots->multiplier) >> slots->shift];
}

/* The first with @tag in the chain from @slot on. */
static inline struct lmmu_entry *lmmu_slots_follow(const struct lmmu_slots *slots, u32 slot,
						   u64 tag)
{
	for (; slot != LMMU_NO_SLOT; slot = slots->entries[slot].next)
		if (likely(slots->entries[slot].tag == tag))
			return &slots->entries[slot];
	return NULL;
}

static inline struct lmmu_entry *lmmu_slots_find(const struct lmmu_slots *slots, u64 tag)
{
	return lmmu_slots_follow(slots, *lmmu_slots_bucket(slots, tag), tag);
}

static inline void lmmu_slots_link(struct lmmu_slots *slots, u32 slot)
{
	u32 *bucket = lmmu_slots_bucket(slots, slots->entries[slot].tag);

	slots->entries[slot].next = *bucket;
	*bucket = slot;
}

static inline void lmmu_slots_unlink(struct lmmu_slots *slots, u32 slot)
{
	u32 *link = lmmu_slots_bucket(slots, slots->entries[slot].tag);

	while (*link != slot)
		link = &slots->entries[*link].next;
	*link = slots->entries[slot].next;
}

/* Puts an unlinked slot at the head of a list of free ones. */
static inline void lmmu_slots_release(struct lmmu_slots *slots, u32 slot, u32 *first_free)
{
	slots->entries[slot].tag = 0;
	slots->entries[slot].next = *first_free;
	*first_free = slot;
}

#endif /* LMMU_ENTRY_H */
