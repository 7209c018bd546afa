/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Units that are each held for some time: MSHRs and walkers.
 *
 * A miss is answered at once, so it books a unit for a time that may lie far ahead.
 * Until then the unit is idle, and a miss that is submitted later can use that gap.
 */
#ifndef LMMU_POOL_H
#define LMMU_POOL_H

#include "host.h"

/* Past this, the shortest are given up. That can delay a miss, but overbooks no unit. */
#define LMMU_MAX_GAPS 128

/* For a pool whose takers come in the order of time, and so can use none. */
#define LMMU_NO_GAPS U64_MAX

struct lmmu_gap {
	u64 from_ps;
	u64 until_ps;
};

struct lmmu_pool {
	u64 *free_at_ps; /* a heap, earliest first, of the units that may still be held */
	u32 held;
	u32 units; /* 0 in a pool that was never set up, and limits nothing */
	u64 least_gap_ps; /* nobody fits a shorter one */
	struct lmmu_gap *gaps;
	u32 nr_gaps;
};

/* Good until the pool changes. */
struct lmmu_offer {
	u64 start_ps;
	struct lmmu_gap *gap; /* NULL if the unit is free for good */
};

/* Destroy it after a failure too. */
enum linkmmu_reason lmmu_pool_init(struct lmmu_pool *pool, u32 units, u64 least_gap_ps);
void lmmu_pool_destroy(struct lmmu_pool *pool);

static inline void lmmu_pool_clear(struct lmmu_pool *pool)
{
	pool->held = 0;
	pool->nr_gaps = 0;
}

static inline u64 lmmu_pool_first_free_ps(const struct lmmu_pool *pool)
{
	return pool->held < pool->units || !pool->units ? 0 : pool->free_at_ps[0];
}

struct lmmu_offer lmmu_pool_offer_when_busy(const struct lmmu_pool *pool, u64 ready_ps,
					    u64 length_ps, u64 until_ps);

/* The first unit from @ready_ps on that is free for @length_ps, and at least until @until_ps. */
static inline struct lmmu_offer lmmu_pool_offer(const struct lmmu_pool *pool, u64 ready_ps,
						u64 length_ps, u64 until_ps)
{
	if (lmmu_pool_first_free_ps(pool) <= ready_ps)
		return (struct lmmu_offer){ .start_ps = ready_ps };
	return lmmu_pool_offer_when_busy(pool, ready_ps, length_ps, until_ps);
}

static inline bool lmmu_offer_lasts(struct lmmu_offer offer, u64 until_ps)
{
	return !offer.gap || offer.gap->until_ps >= until_ps;
}

/* Holds that unit until @until_ps. Nobody will be ready before @clock_ps any more. */
void lmmu_pool_take(struct lmmu_pool *pool, struct lmmu_offer offer, u64 until_ps, u64 clock_ps);

#endif /* LMMU_POOL_H */
