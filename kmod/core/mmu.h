/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * One GPU's Link MMU: all that it holds. The headers that it includes know nothing of it.
 * What changes it is built on top, in this order: export.h, checker.h, invalidation.h, and
 * then burst.h and lifecycle.h.
 *
 * Functions of the core refuse with an enum linkmmu_reason, which says more than
 * an errno; reason.h derives the errno. They may sleep, and take no lock: each host
 * sees to it that a caller is alone in the Link MMU.
 */
#ifndef LMMU_MMU_H
#define LMMU_MMU_H

#include "core/config.h"
#include "core/hierarchy.h"
#include "core/index.h"
#include "core/inject.h"
#include "core/memory.h"
#include "core/rmap.h"
#include "core/violation.h"

#define LMMU_MAX_UNFINISHED 32

struct lmmu_invalidation {
	u64 time_ps;
	u64 npa;
	u64 length;
	u64 done_ps;
};

struct lmmu_invalidations {
	u32 count;
	struct lmmu_invalidation unfinished[LMMU_MAX_UNFINISHED]; /* the latest done_ps first */
	/* A range around all changes to the table that still lack theirs; empty if the end is 0. */
	u64 owed_npa;
	u64 owed_end;
};

/* There may be a million exports, so no step of one's life looks at them all. */
struct lmmu_exports {
	struct list_head all; /* oldest first */
	struct list_head revoked; /* whose NPAs have not been given back */
	struct list_head finished; /* released and reused, since the last tidying */
	struct list_head ending; /* imports that serve only until a known time, by that time */
	struct lmmu_index by_id, by_handle, by_buffer, imports_by_id;
	u32 nr_exports;
	u32 nr_imports;
	u64 last_export_id;
	u64 last_import_id;
};

#define LMMU_REMEMBERED_FREES 64

struct lmmu_freed {
	u64 spa;
	u64 length;
	bool dangling; /* something still reached it */
	bool reused;
};

struct lmmu_checker {
	struct lmmu_rmap rmap;
	u64 frees;
	struct lmmu_freed freed[LMMU_REMEMBERED_FREES]; /* the latest, as a ring */
};

struct lmmu_fault_queue {
	struct linkmmu_fault *ring;
	u32 oldest;
	u32 count; /* poll() reads it at any time */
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
