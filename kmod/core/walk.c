// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/walk.h"
#include "trace.h"

static unsigned int cache_of_level(unsigned int level)
{
	return LMMU_ROOT_LEVEL - level;
}

/*
 * What the walk caches will save depends on the start, so both units must be free for long
 * enough without them. Each further round passes over one of the MSHRs' gaps.
 */
static void find_units(const struct lmmu_hierarchy *hierarchy, const struct lmmu_pool *mshrs,
		       u64 ready_ps, struct lmmu_walk *walk)
{
	u64 cold_ps = lmmu_walk_length(hierarchy, LMMU_ROOT_LEVEL - walk->level + 1);
	u64 until_ps = 0;

	do {
		cond_resched();
		walk->mshr = lmmu_pool_offer(mshrs, ready_ps, cold_ps, until_ps);
		walk->walker = lmmu_pool_offer(&hierarchy->walkers, walk->mshr.start_ps, cold_ps,
					       0);
		until_ps = walk->walker.start_ps + cold_ps;
	} while (!lmmu_offer_lasts(walk->mshr, until_ps));
	walk->walker_wait_ps = walk->walker.start_ps - walk->mshr.start_ps;
}

/* All entries of a walk cache are of one size, and a walk waits for none. */
static struct lmmu_entry *probe(struct lmmu_tlb *cache, u64 tag, u64 time_ps)
{
	struct lmmu_entry *entry;

	lmmu_tlb_advance(cache, time_ps);
	if (!cache->page_sizes)
		return NULL;
	entry = lmmu_sets_find(&cache->sets, tag);
	if (!lmmu_entry_is_due(entry, time_ps) &&
	    lmmu_history_outlasts(&cache->history, 0, time_ps))
		entry = lmmu_history_find(&cache->history, tag, time_ps);
	return lmmu_entry_is_due(entry, time_ps) ? entry : NULL;
}

/* A tag can outlive its table, so a hit at or below the end of the live path saves nothing. */
static void probe_walk_caches(struct lmmu_hierarchy *hierarchy, struct lmmu_walk *walk)
{
	unsigned int first_read = LMMU_ROOT_LEVEL;
	u64 time_ps = walk->walker.start_ps;

	for (unsigned int level = LMMU_ROOT_LEVEL; level; level--) {
		struct lmmu_tlb *cache = &hierarchy->walk_caches[cache_of_level(level)];
		u64 tag = lmmu_tag(walk->npa, lmmu_level_shift(level));
		struct lmmu_entry *entry = probe(cache, tag, time_ps);

		walk->hits[cache_of_level(level)] = entry;
		if (entry && level > walk->level)
			first_read = level - 1;
	}
	walk->reads = first_read - walk->level + 1;
}

void lmmu_walk_plan(struct lmmu *mmu, const struct lmmu_pool *mshrs, u64 npa, u64 ready_ps,
		    struct lmmu_walk *walk)
{
	walk->host_ns = lmmu_trace_clock();
	walk->npa = npa;
	walk->leaf = lmmu_live_leaf(mmu, npa);
	walk->level = lmmu_shift_level(walk->leaf.shift);
	find_units(mmu->hierarchy, mshrs, ready_ps, walk);
	probe_walk_caches(mmu->hierarchy, walk);
	walk->done_ps = walk->walker.start_ps + lmmu_walk_length(mmu->hierarchy, walk->reads);
}

void lmmu_walk_make(struct lmmu *mmu, struct lmmu_walk *walk)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;

	for (int i = 0; i < LINKMMU_WALK_CACHES; i++) {
		if (!walk->hits[i])
			continue;
		lmmu_tlb_hit(&hierarchy->walk_caches[i], walk->hits[i]);
		mmu->counters.pwc_hits[i]++;
	}
	for (u32 above = 1; above < walk->reads; above++) {
		unsigned int level = walk->level + above;
		struct lmmu_leaf upper = { .shift = lmmu_level_shift(level) };
		struct lmmu_tlb *cache = &hierarchy->walk_caches[cache_of_level(level)];

		if (lmmu_tlb_is_on(cache))
			lmmu_tlb_await(cache, walk->npa, upper,
				       walk->done_ps - above * hierarchy->read_latency_ps);
	}
	lmmu_pool_take(&hierarchy->walkers, walk->walker, walk->done_ps, mmu->clock_ps);

	mmu->counters.walk_reads += walk->reads;
	mmu->counters.walker_wait_ps += walk->walker_wait_ps;

	/* Tracing may have been switched in between. */
	if (walk->host_ns)
		walk->host_ns = max_t(u64, lmmu_trace_clock(), walk->host_ns) - walk->host_ns;
}
