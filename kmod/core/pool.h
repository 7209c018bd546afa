/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Units that are each held until some time: MSHRs and walkers. */
#ifndef LMMU_POOL_H
#define LMMU_POOL_H

#include "host.h"

struct lmmu_pool {
	u64 *free_at_ps; /* a heap, earliest first, of the units that may still be held */
	u32 held;
	u32 units;
};

enum linkmmu_reason lmmu_pool_init(struct lmmu_pool *pool, u32 units);
void lmmu_pool_destroy(struct lmmu_pool *pool);

static inline void lmmu_pool_clear(struct lmmu_pool *pool)
{
	pool->held = 0;
}

/* When one who is ready at @ready_ps gets the unit that is freed first. Adds up the wait. */
static inline u64 lmmu_pool_wait(const struct lmmu_pool *pool, u64 ready_ps, u64 *waited_ps)
{
	u64 start_ps = pool->held < pool->units ? ready_ps : max(ready_ps, pool->free_at_ps[0]);

	*waited_ps += start_ps - ready_ps;
	return start_ps;
}

/* Holds that unit. Nobody will be ready before @clock_ps any more. */
void lmmu_pool_hold(struct lmmu_pool *pool, u64 clock_ps, u64 until_ps);

#endif /* LMMU_POOL_H */
