// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/burst.h"
#include "core/miss.h"

#define KNOWN_FLAGS (LINKMMU_BURST_NOW | LINKMMU_BURST_PHYSICAL | LINKMMU_BURST_SKIP_L1)

static enum linkmmu_reason check_fields(const struct lmmu *mmu, const struct linkmmu_burst *burst)
{
	if (burst->reserved)
		return LINKMMU_ERR_RESERVED;
	if (burst->station >= mmu->hierarchy->nr_stations)
		return LINKMMU_ERR_STATION;
	if (burst->source >= LINKMMU_SOURCES)
		return LINKMMU_ERR_SOURCE;
	if (!burst->count)
		return LINKMMU_ERR_EMPTY;
	if (burst->count > LMMU_MAX_BURST_REQUESTS)
		return LINKMMU_ERR_MAX_BURST;
	return !burst->bytes ? LINKMMU_ERR_REQUEST : LINKMMU_OK;
}

static enum linkmmu_reason check_op(const struct linkmmu_burst *burst)
{
	bool prefetch = burst->op == LINKMMU_OP_PREFETCH;

	if (burst->op > LINKMMU_OP_PREFETCH)
		return LINKMMU_ERR_OP;
	if (burst->flags & ~KNOWN_FLAGS)
		return LINKMMU_ERR_FLAGS;
	if (burst->flags & (prefetch ? LINKMMU_BURST_PHYSICAL : LINKMMU_BURST_SKIP_L1))
		return LINKMMU_ERR_FLAG_CONFLICT;
	if (prefetch && (burst->data || burst->count != 1))
		return LINKMMU_ERR_PREFETCH;
	if (lmmu_op_is_atomic(burst->op) && ((burst->bytes != 4 && burst->bytes != 8) ||
					     !IS_ALIGNED(burst->npa, (u64)burst->bytes)))
		return LINKMMU_ERR_ATOMIC;
	if (burst->data && (u64)burst->count * lmmu_request_data_size(burst) > LMMU_MAX_BURST_DATA)
		return LINKMMU_ERR_MAX_BURST;
	return LINKMMU_OK;
}

static enum linkmmu_reason check_span(const struct lmmu *mmu, const struct linkmmu_burst *burst)
{
	u64 length = (u64)burst->count * burst->bytes;
	bool physical = burst->flags & LINKMMU_BURST_PHYSICAL;
	u32 in_first_page = LINKMMU_PAGE_4K - (burst->npa & (LINKMMU_PAGE_4K - 1));
	unsigned int shift;

	if (!lmmu_range_fits(burst->npa, length))
		return physical ? LINKMMU_ERR_SPA_RANGE : LINKMMU_ERR_NPA_RANGE;
	if (length <= in_first_page)
		return LINKMMU_OK;

	if (!physical) {
		shift = lmmu_live_leaf(mmu, burst->npa).shift;
		if (burst->npa >> shift != (burst->npa + length - 1) >> shift)
			return LINKMMU_ERR_CROSSES_PAGE;
	}

	/* A request must end at the first boundary, and at the second if the burst passes it. */
	if (in_first_page % burst->bytes ||
	    (length > in_first_page + LINKMMU_PAGE_4K && !is_power_of_2(burst->bytes)))
		return LINKMMU_ERR_REQUEST;
	return LINKMMU_OK;
}

static enum linkmmu_reason check_times(const struct lmmu *mmu, const struct lmmu_station *station,
				       struct linkmmu_burst *burst)
{
	bool now = burst->flags & LINKMMU_BURST_NOW;
	enum linkmmu_reason reason = lmmu_check_time(mmu, &burst->time_ps, now);
	u64 duration_ps;

	if (reason)
		return reason;
	if (burst->time_ps < station->last_arrival_ps) {
		if (!now && !lmmu_follows_host(mmu))
			return LINKMMU_ERR_STATION_BACKWARDS;
		burst->time_ps = station->last_arrival_ps;
	}
	if (check_mul_overflow(burst->interval_ps, (u64)burst->count - 1, &duration_ps) ||
	    duration_ps > LINKMMU_TIME_MAX - burst->time_ps || mmu->last_fill_ps > LINKMMU_TIME_MAX)
		return LINKMMU_ERR_TIME_RANGE;
	return LINKMMU_OK;
}

