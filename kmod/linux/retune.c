// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A retune builds the new hardware beside the old, then moves the contents over. A cache
 * whose shape is unchanged moves whole, so a new latency disturbs nothing. What is under
 * way keeps its times, since its completions have been returned.
 */
#include "retune.h"
#include "core/invalidation.h"

/* @spare is room that must be left for later fills. */
static enum linkmmu_reason reserve_carried(struct lmmu_tlb *to, const struct lmmu_tlb *from,
					   u32 spare, u32 *budget)
{
	if (!lmmu_tlb_is_on(to) || !from->fills.count)
		return LINKMMU_OK;
	return lmmu_fills_reserve(&to->fills, from->fills.count + spare, budget);
}

static enum linkmmu_reason prepare_level(struct lmmu_level *to, const struct lmmu_level *from,
					 u32 *budget)
{
	if (from->tlb.displaced && lmmu_tlb_expect_prefetches(&to->tlb))
		return LINKMMU_ERR_NO_MEMORY;
	return reserve_carried(&to->tlb, &from->tlb, 0, budget);
}

static enum linkmmu_reason prepare(struct lmmu_hierarchy *to, const struct lmmu_hierarchy *from)
{
	enum linkmmu_reason reason = prepare_level(&to->l2, &from->l2, &to->fill_budget);

	for (u32 i = 0; !reason && i < to->nr_stations; i++)
		reason = prepare_level(&to->stations[i].l1, &from->stations[i].l1,
				       &to->fill_budget);

	/* A walk counts on room for its fill, even beside those of walkers that are gone. */
	for (int i = 0; !reason && i < LINKMMU_WALK_CACHES; i++) {
		u32 budget = from->walk_caches[i].fills.count;

		reason = reserve_carried(&to->walk_caches[i], &from->walk_caches[i],
					 lmmu_walk_cache_room(to->walkers.units), &budget);
	}
	return reason;
}

static int compare_last_use(const void *first, const void *second)
{
	const struct lmmu_entry *a = first, *b = second;

	/* There may be millions, and sort() does not yield. */
	cond_resched();
	if (a->busy_until_ps != b->busy_until_ps)
		return a->busy_until_ps < b->busy_until_ps ? -1 : 1;
	return a->tag < b->tag ? -1 : a->tag > b->tag;
}

/* The entries arrive again in the order of their last use, and the new policy keeps what fits. */
static void refill(struct lmmu_tlb *to, struct lmmu_sets *from)
{
	struct lmmu_entry *entries = from->slots.entries, victim;
	u32 held = 0;

	for (u32 slot = 0; lmmu_sets_find_held(from, &slot); slot++)
		entries[held++] = entries[slot];
	sort(entries, held, sizeof(*entries), compare_last_use, NULL);

	for (u32 i = 0; i < held; i++) {
		if (lmmu_sets_insert(&to->sets, &entries[i], &victim))
			to->gone_busy_until_ps = max(to->gone_busy_until_ps, victim.busy_until_ps);
		cond_resched();
	}
}

static bool same_shape(const struct lmmu_sets_config *a, const struct lmmu_sets_config *b)
{
	return a->entries == b->entries && a->ways == b->ways && a->index == b->index &&
	       a->policy == b->policy && a->seed == b->seed;
}

/* Leaves @from fit only to be destroyed. */
static void move_tlb(struct lmmu_tlb *to, struct lmmu_tlb *from)
{
	to->clock_ps = from->clock_ps;
	if (!lmmu_tlb_is_on(to)) {
		to->gone_busy_until_ps = lmmu_tlb_busy_until(from, 0, U64_MAX);
		return;
	}
	to->gone_busy_until_ps = from->gone_busy_until_ps;
	to->page_sizes = from->page_sizes;
	swap(to->history, from->history);

	if (same_shape(&to->sets.config, &from->sets.config)) {
		swap(to->sets, from->sets);
		swap(to->displaced, from->displaced);
	} else {
		refill(to, &from->sets);
	}

	while (from->fills.count) {
		struct lmmu_entry *entry = lmmu_fills_new(&to->fills);

		lmmu_fills_take_next(&from->fills, entry);
		lmmu_fills_add(&to->fills, entry);
		cond_resched();
	}
}

/* A smaller pool loses the units that are freed first, and with them any gap may go. */
static void move_pool(struct lmmu_pool *to, struct lmmu_pool *from)
{
	for (u32 i = 0; to->units && i < from->held; i++) {
		if (to->held < to->units || from->free_at_ps[i] > to->free_at_ps[0])
			lmmu_pool_take(to, (struct lmmu_offer){}, from->free_at_ps[i], 0);
		cond_resched();
	}
	if (from->nr_gaps && to->units >= from->units) {
		swap(to->gaps, from->gaps);
		swap(to->nr_gaps, from->nr_gaps);
	}
}

static void move_level(struct lmmu_level *to, struct lmmu_level *from)
{
	/* A hit is taken to be an entry's last use, but a faster one can overtake a slower. */
	if (to->latency_ps < from->latency_ps)
		from->tlb.gone_busy_until_ps = lmmu_tlb_busy_until(&from->tlb, 0, U64_MAX);
	move_tlb(&to->tlb, &from->tlb);
	move_pool(&to->mshrs, &from->mshrs);
}

static void move_contents(struct lmmu_hierarchy *to, struct lmmu_hierarchy *from)
{
	for (u32 i = 0; i < to->nr_stations; i++) {
		to->stations[i].last_arrival_ps = from->stations[i].last_arrival_ps;
		move_level(&to->stations[i].l1, &from->stations[i].l1);
	}
	move_level(&to->l2, &from->l2);
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++)
		move_tlb(&to->walk_caches[i], &from->walk_caches[i]);
	move_pool(&to->walkers, &from->walkers);
	if (to->prefetcher == from->prefetcher)
		swap(to->prefetcher_state, from->prefetcher_state);
}

enum linkmmu_reason lmmu_retune(struct lmmu *mmu, const struct linkmmu_config *config)
{
	struct lmmu_hierarchy *hierarchy;
	enum linkmmu_reason reason;

	hierarchy = lmmu_hierarchy_create(config, mmu->quotas.fills, &mmu->counters);
	if (!hierarchy)
		return LINKMMU_ERR_NO_MEMORY;
	reason = prepare(hierarchy, mmu->hierarchy);
	if (!reason) {
		move_contents(hierarchy, mmu->hierarchy);
		lmmu_hierarchy_blame(hierarchy, mmu->tenants);
		swap(hierarchy, mmu->hierarchy);
		mmu->config = *config;
		mmu->outside_changes++;
	}
	lmmu_hierarchy_destroy(hierarchy);
	return reason;
}

void lmmu_flush(struct lmmu *mmu)
{
	lmmu_invalidate_all(mmu);
	mmu->outside_changes++;
}
