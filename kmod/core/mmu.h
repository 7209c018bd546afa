/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * One GPU's Link MMU.
 *
 * Functions of the core refuse with an enum linkmmu_reason, which says more than
 * an errno; reason.h derives the errno. They may sleep, and take no lock: each host
 * sees to it that a caller is alone in the Link MMU.
 */
#ifndef LMMU_MMU_H
#define LMMU_MMU_H

#include "core/checker.h"
#include "core/config.h"
#include "core/hierarchy.h"
#include "core/inject.h"
#include "core/memory.h"
#include "core/violation.h"

struct lmmu_fault_queue {
	struct linkmmu_fault *ring;
	u32 oldest;
	u32 count; /* poll() reads it without the lock */
	wait_queue_head_t readers;
};

/* A driver's own page table, which takes the place of ours. */
struct lmmu_drivers_table {
	struct lmmu_leaf (*walk)(struct lmmu_drivers_table *table, u64 npa);
};

struct lmmu {
	u64 id;
	u64 outside_changes; /* they outlast a reset, and so must their count */
	u64 clock_ps;
	u64 last_fill_ps; /* how far the queues for MSHRs and walkers reach */
	/* The TLBs may hold entries that the table no longer has. */
	bool may_be_stale;
	struct lmmu_hierarchy *hierarchy;
	struct linkmmu_counters counters; /* only those that a reset clears are kept here */
	struct linkmmu_config config;
	struct lmmu_quotas quotas;
	struct lmmu_pgtable table;
	struct lmmu_memory memory;
	struct lmmu_fault_queue faults;
	struct lmmu_drivers_table *drivers_table; /* or NULL */
	struct lmmu_tenants *tenants; /* or NULL */
	u64 host_origin_ns; /* the host's time at which a clock that follows it was 0 */
	struct lmmu_injection injections[LMMU_INJECTIONS];
	struct lmmu_invalidations invalidations;
	struct lmmu_exports exports;
	struct lmmu_checker checker;
	struct lmmu_violation_queue violations;
};

/* NULL without memory. */
struct lmmu *lmmu_create(void);
void lmmu_destroy(struct lmmu *mmu);

/* Replaces the hierarchy by one that was created for @config, and destroys the old one. */
void lmmu_reconfigure(struct lmmu *mmu, const struct linkmmu_config *config,
		      struct lmmu_hierarchy *hierarchy);
void lmmu_reset(struct lmmu *mmu);

/* Removes all mappings, memory and exports, and what is cached of them. Checks nothing. */
void lmmu_empty(struct lmmu *mmu);

void lmmu_get_counters(const struct lmmu *mmu, struct linkmmu_counters *counters);

static inline struct lmmu_leaf lmmu_live_leaf(const struct lmmu *mmu, u64 npa)
{
	if (unlikely(mmu->drivers_table))
		return mmu->drivers_table->walk(mmu->drivers_table, npa);
	return lmmu_pgtable_lookup(&mmu->table, npa);
}

static inline bool lmmu_invalidation_is_timed(const struct lmmu *mmu)
{
	return mmu->config.flags & LINKMMU_CONFIG_TIMED_INVALIDATION;
}

static inline bool lmmu_follows_host(const struct lmmu *mmu)
{
	return mmu->config.flags & LINKMMU_CONFIG_HOST_CLOCK;
}

/* The host's time on a clock that follows it. A request can have moved that further on. */
u64 lmmu_host_time_ps(const struct lmmu *mmu);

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

/* Checks the time of a command against the clock. With @now, *time_ps becomes the clock. */
static inline enum linkmmu_reason lmmu_check_time(const struct lmmu *mmu, u64 *time_ps, bool now)
{
	if (unlikely(now)) {
		if (*time_ps)
			return LINKMMU_ERR_FLAG_CONFLICT;
		*time_ps = mmu->clock_ps;
	}
	if (unlikely(*time_ps < mmu->clock_ps)) {
		if (!lmmu_follows_host(mmu))
			return LINKMMU_ERR_TIME_BACKWARDS;
		*time_ps = mmu->clock_ps;
	}
	return unlikely(*time_ps > LINKMMU_TIME_MAX) ? LINKMMU_ERR_TIME_RANGE : LINKMMU_OK;
}

#endif /* LMMU_MMU_H */
