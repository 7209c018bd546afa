/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef LMMU_YIELD_H
#define LMMU_YIELD_H

#include "host.h"

/* For a loop of up to millions of steps, each of which is cheaper than a cond_resched(). */
static inline void lmmu_yield_sometimes(u32 step)
{
	if (unlikely(step % 1024 == 0))
		cond_resched();
}

#endif /* LMMU_YIELD_H */
