// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/burst.h"
#include "core/miss.h"

#define KNOWN_FLAGS (LINKMMU_BURST_NOW | LINKMMU_BURST_PHYSICAL | LINKMMU_BURST_SKIP_L1)

static enum linkmmu_reason check_fields(const struct lmmu *mmu, const struct linkmmu_burst *burst)
{
	if (unlikely(burst->reserved))
		return LINKMMU_ERR_RESERVED;
	if (unlikely(burst->station >= mmu->hierarchy->nr_stations))
		return LINKMMU_ERR_STATION;
	if (unlikely(burst->source >= LINKMMU_SOURCES))
		return LINKMMU_ERR_SOURCE;
	if (unlikely(!burst->count))
		return LINKMMU_ERR_EMPTY;
	if (unlikely(burst->count > LMMU_MAX_BURST_REQUESTS))
		return LINKMMU_ERR_MAX_BURST;
	return unlikely(!burst->bytes) ? LINKMMU_ERR_REQUEST : LINKMMU_OK;
}

static noinline enum linkmmu_reason check_op(const struct linkmmu_burst *burst)
{
	bool prefetch = burst->op == LINKMMU_OP_PREFETCH;

	if (burst->op > LINKMMU_OP_PREFETCH)
		return LINKMMU_ERR_OP;
	if (burst->flags &
	    (~KNOWN_FLAGS | (prefetch ? LINKMMU_BURST_PHYSICAL : LINKMMU_BURST_SKIP_L1)))
		return LINKMMU_ERR_FLAGS;
	if (prefetch && (burst->data || burst->count != 1))
		return LINKMMU_ERR_PREFETCH;
	if (lmmu_op_is_atomic(burst->op) && ((burst->bytes != 4 && burst->bytes != 8) ||
					     !IS_ALIGNED(burst->npa, (u64)burst->bytes)))
		return LINKMMU_ERR_ATOMIC;
	if (burst->data && (u64)burst->count * lmmu_request_data_size(burst) > LMMU_MAX_BURST_DATA)
		return LINKMMU_ERR_MAX_BURST;
	return LINKMMU_OK;
}

/* For a burst that leaves its first 4 KiB, or starts outside the address space. */
static noinline enum linkmmu_reason check_long_span(const struct lmmu *mmu,
						    const struct linkmmu_burst *burst, u64 length)
{
	bool physical = burst->flags & LINKMMU_BURST_PHYSICAL;
	u32 in_first_page = LINKMMU_PAGE_4K - (burst->npa & (LINKMMU_PAGE_4K - 1));
	unsigned int level;

	if (!lmmu_range_fits(burst->npa, length))
		return physical ? LINKMMU_ERR_SPA_RANGE : LINKMMU_ERR_NPA_RANGE;

	if (!physical) {
		level = lmmu_pgtable_lookup(&mmu->table, burst->npa).level;
		if (lmmu_tag(burst->npa, level) != lmmu_tag(burst->npa + length - 1, level))
			return LINKMMU_ERR_CROSSES_PAGE;
	}

	/* A request must end at the first boundary, and at the second if the burst passes it. */
	if (in_first_page % burst->bytes ||
	    (length > in_first_page + LINKMMU_PAGE_4K && !is_power_of_2(burst->bytes)))
		return LINKMMU_ERR_REQUEST;
	return LINKMMU_OK;
}

static enum linkmmu_reason check_span(const struct lmmu *mmu, const struct linkmmu_burst *burst)
{
	u64 length = (u64)burst->count * burst->bytes;

	if (likely((burst->npa & (LINKMMU_PAGE_4K - 1)) + length <= LINKMMU_PAGE_4K &&
		   burst->npa < LINKMMU_WHOLE_SPACE))
		return LINKMMU_OK;
	return check_long_span(mmu, burst, length);
}

static enum linkmmu_reason check_times(const struct lmmu *mmu, const struct lmmu_station *station,
				       struct linkmmu_burst *burst)
{
	bool now = burst->flags & LINKMMU_BURST_NOW;
	enum linkmmu_reason reason = lmmu_check_time(mmu, &burst->time_ps, now);
	u64 duration_ps;

	if (unlikely(reason))
		return reason;
	if (unlikely(burst->time_ps < station->last_arrival_ps)) {
		if (!now)
			return LINKMMU_ERR_STATION_BACKWARDS;
		burst->time_ps = station->last_arrival_ps;
	}
	if (unlikely(check_mul_overflow(burst->interval_ps, (u64)burst->count - 1, &duration_ps) ||
		     duration_ps > LINKMMU_TIME_MAX - burst->time_ps ||
		     mmu->last_fill_ps > LINKMMU_TIME_MAX))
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
	if (unlikely(reason == LINKMMU_ERR_MAX_FILLS) &&
	    lmmu_fills_fit_at(fills, more, burst->time_ps))
		return LINKMMU_OK;
	return reason;
}

enum linkmmu_reason lmmu_burst_check(struct lmmu *mmu, struct linkmmu_burst *burst)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	enum linkmmu_reason reason = check_fields(mmu, burst);
	struct lmmu_station *station;

	if (unlikely(reason))
		return reason;
	if (unlikely(burst->op > LINKMMU_OP_WRITE || burst->flags || burst->data)) {
		reason = check_op(burst);
		if (reason)
			return reason;
	}
	burst->op = array_index_nospec(burst->op, LINKMMU_OP_PREFETCH + 1);
	burst->station = array_index_nospec(burst->station, hierarchy->nr_stations);
	station = &hierarchy->stations[burst->station];

	reason = check_span(mmu, burst);
	if (likely(!reason))
		reason = check_times(mmu, station, burst);
	if (unlikely(reason))
		return reason;

	reason = reserve_fills(mmu, &station->l1, burst);
	return reason ?: reserve_fills(mmu, &hierarchy->l2, burst);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_burst_check);
