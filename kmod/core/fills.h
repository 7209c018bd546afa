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

/*
 * Most fills are due no sooner than all that were added before, and just join a line.
 * The others go into a heap. So of two with equal times, one in the line is the older.
 */
struct lmmu_fills {
	u64 next_due_ps; /* U64_MAX if there are none */
	u64 last_due_ps; /* none is due later */
	u32 count;
	u32 first_free; /* of the slots that have been used */
	u32 used_slots;
	u32 first_in_line;
	u32 last_in_line;
	/* Walks do not share reads, so a walk cache awaits one tag many times and finds none. */
	bool searchable;
	struct lmmu_slots slots;
	u32 nr_heaped;
	struct lmmu_fill *heap;
	u64 ever_heaped;
};

void lmmu_fills_init(struct lmmu_fills *fills, bool searchable);
void lmmu_fills_destroy(struct lmmu_fills *fills);
void lmmu_fills_clear(struct lmmu_fills *fills);

enum linkmmu_reason lmmu_fills_grow(struct lmmu_fills *fills, u32 more, u32 *budget);

static inline u32 lmmu_fills_room(const struct lmmu_fills *fills)
{
	return fills->slots.count - fills->count;
}

/* Makes room for @more fills. New slots are taken from @budget. Entries may move. */
static inline enum linkmmu_reason lmmu_fills_reserve(struct lmmu_fills *fills, u32 more,
						     u32 *budget)
{
	if (likely(lmmu_fills_room(fills) >= more))
		return LINKMMU_OK;
	return lmmu_fills_grow(fills, more, budget);
}

/* Whether @more fills fit without growing, once those due by @time_ps have been taken. */
bool lmmu_fills_fit_at(const struct lmmu_fills *fills, u32 more, u64 time_ps);

/* The heap's part in adding a fill and in taking the next. */
void lmmu_fills_push(struct lmmu_fills *fills, u32 slot);
u32 lmmu_fills_pop(struct lmmu_fills *fills);

static inline void lmmu_fills_join_line(struct lmmu_fills *fills, u32 slot)
{
	fills->slots.entries[slot].next_in_line = LMMU_NO_SLOT;
	if (fills->first_in_line == LMMU_NO_SLOT)
		fills->first_in_line = slot;
	else
		fills->slots.entries[fills->last_in_line].next_in_line = slot;
	fills->last_in_line = slot;
}

static inline void lmmu_fills_discard(struct lmmu_fills *fills, u32 slot)
{
	if (fills->searchable)
		lmmu_slots_unlink(&fills->slots, slot);
	lmmu_slots_release(&fills->slots, slot, &fills->first_free);
	fills->count--;
}

static inline void lmmu_fills_update_next_due(struct lmmu_fills *fills)
{
	u64 due_ps = fills->nr_heaped ? fills->heap[0].due_ps : U64_MAX;

	if (fills->first_in_line != LMMU_NO_SLOT)
		due_ps = min(due_ps, fills->slots.entries[fills->first_in_line].due_ps);
	fills->next_due_ps = due_ps;
}

static inline bool lmmu_fills_line_is_next(const struct lmmu_fills *fills)
{
	return !fills->nr_heaped ||
	       (fills->first_in_line != LMMU_NO_SLOT &&
		fills->slots.entries[fills->first_in_line].due_ps == fills->next_due_ps);
}

/* Room for one fill, which the caller writes in place and then adds. */
static inline struct lmmu_entry *lmmu_fills_new(struct lmmu_fills *fills)
{
	u32 slot = fills->first_free;

	if (slot == LMMU_NO_SLOT)
		slot = fills->used_slots++;
	else
		fills->first_free = fills->slots.entries[slot].next;
	return &fills->slots.entries[slot];
}

static inline void lmmu_fills_add(struct lmmu_fills *fills, const struct lmmu_entry *entry)
{
	u32 slot = entry - fills->slots.entries;

	if (fills->searchable)
		lmmu_slots_link(&fills->slots, slot);

	fills->next_due_ps = min(fills->next_due_ps, entry->due_ps);
	if (!fills->count++ || entry->due_ps >= fills->last_due_ps) {
		fills->last_due_ps = entry->due_ps;
		lmmu_fills_join_line(fills, slot);
	} else {
		lmmu_fills_push(fills, slot);
	}
}

static inline void lmmu_fills_take_next(struct lmmu_fills *fills, struct lmmu_entry *entry)
{
	u32 slot = fills->first_in_line;

	if (lmmu_fills_line_is_next(fills))
		fills->first_in_line = fills->slots.entries[slot].next_in_line;
	else
		slot = lmmu_fills_pop(fills);
	*entry = fills->slots.entries[slot];
	lmmu_fills_discard(fills, slot);
	lmmu_fills_update_next_due(fills);
}

/* Drops the fills that overlap the range. */
void lmmu_fills_cancel(struct lmmu_fills *fills, u64 first, u64 last);

/* The last completion that used one which overlaps the range, or 0. */
u64 lmmu_fills_busy_until(const struct lmmu_fills *fills, u64 first, u64 last);

static inline struct lmmu_entry *lmmu_fills_find(const struct lmmu_fills *fills, u64 tag)
{
	return fills->count ? lmmu_slots_find(&fills->slots, tag) : NULL;
}

/* A page is awaited again when a request walks sooner than a walk that was booked before. */
static inline struct lmmu_entry *lmmu_fills_find_next(const struct lmmu_fills *fills,
						      const struct lmmu_entry *found)
{
	return lmmu_slots_follow(&fills->slots, found->next, found->tag);
}

#endif /* LMMU_FILLS_H */
