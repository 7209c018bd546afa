// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/hierarchy.h"

static enum linkmmu_reason level_init(struct lmmu_level *level,
				      const struct linkmmu_tlb_config *config, u64 seed,
				      u64 least_gap_ps, u64 *evictions)
{
	struct lmmu_sets_config sets = {
		.entries = config->entries,
		.ways = config->ways,
		.index = config->index,
		.policy = lmmu_find_policy(config->policy),
		.seed = seed,
	};
	enum linkmmu_reason reason = lmmu_tlb_init(&level->tlb, &sets, true, evictions);

	if (reason || !config->entries)
		return reason;
	level->latency_ps = config->latency_ps;
	return lmmu_pool_init(&level->mshrs, config->mshrs, least_gap_ps);
}

static void level_destroy(struct lmmu_level *level)
{
	lmmu_tlb_destroy(&level->tlb);
	lmmu_pool_destroy(&level->mshrs);
}

static void level_clear(struct lmmu_level *level, u32 *fill_budget)
{
	lmmu_pool_clear(&level->mshrs);

	/* Or what one run has left behind could make the next fail. */
	*fill_budget += level->tlb.fills.slots.count;
	lmmu_fills_destroy(&level->tlb.fills);
	lmmu_fills_init(&level->tlb.fills, true);
	lmmu_tlb_clear(&level->tlb);
	cond_resched();
}

static enum linkmmu_reason init_levels(struct lmmu_hierarchy *hierarchy,
				       const struct linkmmu_config *config,
				       struct linkmmu_counters *counters)
{
	u64 seed = lmmu_mix(config->seed);

	hierarchy->stations = kvcalloc(config->stations, sizeof(*hierarchy->stations), LMMU_GFP);
	if (!hierarchy->stations)
		return LINKMMU_ERR_NO_MEMORY;
	hierarchy->nr_stations = config->stations;

	for (u32 i = 0; i < config->stations; i++) {
		if (level_init(&hierarchy->stations[i].l1, &config->l1, lmmu_mix(seed + i + 1),
			       LMMU_NO_GAPS, &counters->l1_evictions))
			return LINKMMU_ERR_NO_MEMORY;
		cond_resched();
	}
	return level_init(&hierarchy->l2, &config->l2, lmmu_mix(seed),
			  lmmu_walk_length(hierarchy, 1), &counters->l2_evictions);
}

static enum linkmmu_reason init_walkers(struct lmmu_hierarchy *hierarchy,
					const struct linkmmu_config *config)
{
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++) {
		struct lmmu_tlb *cache = &hierarchy->walk_caches[i];
		struct lmmu_sets_config sets = {
			.entries = config->pwc_entries[i],
			.ways = config->pwc_ways,
			.policy = &lmmu_policy_lru,
		};
		u32 budget = lmmu_walk_cache_room(config->walkers);

		if (lmmu_tlb_init(cache, &sets, false, NULL))
			return LINKMMU_ERR_NO_MEMORY;
		if (!sets.entries)
			continue;
		hierarchy->probe_latency_ps = config->pwc_latency_ps;
		if (lmmu_fills_reserve(&cache->fills, budget, &budget))
			return LINKMMU_ERR_NO_MEMORY;
	}
	hierarchy->read_latency_ps = config->read_latency_ps;
	return lmmu_pool_init(&hierarchy->walkers, config->walkers, lmmu_walk_length(hierarchy, 1));
}

static enum linkmmu_reason init_prefetcher(struct lmmu_hierarchy *hierarchy,
					   const struct linkmmu_config *config)
{
	hierarchy->prefetcher = lmmu_find_prefetcher(config->prefetcher);
	if (!hierarchy->prefetcher->state_size)
		return LINKMMU_OK;
	hierarchy->prefetcher_state = kvzalloc(hierarchy->prefetcher->state_size, LMMU_GFP);
	return hierarchy->prefetcher_state ? LINKMMU_OK : LINKMMU_ERR_NO_MEMORY;
}

