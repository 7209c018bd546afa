/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The entries that a shared cache has replaced, each with the time at which it left.
 * A lookup that is submitted after a later one finds here what the cache held for it.
 */
#ifndef LMMU_HISTORY_H
#define LMMU_HISTORY_H

#include "core/entry.h"

/* A lookup that lies further back than this many replacements may miss. */
#define LMMU_MAX_HISTORY 4096

struct lmmu_departure {
	struct lmmu_entry entry;
	u64 gone_ps;
	u64 all_gone_ps; /* this one and all that are older, so a search can stop here */
};

/*
 * Departures are numbered. A bucket holds the number of its newest, and each one's entry.next
 * that of the one before. Nothing is unlinked: a chain ends at a number that is too old.
 */
struct lmmu_history {
	struct lmmu_departure *ring;
	u32 *buckets; /* as many as there is room, in the same allocation */
	u32 room; /* a power of two, or 0 in a cache that keeps no history */
	u32 count;
	u32 next; /* the number of the next departure */
};

void lmmu_history_destroy(struct lmmu_history *history);

enum linkmmu_reason lmmu_history_grow(struct lmmu_history *history, u32 more, u64 clock_ps);

/* Makes room for @more. No lookup will be earlier than @clock_ps any more. */
static inline enum linkmmu_reason lmmu_history_reserve(struct lmmu_history *history, u32 more,
						       u64 clock_ps)
{
	if (likely(history->room - history->count >= more || history->room == LMMU_MAX_HISTORY))
		return LINKMMU_OK;
	return lmmu_history_grow(history, more, clock_ps);
}

/* The newest has an @age of 0. */
static inline struct lmmu_departure *lmmu_history_at(const struct lmmu_history *history, u32 age)
{
	return &history->ring[(history->next - 1 - age) & (history->room - 1)];
}

/* Whether one of @age or older had not left by @time_ps. */
static inline bool lmmu_history_outlasts(const struct lmmu_history *history, u32 age, u64 time_ps)
{
	return age < history->count && lmmu_history_at(history, age)->all_gone_ps > time_ps;
}

/* For a history with room. If that is all used, the oldest is forgotten. */
void lmmu_history_add(struct lmmu_history *history, const struct lmmu_entry *entry, u64 gone_ps);

/* Of those with @tag that had not left by @time_ps, the one that serves soonest, or NULL. */
struct lmmu_entry *lmmu_history_find(const struct lmmu_history *history, u64 tag, u64 time_ps);

/* Makes those that overlap the range leave before all time. */
void lmmu_history_cancel(struct lmmu_history *history, u64 first, u64 last);

#endif /* LMMU_HISTORY_H */
