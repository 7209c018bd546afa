// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/lifecycle.h"
#include "core/export.h"
#include "core/fault.h"
#include "core/invalidation.h"

static atomic64_t last_id;

struct lmmu *lmmu_create(void)
{
	struct lmmu *mmu = kvzalloc(sizeof(*mmu), LMMU_GFP);

	if (!mmu)
		return NULL;
	lmmu_exports_init(&mmu->exports);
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
	lmmu_tenants_destroy(mmu->tenants);
	lmmu_pgtable_destroy(&mmu->table);
	lmmu_memory_destroy(&mmu->memory);
	lmmu_fault_queue_destroy(&mmu->faults);
	lmmu_exports_clear(&mmu->exports);
	lmmu_rmap_clear(&mmu->checker.rmap);
	kvfree(mmu);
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
	lmmu_hierarchy_blame(hierarchy, mmu->tenants);
	mmu->hierarchy = hierarchy;
	if (!lmmu_follows_host(mmu))
		mmu->host_origin_ns = ktime_get_ns() - div_u64(mmu->clock_ps, PSEC_PER_NSEC);
	mmu->config = *config;
	mmu->invalidations.count = 0;
	lmmu_note_empty_caches(mmu);
}

void lmmu_reset(struct lmmu *mmu)
{
	lmmu_hierarchy_clear(mmu->hierarchy);
	lmmu_hierarchy_blame(mmu->hierarchy, NULL);
	lmmu_tenants_destroy(mmu->tenants);
	mmu->tenants = NULL;
	lmmu_fault_queue_clear(&mmu->faults);
	mmu->counters = (struct linkmmu_counters){};
	mmu->clock_ps = 0;
	mmu->last_fill_ps = 0;
	mmu->host_origin_ns = ktime_get_ns();
	memset(mmu->injections, 0, sizeof(mmu->injections));
	mmu->invalidations.count = 0;
	mmu->violations.count = 0;
	lmmu_exports_reset(mmu);
	lmmu_note_empty_caches(mmu);
}

void lmmu_empty(struct lmmu *mmu)
{
	lmmu_pgtable_unmap(&mmu->table, 0, LINKMMU_WHOLE_SPACE);
	lmmu_hierarchy_invalidate(mmu->hierarchy, mmu->clock_ps, 0, LINKMMU_WHOLE_SPACE - 1);
	lmmu_memory_unpin(&mmu->memory, 0, LINKMMU_WHOLE_SPACE);
	lmmu_exports_clear(&mmu->exports);
	mmu->checker.frees = 0;
	mmu->invalidations.count = 0;
	lmmu_note_empty_caches(mmu);
}