struct lmmu_hierarchy *lmmu_hierarchy_create(const struct linkmmu_config *config, u32 max_fills,
					     struct linkmmu_counters *counters)
{
	struct lmmu_hierarchy *hierarchy = kzalloc(sizeof(*hierarchy), LMMU_GFP);

	if (!hierarchy)
		return NULL;
	hierarchy->fill_budget = max_fills;
	if (init_walkers(hierarchy, config) || init_levels(hierarchy, config, counters) ||
	    init_prefetcher(hierarchy, config)) {
		lmmu_hierarchy_destroy(hierarchy);
		return NULL;
	}
	return hierarchy;
}

void lmmu_hierarchy_destroy(struct lmmu_hierarchy *hierarchy)
{
	if (!hierarchy)
		return;
	for (u32 i = 0; i < hierarchy->nr_stations; i++)
		level_destroy(&hierarchy->stations[i].l1);
	kvfree(hierarchy->stations);
	level_destroy(&hierarchy->l2);
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++)
		lmmu_tlb_destroy(&hierarchy->walk_caches[i]);
	lmmu_pool_destroy(&hierarchy->walkers);
	kvfree(hierarchy->prefetcher_state);
	kfree(hierarchy);
}

void lmmu_hierarchy_clear(struct lmmu_hierarchy *hierarchy)
{
	for (u32 i = 0; i < hierarchy->nr_stations; i++) {
		hierarchy->stations[i].last_arrival_ps = 0;
		level_clear(&hierarchy->stations[i].l1, &hierarchy->fill_budget);
	}
	level_clear(&hierarchy->l2, &hierarchy->fill_budget);
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++)
		lmmu_tlb_clear(&hierarchy->walk_caches[i]);
	lmmu_pool_clear(&hierarchy->walkers);
	if (hierarchy->prefetcher_state)
		memset(hierarchy->prefetcher_state, 0, hierarchy->prefetcher->state_size);
}

void lmmu_hierarchy_blame(struct lmmu_hierarchy *hierarchy, struct lmmu_tenants *tenants)
{
	for (u32 i = 0; i < hierarchy->nr_stations; i++)
		hierarchy->stations[i].l1.tlb.blame = tenants ? &tenants->l1 : NULL;
	hierarchy->l2.tlb.blame = tenants ? &tenants->l2 : NULL;
}

u64 lmmu_hierarchy_busy_until(const struct lmmu_hierarchy *hierarchy, u64 first, u64 last)
{
	u64 until_ps = lmmu_tlb_busy_until(&hierarchy->l2.tlb, first, last);

	for (u32 i = 0; i < hierarchy->nr_stations; i++) {
		const struct lmmu_tlb *l1 = &hierarchy->stations[i].l1.tlb;

		until_ps = max(until_ps, lmmu_tlb_busy_until(l1, first, last));
	}
	return until_ps;
}

bool lmmu_hierarchy_has(const struct lmmu_hierarchy *hierarchy, u64 time_ps, lmmu_entry_test *test,
			void *context)
{
	for (u32 i = 0; i < hierarchy->nr_stations; i++)
		if (lmmu_tlb_has(&hierarchy->stations[i].l1.tlb, time_ps, test, context))
			return true;
	return lmmu_tlb_has(&hierarchy->l2.tlb, time_ps, test, context);
}

void lmmu_hierarchy_invalidate(struct lmmu_hierarchy *hierarchy, u64 time_ps, u64 first, u64 last)
{
	for (u32 i = 0; i < hierarchy->nr_stations; i++)
		lmmu_tlb_invalidate(&hierarchy->stations[i].l1.tlb, time_ps, first, last);
	lmmu_tlb_invalidate(&hierarchy->l2.tlb, time_ps, first, last);
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++)
		lmmu_tlb_invalidate(&hierarchy->walk_caches[i], time_ps, first, last);
}