static enum linkmmu_reason reserve_fills(struct lmmu *mmu, struct lmmu_level *level,
					 const struct linkmmu_burst *burst)
{
	struct lmmu_fills *fills = &level->tlb.fills;
	u32 more = lmmu_most_fills(mmu, burst);
	enum linkmmu_reason reason = lmmu_fills_reserve(fills, more, &mmu->hierarchy->fill_budget);

	/* The burst's first lookup frees the room of the fills that are due, and only it can. */
	if (reason == LINKMMU_ERR_MAX_FILLS && lmmu_fills_fit_at(fills, more, burst->time_ps))
		return LINKMMU_OK;
	return reason;
}

/*
 * Each fill that @cache awaits or is sent by a prefetcher may replace an entry. The burst's own
 * walks all bring one tag, which replaces another only at first and after each of those.
 */
static inline enum linkmmu_reason reserve_history(struct lmmu *mmu, struct lmmu_tlb *cache,
						  u32 prefetches)
{
	u32 others = min_t(u32, cache->fills.count, LMMU_MAX_HISTORY) + prefetches;

	if (!lmmu_tlb_is_on(cache))
		return LINKMMU_OK;
	return lmmu_history_reserve(&cache->history, 2 * others + 1, mmu->clock_ps);
}

static enum linkmmu_reason reserve_histories(struct lmmu *mmu, const struct linkmmu_burst *burst)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	u32 prefetches = hierarchy->prefetcher->predict ? burst->count * LMMU_MAX_PREDICTIONS : 0;
	enum linkmmu_reason reason = reserve_history(mmu, &hierarchy->l2.tlb, prefetches);

	for (int i = 0; !reason && i < LINKMMU_WALK_CACHES; i++)
		reason = reserve_history(mmu, &hierarchy->walk_caches[i], prefetches);
	return reason;
}

/* For each TLB that a prefetch may fill in the course of @burst. */
static enum linkmmu_reason expect_prefetches(struct lmmu_hierarchy *hierarchy,
					     const struct linkmmu_burst *burst)
{
	struct lmmu_level *l1 = &hierarchy->stations[burst->station].l1;
	enum linkmmu_reason reason = LINKMMU_OK;

	if (burst->op == LINKMMU_OP_PREFETCH) {
		if (!(burst->flags & LINKMMU_BURST_SKIP_L1))
			reason = lmmu_tlb_expect_prefetches(&l1->tlb);
		return reason ?: lmmu_tlb_expect_prefetches(&hierarchy->l2.tlb);
	}
	if (!hierarchy->prefetcher->predict)
		return LINKMMU_OK;
	return lmmu_tlb_expect_prefetches(&lmmu_prefetcher_level(hierarchy, burst->station)->tlb);
}

/* Nothing can replace the entry under such a burst, so it needs no room anywhere. */
static bool only_hits(const struct lmmu *mmu, const struct lmmu_tlb *l1,
		      const struct linkmmu_burst *burst)
{
	return !l1->fills.count && l1->page_sizes && !mmu->may_be_stale &&
	       burst->op != LINKMMU_OP_PREFETCH &&
	       lmmu_sets_find(&l1->sets, lmmu_tag(burst->npa, __ffs64(l1->page_sizes)));
}

enum linkmmu_reason lmmu_burst_check(struct lmmu *mmu, struct linkmmu_burst *burst)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	enum linkmmu_reason reason = check_fields(mmu, burst) ?: check_op(burst);
	struct lmmu_station *station;

	if (reason)
		return reason;
	burst->op = array_index_nospec(burst->op, LINKMMU_OP_PREFETCH + 1);
	burst->station = array_index_nospec(burst->station, hierarchy->nr_stations);
	station = &hierarchy->stations[burst->station];

	reason = check_span(mmu, burst) ?: check_times(mmu, station, burst);
	if (reason || only_hits(mmu, &station->l1.tlb, burst))
		return reason;
	reason = reserve_fills(mmu, &station->l1, burst);
	reason = reason ?: reserve_fills(mmu, &hierarchy->l2, burst);
	reason = reason ?: reserve_histories(mmu, burst);
	return reason ?: expect_prefetches(hierarchy, burst);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_burst_check);
