/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Invalidations. One acts either at once, or when it is done. There is no timer for
 * that: whatever moves time on first finishes those that are due.
 */
#ifndef LMMU_INVALIDATION_H
#define LMMU_INVALIDATION_H

#include "core/mmu.h"

/* Works out done_ps, and changes nothing. */
void lmmu_plan_invalidation(const struct lmmu *mmu, struct lmmu_invalidation *invalidation);

/* Starts one that was just planned. The clock stands at its time. */
void lmmu_invalidate(struct lmmu *mmu, const struct lmmu_invalidation *invalidation);

/* For a change to the table in this range, for which none was started. */
void lmmu_owe_invalidation(struct lmmu *mmu, u64 npa, u64 length);

/* The caches have lost their entries in this range, or all of them. */
void lmmu_note_dropped(struct lmmu *mmu, u64 npa, u64 length);

static inline void lmmu_note_empty_caches(struct lmmu *mmu)
{
	lmmu_note_dropped(mmu, 0, LINKMMU_WHOLE_SPACE);
}

/* Drops everything at once, whatever the mode and the injections. */
void lmmu_invalidate_all(struct lmmu *mmu);

/* Finishes those that are done by @time_ps. Returns when the next is, or LINKMMU_NEVER. */
u64 lmmu_finish_invalidations(struct lmmu *mmu, u64 time_ps);

/* Moves the clock on to @time_ps unless it is later, and finishes what is due. */
static inline void lmmu_advance_clock(struct lmmu *mmu, u64 time_ps)
{
	mmu->clock_ps = max(mmu->clock_ps, time_ps);
	if (unlikely(mmu->invalidations.count))
		lmmu_finish_invalidations(mmu, mmu->clock_ps);
}

/* Before each command. */
static inline void lmmu_catch_up(struct lmmu *mmu)
{
	if (unlikely(lmmu_follows_host(mmu)))
		lmmu_advance_clock(mmu, lmmu_host_time_ps(mmu));
	else if (unlikely(mmu->invalidations.count))
		lmmu_finish_invalidations(mmu, mmu->clock_ps);
}

#endif /* LMMU_INVALIDATION_H */
