/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * One GPU's Link MMU.
 *
 * Functions of the core refuse with an enum linkmmu_reason, which says more than
 * an errno; reason.h derives the errno. They may sleep, and the caller must be
 * alone in the Link MMU.
 */
#ifndef LMMU_MMU_H
#define LMMU_MMU_H

#include "core/config.h"
#include "core/hierarchy.h"
#include "core/memory.h"

struct lmmu_fault_queue {
	struct linkmmu_fault *ring;
	u32 oldest;
	u32 count; /* poll() reads it without the lock */
	wait_queue_head_t readers;
};

struct lmmu {
	/*
	 * Keeps an owner's threads apart. In the module that is not enough, since others
	 * reach in too: there, only the turn of struct lmmu_instance covers all below.
	 * User copies and pinning, which take mmap_lock, nest inside.
	 */
	struct mutex lock;
	u64 id;
	u64 outside_changes; /* they outlast a reset, and so must their count */
	u64 clock_ps;
	u64 last_fill_ps; /* how far the queues for MSHRs and walkers reach */
	/* The table has changed under the TLBs since they were last emptied. */
	bool may_be_stale;
	struct lmmu_hierarchy *hierarchy;
	struct linkmmu_counters counters; /* only those that a reset clears are kept here */
	struct linkmmu_config config;
	struct lmmu_quotas quotas;
	struct lmmu_pgtable table;
	struct lmmu_memory memory;
	struct lmmu_fault_queue faults;
};

/* NULL without memory. */
struct lmmu *lmmu_create(void);
void lmmu_destroy(struct lmmu *mmu);

/* Replaces the hierarchy by one that was created for @config, and destroys the old one. */
void lmmu_reconfigure(struct lmmu *mmu, const struct linkmmu_config *config,
		      struct lmmu_hierarchy *hierarchy);
void lmmu_reset(struct lmmu *mmu);
void lmmu_get_counters(const struct lmmu *mmu, struct linkmmu_counters *counters);

struct lmmu_invalidation {
	u64 time_ps;
	u64 npa;
	u64 length;
	u64 done_ps;
};

/* Works out done_ps, and changes nothing. */
void lmmu_plan_invalidation(const struct lmmu *mmu, struct lmmu_invalidation *invalidation);
void lmmu_invalidate(struct lmmu *mmu, const struct lmmu_invalidation *invalidation);

/* Checks the time of a command against the clock. With @now, *time_ps becomes the clock. */
static inline enum linkmmu_reason lmmu_check_time(const struct lmmu *mmu, u64 *time_ps, bool now)
{
	if (unlikely(now)) {
		if (*time_ps)
			return LINKMMU_ERR_FLAG_CONFLICT;
		*time_ps = mmu->clock_ps;
	}
	if (unlikely(*time_ps < mmu->clock_ps))
		return LINKMMU_ERR_TIME_BACKWARDS;
	return unlikely(*time_ps > LINKMMU_TIME_MAX) ? LINKMMU_ERR_TIME_RANGE : LINKMMU_OK;
}

#endif /* LMMU_MMU_H */
