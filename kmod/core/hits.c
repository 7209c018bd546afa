// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The fast path. Nearly every burst is a plain read or write that hits its L1 from
 * its first request to its last. This serves those in half the instructions of the
 * general path, and leaves every other burst, right or wrong, to that.
 */
#include "core/burst.h"
#include "trace.h"

#define PLAIN_OP_BITS 1
static_assert(LINKMMU_OP_READ == 0 && LINKMMU_OP_WRITE == PLAIN_OP_BITS);

/* A plain burst has none of these bits. Its times are then too small to pass the limit. */
static const struct linkmmu_burst unusual = {
	.time_ps = -(LINKMMU_TIME_MAX / 2),
	.interval_ps = -(LINKMMU_TIME_MAX / 2 / LMMU_MAX_BURST_REQUESTS),
	.data = U64_MAX,
	.source = (u16)-LINKMMU_SOURCES,
	.op = 0xff & ~PLAIN_OP_BITS,
	.flags = 0xff,
	.reserved = U32_MAX,
};

static bool is_plain(const struct linkmmu_burst *burst)
{
	const u64 *words = (const u64 *)burst, *masks = (const u64 *)&unusual;
	u64 found = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < sizeof(unusual) / sizeof(u64); i++)
		found |= words[i] & masks[i];
	return !found;
}

static __always_inline bool fits_page(const struct linkmmu_burst *burst, u64 length, u64 page_size)
{
	u64 bits_changed = burst->npa ^ (burst->npa + length - 1);

	if (likely(bits_changed < LINKMMU_PAGE_4K))
		return length;
	return bits_changed < page_size && is_power_of_2(burst->bytes) &&
	       burst->bytes <= LINKMMU_PAGE_4K && IS_ALIGNED(burst->npa, (u64)burst->bytes);
}

static bool is_permitted(u64 pte, const struct linkmmu_burst *burst)
{
	/* The mask changes no plain op, and lets the compiler drop the atomics. */
	return lmmu_pte_allows(pte, burst->op & PLAIN_OP_BITS) &&
	       lmmu_pte_admits(pte, burst->source);
}

/* The first use of what a prefetch has brought must be counted, so it is no plain hit. */
static noinline u32 hits_before_first_use(const struct lmmu_hit *hits, u32 count)
{
	u32 i = 0;

	while (i < count && !(hits[i].entry->marks & LMMU_MARK_UNUSED))
		i++;
	return i;
}

/* Changes nothing. In a short loop of its own, its cache misses overlap. */
static __always_inline u32 find_entries(const struct lmmu *mmu, const struct lmmu_hits *hits,
					unsigned int level)
{
	const struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	u32 nr_stations = hierarchy->nr_stations, i;
	struct lmmu_hit *found = hits->scratch;

	for (i = 0; i < hits->count; i++) {
		const struct linkmmu_burst *burst = &hits->bursts[i];
		struct lmmu_station *station;
		struct lmmu_entry *entry;

		if (unlikely(burst->station >= nr_stations))
			break;
		station = &hierarchy->stations[array_index_nospec(burst->station, nr_stations)];
		entry = lmmu_sets_find(&station->l1.tlb.sets, lmmu_tag(burst->npa, level));
		if (unlikely(!entry || burst->time_ps >= station->l1.tlb.fills.next_due_ps))
			break;
		found[i] = (struct lmmu_hit){ station, entry };
	}
	return unlikely(mmu->counters.prefetches) ? hits_before_first_use(found, i) : i;
}

/* Inlined for each @level, so that shifts and masks are constants. */
static __always_inline u32 serve_hits(struct lmmu *mmu, const struct lmmu_hits *hits,
				      unsigned int level)
{
	const struct lmmu_hit *hit = hits->scratch;
	const struct linkmmu_burst *burst = hits->bursts;
	const struct linkmmu_burst *end = burst + find_entries(mmu, hits, level);
	u32 most_requests = min_t(u64, hits->room - hits->count + 1, LMMU_MAX_BURST_REQUESTS);
	u64 latency_ps = mmu->hierarchy->stations->l1.latency_ps, requests = 0, bytes = 0;
	struct linkmmu_completion *done = hits->completions;
	u64 clock_ps = mmu->clock_ps;
	u32 index = hits->first_index;

	for (; burst < end; burst++, hit++, done++) {
		u64 time_ps = burst->time_ps, count = burst->count, length = count * burst->bytes;
		u64 last_ps = time_ps + (count - 1) * burst->interval_ps;
		struct lmmu_station *station = hit->station;
		struct lmmu_entry *entry = hit->entry;
		struct lmmu_leaf leaf = { entry->pte, level };

		if (unlikely(!is_plain(burst) || count - 1 >= most_requests || time_ps < clock_ps ||
			     time_ps < station->last_arrival_ps ||
			     last_ps >= station->l1.tlb.fills.next_due_ps ||
			     !fits_page(burst, length, lmmu_level_size(level)) ||
			     !is_permitted(leaf.pte, burst)))
			break;

		lmmu_completion_init(done, burst);
		done->outcome = LINKMMU_L1_HIT;
		done->done_ps = time_ps + latency_ps;
		done->spa = lmmu_leaf_translate(leaf, burst->npa);
		done->burst = index++;
		requests += count;
		bytes += length;
		clock_ps = time_ps;
		station->last_arrival_ps = last_ps;
		entry->busy_until_ps = last_ps + latency_ps;
		lmmu_sets_touch(&station->l1.tlb.sets, entry);
	}
	mmu->clock_ps = clock_ps;
	mmu->counters.bytes += bytes;
	mmu->counters.outcomes[LINKMMU_L1_HIT] += requests;
	mmu->counters.latency_ps[LINKMMU_L1_HIT] += requests * latency_ps;
	return index - hits->first_index;
}

u32 lmmu_serve_hits(struct lmmu *mmu, const struct lmmu_hits *hits)
{
	const struct lmmu_hierarchy *hierarchy = mmu->hierarchy;

	if (!lmmu_tlb_is_on(&hierarchy->stations->l1.tlb) || hits->room < hits->count ||
	    mmu->may_be_stale || mmu->last_fill_ps > LINKMMU_TIME_MAX ||
	    trace_linkmmu_lookup_enabled() || !is_plain(hits->bursts))
		return 0;

	/* With nothing stale, only one entry covers an address. Look for the usual size. */
	switch (mmu->config.page_size) {
	case LINKMMU_PAGE_4K:
		return serve_hits(mmu, hits, 0);
	case LINKMMU_PAGE_2M:
		return serve_hits(mmu, hits, 1);
	default:
		return serve_hits(mmu, hits, 2);
	}
}
