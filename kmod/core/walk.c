// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/walk.h"
#include "trace.h"

static unsigned int cache_of_level(unsigned int level)
{
	return LMMU_ROOT_LEVEL - level;
}

/*
 * Returns the level at which the walk must start to read. A tag can outlive its
 * table, so a hit at or below the end of the live path saves nothing.
 */
static unsigned int probe_walk_caches(struct lmmu *mmu, const struct lmmu_walk *walk, u64 time_ps)
{
	unsigned int first_read = LMMU_ROOT_LEVEL;

	for (unsigned int level = LMMU_ROOT_LEVEL; level; level--) {
		struct lmmu_tlb *cache = &mmu->hierarchy->walk_caches[cache_of_level(level)];

		lmmu_tlb_advance(cache, time_ps);
		if (!lmmu_tlb_hit(cache, walk->npa))
			continue;
		mmu->counters.pwc_hits[cache_of_level(level)]++;
		if (level > walk->leaf.level)
			first_read = level - 1;
	}
	return first_read;
}

void lmmu_walk(struct lmmu *mmu, u64 npa, u64 ready_ps, struct lmmu_walk *walk)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	u64 host_start_ns = lmmu_trace_clock();
	unsigned int level;
	u64 time_ps;

	*walk = (struct lmmu_walk){ .npa = npa, .leaf = lmmu_pgtable_lookup(&mmu->table, npa) };
	time_ps = lmmu_pool_wait(&hierarchy->walkers, ready_ps, &walk->walker_wait_ps);
	level = probe_walk_caches(mmu, walk, time_ps);
	walk->reads = level - walk->leaf.level + 1;

	time_ps += hierarchy->probe_latency_ps;
	for (; level > walk->leaf.level; level--) {
		struct lmmu_tlb *cache = &hierarchy->walk_caches[cache_of_level(level)];

		time_ps += hierarchy->read_latency_ps;
		if (lmmu_tlb_is_on(cache))
			lmmu_tlb_await(cache, npa, (struct lmmu_leaf){ .level = level }, time_ps);
	}
	walk->done_ps = time_ps + hierarchy->read_latency_ps;
	lmmu_pool_hold(&hierarchy->walkers, mmu->clock_ps, walk->done_ps);

	mmu->counters.walk_reads += walk->reads;
	mmu->counters.walker_wait_ps += walk->walker_wait_ps;

	/* Tracing may have been switched in between. */
	if (host_start_ns)
		walk->host_ns = max_t(u64, lmmu_trace_clock(), host_start_ns) - host_start_ns;
}
