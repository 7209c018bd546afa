// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ioctls that change or read the page table, and drop what is cached of it. */
#include "core/checker.h"
#include "core/invalidation.h"
#include "ioctl/call.h"
#include "trace.h"

#define MAP_FLAGS                                                                                 \
	(LINKMMU_MAP_NOW | LINKMMU_MAP_NO_INVALIDATE | LINKMMU_MAP_REPLACE | LINKMMU_MAP_SPARSE | \
	 LINKMMU_MAP_RETRY)

/* What a change to the table does to the caches. */
struct table_change {
	struct lmmu_invalidation invalidation;
	bool outdates_entries;
	bool invalidates;
};

static enum linkmmu_reason plan_change(const struct lmmu *mmu, u32 flags,
				       struct table_change *change)
{
	struct lmmu_invalidation *invalidation = &change->invalidation;
	bool flush = mmu->config.flags & LINKMMU_CONFIG_FLUSH_ON_MAP;
	enum linkmmu_reason reason;

	reason = lmmu_check_time(mmu, &invalidation->time_ps, flags & LINKMMU_MAP_NOW);
	if (reason)
		return reason;
	if (flush) {
		invalidation->npa = 0;
		invalidation->length = LINKMMU_WHOLE_SPACE;
	}
	invalidation->done_ps = invalidation->time_ps;
	change->invalidates = (flush || change->outdates_entries) &&
			      !(flags & LINKMMU_MAP_NO_INVALIDATE);
	if (change->invalidates)
		lmmu_plan_invalidation(mmu, invalidation);
	return LINKMMU_OK;
}

static void finish_change(struct lmmu *mmu, const struct table_change *change)
{
	lmmu_advance_clock(mmu, change->invalidation.time_ps);
	if (change->invalidates)
		lmmu_invalidate(mmu, &change->invalidation);
	else if (change->outdates_entries)
		lmmu_owe_invalidation(mmu, change->invalidation.npa, change->invalidation.length);
}

static enum linkmmu_reason check_map(const struct linkmmu_map *map, u64 page_size)
{
	enum linkmmu_reason reason;

	if (map->flags & ~MAP_FLAGS)
		return LINKMMU_ERR_FLAGS;
	if (map->rights & ~LINKMMU_RIGHTS_ALL)
		return LINKMMU_ERR_RIGHTS;
	if (map->source >= LINKMMU_SOURCES && map->source != LINKMMU_ANY_SOURCE)
		return LINKMMU_ERR_SOURCE;
	if (lmmu_page_shift(page_size) < 0)
		return LINKMMU_ERR_PAGE_SIZE;
	reason = lmmu_check_range(map->npa, map->length, page_size, LINKMMU_ERR_NPA_RANGE);
	return reason ?: lmmu_check_range(map->spa, map->length, page_size, LINKMMU_ERR_SPA_RANGE);
}

static u64 first_pte(const struct linkmmu_map *map)
{
	return lmmu_pte_make(map->spa, map->rights, map->source) |
	       (map->flags & LINKMMU_MAP_RETRY ? LMMU_PTE_RETRY : 0);
}

