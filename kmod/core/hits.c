// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The first fast path. Nearly every burst hits its L1 from its first request to
 * its last. This serves those in half the instructions of the general path.
 */
#include "core/burst.h"
#include "core/completion.h"
#include "core/plain.h"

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
					unsigned int shift)
{
	const struct linkmmu_burst *burst = hits->bursts, *end = burst + hits->count;
	struct lmmu_station *stations = mmu->hierarchy->stations;
	u32 nr_stations = mmu->hierarchy->nr_stations, count;
	struct lmmu_hit *found = hits->scratch;

	for (; burst < end; burst++) {
		struct lmmu_station *station;
		struct lmmu_entry *entry;

		if (unlikely(burst->station >= nr_stations))
			break;
		station = &stations[array_index_nospec(burst->station, nr_stations)];
		entry = lmmu_sets_find(&station->l1.tlb.sets, lmmu_tag(burst->npa, shift));
		if (unlikely(!entry || burst->time_ps >= station->l1.tlb.fills.next_due_ps))
			break;
		*found++ = (struct lmmu_hit){ station, entry };
	}
	count = found - hits->scratch;
	return unlikely(mmu->counters.prefetches) ? hits_before_first_use(hits->scratch, count) :
						    count;
}

/* Inlined for each common @shift, so that shifts and masks are constants. */
static __always_inline u32 serve_hits(struct lmmu *mmu, const struct lmmu_hits *hits,
				      unsigned int shift)
{
	const struct lmmu_hit *hit = hits->scratch;
	const struct linkmmu_burst *burst = hits->bursts;
	const struct linkmmu_burst *end = burst + find_entries(mmu, hits, shift);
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
		struct lmmu_leaf leaf = { entry->pte, shift };

		if (unlikely(!lmmu_is_plain(burst) || count - 1 >= most_requests ||
			     time_ps < clock_ps || time_ps < station->last_arrival_ps ||
			     last_ps >= station->l1.tlb.fills.next_due_ps ||
			     !lmmu_fits_page(burst, length, lmmu_leaf_size(leaf)) ||
			     !lmmu_is_permitted(leaf.pte, burst)))
			break;

		lmmu_completion_init(done, burst);
		done->outcome = LINKMMU_L1_HIT;
		done->done_ps = time_ps + latency_ps;
		done->spa = lmmu_entry_translate(leaf, burst->npa);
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
	if (!lmmu_allows_fast_paths(mmu) || hits->room < hits->count ||
	    trace_linkmmu_lookup_enabled())
		return 0;

	switch (mmu->config.page_size) {
	case LINKMMU_PAGE_4K:
		return serve_hits(mmu, hits, lmmu_level_shift(0));
	case LINKMMU_PAGE_2M:
		return serve_hits(mmu, hits, lmmu_level_shift(1));
	case LINKMMU_PAGE_1G:
		return serve_hits(mmu, hits, lmmu_level_shift(2));
	default:
		return serve_hits(mmu, hits, __ffs(mmu->config.page_size));
	}
}
