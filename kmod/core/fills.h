/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The entries that a TLB waits for, in the order in which they are due; equal
 * times in the order in which they were added. Misses that wait for an MSHR are
 * here too, so no setting bounds the queue. It grows only in lmmu_fills_reserve(),
 * which lets a burst fail before it has had any effect.
 */
#ifndef LMMU_FILLS_H
#define LMMU_FILLS_H

#include "core/entry.h"

struct lmmu_fill {
	u64 due_ps;
	u64 order;
	u32 slot;
};

struct lmmu_fills {
	u64 next_due_ps; /* U64_MAX if there are none */
	u32 count;
	u32 first_free;
	struct lmmu_slots slots;
	struct lmmu_fill *heap;
	u64 added;
	/* Walks do not share reads, so a walk cache awaits one tag many times and finds none. */
	bool searchable;
};

void lmmu_fills_init(struct lmmu_fills *fills, bool searchable);
void lmmu_fills_destroy(struct lmmu_fills *fills);
void lmmu_fills_clear(struct lmmu_fills *fills);

enum linkmmu_reason lmmu_fills_grow(struct lmmu_fills *fills, u32 more, u32 *budget);

/* Makes room for @more fills. New slots are taken from @budget. Entries may move. */
static inline enum linkmmu_reason lmmu_fills_reserve(struct lmmu_fills *fills, u32 more,
						     u32 *budget)
{
	if (likely(fills->slots.count - fills->count >= more))
		return LINKMMU_OK;
	return lmmu_fills_grow(fills, more, budget);
}

/* Whether @more fills fit without growing, once those due by @time_ps have been taken. */
bool lmmu_fills_fit_at(const struct lmmu_fills *fills, u32 more, u64 time_ps);

/* Returns the copy that it keeps. */
struct lmmu_entry *lmmu_fills_add(struct lmmu_fills *fills, const struct lmmu_entry *entry);
void lmmu_fills_take_next(struct lmmu_fills *fills, struct lmmu_entry *entry);

/* Drops the fills that overlap the range. */
void lmmu_fills_cancel(struct lmmu_fills *fills, u64 first, u64 last);

/* The @index-th of fills->count, in no particular order. */
static inline struct lmmu_entry *lmmu_fills_at(const struct lmmu_fills *fills, u32 index)
{
	return &fills->slots.entries[fills->heap[index].slot];
}

static inline struct lmmu_entry *lmmu_fills_find(const struct lmmu_fills *fills, u64 tag)
{
	return fills->count ? lmmu_slots_find(&fills->slots, tag) : NULL;
}

/* A page is awaited again when a request walks sooner than a walk that was booked before. */
#define lmmu_for_each_fill(entry, fills, tag)              \
	for ((entry) = lmmu_fills_find(fills, tag); entry; \
	     (entry) = lmmu_slots_follow(&(fills)->slots, (entry)->next, tag))

#endif /* LMMU_FILLS_H */
