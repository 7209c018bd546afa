/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The hardware that one configuration describes: stations, TLBs, walk caches and walkers. */
#ifndef LMMU_HIERARCHY_H
#define LMMU_HIERARCHY_H

#include "core/pool.h"
#include "core/tlb.h"

/* An L1 or the L2. */
struct lmmu_level {
	u64 latency_ps; /* 0 if it is off */
	struct lmmu_tlb tlb;
	struct lmmu_pool mshrs;
};

struct lmmu_station {
	u64 last_arrival_ps;
	struct lmmu_level l1;
};

struct lmmu_hierarchy {
	struct lmmu_station *stations;
	u32 nr_stations;
	u32 fill_budget; /* slots that the L1s and the L2 may still add */
	struct lmmu_level l2;
	struct lmmu_tlb walk_caches[LINKMMU_WALK_CACHES]; /* root first */
	u64 probe_latency_ps; /* 0 if they are all off */
	u64 read_latency_ps;
	struct lmmu_pool walkers;
	const struct lmmu_prefetcher *prefetcher;
	void *prefetcher_state;
};

/* For a configuration that has passed lmmu_config_check(). NULL without memory. */
struct lmmu_hierarchy *lmmu_hierarchy_create(const struct linkmmu_config *config, u32 max_fills,
					     struct linkmmu_counters *counters);
void lmmu_hierarchy_destroy(struct lmmu_hierarchy *hierarchy);

/* Makes it as it was when it was created. */
void lmmu_hierarchy_clear(struct lmmu_hierarchy *hierarchy);

/* Has its TLBs count their evictions in @tenants, or no longer if that is NULL. */
void lmmu_hierarchy_blame(struct lmmu_hierarchy *hierarchy, struct lmmu_tenants *tenants);

/* The last completion that may have used a translation in [first, last]. */
u64 lmmu_hierarchy_busy_until(const struct lmmu_hierarchy *hierarchy, u64 first, u64 last);

/* lmmu_tlb_has() for the L1s and the L2. */
bool lmmu_hierarchy_has(const struct lmmu_hierarchy *hierarchy, u64 time_ps, lmmu_entry_test *test,
			void *context);

void lmmu_hierarchy_invalidate(struct lmmu_hierarchy *hierarchy, u64 time_ps, u64 first, u64 last);

static inline u64 lmmu_walk_length(const struct lmmu_hierarchy *hierarchy, u32 reads)
{
	return hierarchy->probe_latency_ps + reads * hierarchy->read_latency_ps;
}

/* The fills that a walk cache awaits: one for each walker, and one of a walk made in a gap. */
static inline u32 lmmu_walk_cache_room(u32 walkers)
{
	return walkers + 1;
}

/* The prefetcher fills the L2, or the station's L1 if the L2 is off. */
static inline struct lmmu_level *lmmu_prefetcher_level(struct lmmu_hierarchy *hierarchy,
						       u16 station)
{
	if (lmmu_tlb_is_on(&hierarchy->l2.tlb))
		return &hierarchy->l2;
	return &hierarchy->stations[station].l1;
}

/* For a completion whose translation no TLB holds. Every invalidation waits for it. */
static inline void lmmu_hierarchy_note_uncached(struct lmmu_hierarchy *hierarchy, u64 done_ps)
{
	hierarchy->l2.tlb.gone_busy_until_ps = max(hierarchy->l2.tlb.gone_busy_until_ps, done_ps);
}

#endif /* LMMU_HIERARCHY_H */
