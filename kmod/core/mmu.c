// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/mmu.h"
#include "core/fault.h"
#include "trace.h"

static atomic64_t last_id;

struct lmmu *lmmu_create(void)
{
	struct lmmu *mmu = kzalloc(sizeof(*mmu), LMMU_GFP);

	if (!mmu)
		return NULL;
	mutex_init(&mmu->lock);
	mmu->id = atomic64_inc_return(&last_id);
	mmu->quotas = lmmu_quotas;
	mmu->config = lmmu_default_config;
	mmu->hierarchy = lmmu_hierarchy_create(&mmu->config, mmu->quotas.fills, &mmu->counters);

	if (!mmu->hierarchy || lmmu_fault_queue_init(&mmu->faults) ||
	    lmmu_pgtable_init(&mmu->table, mmu->quotas.table_pages) ||
	    lmmu_memory_init(&mmu->memory, mmu->quotas.pinned_bytes, mmu->quotas.table_pages)) {
		lmmu_destroy(mmu);
		return NULL;
	}
	return mmu;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_create);

void lmmu_destroy(struct lmmu *mmu)
{
	lmmu_hierarchy_destroy(mmu->hierarchy);
	lmmu_pgtable_destroy(&mmu->table);
	lmmu_memory_destroy(&mmu->memory);
	lmmu_fault_queue_destroy(&mmu->faults);
	mutex_destroy(&mmu->lock);
	kfree(mmu);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_destroy);

void lmmu_reconfigure(struct lmmu *mmu, const struct linkmmu_config *config,
		      struct lmmu_hierarchy *hierarchy)
{
	struct lmmu_hierarchy *old = mmu->hierarchy;

	/* Requests that were accepted outlive the hardware that served them. */
	lmmu_hierarchy_note_uncached(hierarchy, lmmu_hierarchy_busy_until(old, 0, U64_MAX));
	for (u32 i = 0; i < min(old->nr_stations, hierarchy->nr_stations); i++)
		hierarchy->stations[i].last_arrival_ps = old->stations[i].last_arrival_ps;

	lmmu_hierarchy_destroy(old);
	mmu->hierarchy = hierarchy;
	mmu->config = *config;
	mmu->may_be_stale = false;
}

void lmmu_reset(struct lmmu *mmu)
{
	lmmu_hierarchy_clear(mmu->hierarchy);
	lmmu_fault_queue_clear(&mmu->faults);
	mmu->counters = (struct linkmmu_counters){};
	mmu->clock_ps = 0;
	mmu->last_fill_ps = 0;
	mmu->may_be_stale = false;
}

void lmmu_get_counters(const struct lmmu *mmu, struct linkmmu_counters *counters)
{
	*counters = mmu->counters;
	counters->id = mmu->id;
	counters->clock_ps = mmu->clock_ps;
	counters->table_pages = mmu->table.pages + mmu->table.folded_pages;
	counters->mapped_bytes = mmu->table.mapped_bytes;
	counters->pinned_bytes = mmu->memory.regions.mapped_bytes;
	counters->outside_changes = mmu->outside_changes;
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		counters->requests += counters->outcomes[outcome];
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_get_counters);

void lmmu_plan_invalidation(const struct lmmu *mmu, struct lmmu_invalidation *invalidation)
{
	u64 last = invalidation->npa + invalidation->length - 1;

	invalidation->done_ps =
		max(invalidation->time_ps + mmu->config.invalidate_latency_ps,
		    lmmu_hierarchy_busy_until(mmu->hierarchy, invalidation->npa, last));
}

void lmmu_invalidate(struct lmmu *mmu, const struct lmmu_invalidation *invalidation)
{
	lmmu_hierarchy_invalidate(mmu->hierarchy, invalidation->time_ps, invalidation->npa,
				  invalidation->npa + invalidation->length - 1);
	if (invalidation->length == LINKMMU_WHOLE_SPACE)
		mmu->may_be_stale = false;
	mmu->counters.invalidations++;
	trace_linkmmu_invalidate(mmu, invalidation);
}