enum linkmmu_reason lmmu_ioctl_map(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_map *map = &call->args.map;
	u64 page_size = map->page_size ?: mmu->config.page_size;
	struct lmmu_pages pages = { map->npa, map->length, lmmu_page_shift(page_size),
				    map->flags & LINKMMU_MAP_SPARSE };
	struct table_change change = {
		.invalidation = { .time_ps = map->time_ps, .npa = map->npa, .length = map->length },
		.outdates_entries = map->flags & LINKMMU_MAP_REPLACE,
	};
	struct lmmu_injection *failure = &mmu->injections[LINKMMU_INJECT_FAIL_MAP];
	enum linkmmu_reason reason = check_map(map, page_size);

	if (!reason)
		reason = plan_change(mmu, map->flags, &change);
	if (!reason && lmmu_injection_strikes(failure)) {
		lmmu_injection_pass(failure, 1);
		return LINKMMU_ERR_INJECTED;
	}
	if (!reason)
		reason = lmmu_pgtable_prepare(&mmu->table, pages, map->flags & LINKMMU_MAP_REPLACE);
	if (reason)
		return reason;

	map->done_ps = change.invalidation.done_ps;
	reason = lmmu_reply(call);
	if (reason) {
		lmmu_pgtable_cancel(&mmu->table, pages);
		return reason;
	}
	lmmu_pgtable_commit(&mmu->table, pages, first_pte(map), lmmu_pte_step(pages.shift));
	lmmu_rmap_note_map(&mmu->checker.rmap, (struct lmmu_route){ map->npa, map->spa },
			   map->length);
	lmmu_injection_pass(failure, 1);
	mmu->counters.maps++;
	trace_linkmmu_map(mmu, map, change.invalidation.time_ps, page_size);
	finish_change(mmu, &change);
	lmmu_check_spa_reuse(mmu, map->spa, map->length);
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_ioctl_unmap(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_unmap *unmap = &call->args.unmap;
	struct table_change change = {
		.invalidation.time_ps = unmap->time_ps,
		.invalidation.npa = unmap->npa,
		.invalidation.length = unmap->length,
		.outdates_entries = true,
	};
	enum linkmmu_reason reason;

	reason = lmmu_check_flags(unmap->flags, LINKMMU_MAP_NOW | LINKMMU_MAP_NO_INVALIDATE,
				  unmap->reserved);
	if (!reason)
		reason = lmmu_check_range(unmap->npa, unmap->length, LINKMMU_PAGE_4K,
					  LINKMMU_ERR_NPA_RANGE);
	if (!reason)
		reason = plan_change(mmu, unmap->flags, &change);
	if (!reason)
		reason = lmmu_pgtable_measure(&mmu->table, unmap->npa, unmap->length,
					      &unmap->unmapped_bytes);
	if (!reason)
		reason = lmmu_pgtable_isolate(&mmu->table, unmap->npa, unmap->length);
	if (reason)
		return reason;

	unmap->done_ps = change.invalidation.done_ps;
	reason = lmmu_reply(call);
	if (reason)
		return reason;
	lmmu_pgtable_unmap(&mmu->table, unmap->npa, unmap->length);
	mmu->counters.unmaps++;
	trace_linkmmu_unmap(mmu, unmap, change.invalidation.time_ps);
	finish_change(mmu, &change);
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_ioctl_invalidate(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_invalidate *args = &call->args.invalidate;
	struct lmmu_invalidation invalidation = {
		.time_ps = args->time_ps,
		.npa = args->npa,
		.length = args->length,
	};
	enum linkmmu_reason reason;

	reason = lmmu_check_flags(args->flags, LINKMMU_MAP_NOW, args->reserved);
	if (!reason)
		reason = lmmu_check_range(args->npa, args->length, 1, LINKMMU_ERR_NPA_RANGE);
	if (!reason)
		reason = lmmu_check_time(mmu, &invalidation.time_ps, args->flags & LINKMMU_MAP_NOW);
	if (reason)
		return reason;

	lmmu_plan_invalidation(mmu, &invalidation);
	args->done_ps = invalidation.done_ps;
	reason = lmmu_reply(call);
	if (reason)
		return reason;
	lmmu_advance_clock(mmu, invalidation.time_ps);
	lmmu_invalidate(mmu, &invalidation);
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_ioctl_get_leaf(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_leaf *args = &call->args.leaf;
	struct lmmu_leaf leaf;

	if (args->reserved)
		return LINKMMU_ERR_RESERVED;
	if (args->npa >= LINKMMU_WHOLE_SPACE)
		return LINKMMU_ERR_NPA_RANGE;
	leaf = lmmu_live_leaf(mmu, args->npa);
	if (!leaf.pte)
		return LINKMMU_ERR_UNMAPPED;

	args->spa = lmmu_leaf_translate(leaf, args->npa);
	args->page_size = lmmu_leaf_size(leaf);
	args->rights = lmmu_pte_rights(leaf.pte);
	args->source = lmmu_pte_gpu(leaf.pte);
	args->span = mmu->drivers_table ? args->page_size :
					  lmmu_pgtable_span(&mmu->table, args->npa);
	return lmmu_reply(call);
}
