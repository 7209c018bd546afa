// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The fast path. Nearly every burst is a plain read or write that hits its L1 from
 * its first request to its last. This serves those in a third of the instructions
 * of the general path, and leaves every other burst, right or wrong, to that.
 */
#include "core/burst.h"
#include "core/miss.h"
#include "trace.h"

/* Times the longest burst, this is far from wrapping a time. */
#define MAX_INTERVAL_PS BIT_ULL(40)

static bool is_plain(const struct linkmmu_burst *burst, u32 stations, u64 room)
{
	return !(burst->data | burst->flags | burst->reserved) && burst->op <= LINKMMU_OP_WRITE &&
	       burst->station < stations && burst->source < LINKMMU_SOURCES &&
	       burst->count - 1 < LMMU_MAX_BURST_REQUESTS && burst->count <= room &&
	       burst->interval_ps < MAX_INTERVAL_PS;
}

static bool fits_page(const struct linkmmu_burst *burst, u64 length, unsigned int level)
{
	u64 bits_changed = burst->npa ^ (burst->npa + length - 1);

	if (likely(bits_changed < LINKMMU_PAGE_4K))
		return length;
	return bits_changed < lmmu_level_size(level) && is_power_of_2(burst->bytes) &&
	       burst->bytes <= LINKMMU_PAGE_4K && IS_ALIGNED(burst->npa, (u64)burst->bytes);
}

u32 lmmu_serve_hits(struct lmmu *mmu, const struct linkmmu_burst *bursts, u32 count,
		    u32 first_index, struct linkmmu_completion *done, u64 room)
{
	struct lmmu_station *stations = mmu->hierarchy->stations;
	u32 nr_stations = mmu->hierarchy->nr_stations, served;
	u64 latency_ps = stations->l1.latency_ps, clock_ps = mmu->clock_ps;
	u64 requests = 0, bytes = 0;

	if (mmu->may_be_stale || mmu->last_fill_ps > LINKMMU_TIME_MAX ||
	    trace_linkmmu_lookup_enabled())
		return 0;

	for (served = 0; served < count; served++, done++) {
		const struct linkmmu_burst *burst = &bursts[served];
		u64 last_ps = burst->time_ps + (burst->count - 1) * burst->interval_ps;
		u64 length = (u64)burst->count * burst->bytes;
		struct lmmu_station *station;
		struct lmmu_entry *entry;
		struct lmmu_leaf leaf;
		struct lmmu_tlb *l1;

		if (unlikely(!is_plain(burst, nr_stations, room - served)))
			break;
		station = &stations[array_index_nospec(burst->station, nr_stations)];
		l1 = &station->l1.tlb;
		if (unlikely(burst->time_ps < clock_ps ||
			     burst->time_ps < station->last_arrival_ps ||
			     (burst->time_ps | last_ps) >= LINKMMU_TIME_MAX ||
			     last_ps >= l1->fills.next_due_ps || !l1->levels))
			break;

		leaf.level = __ffs(l1->levels);
		if (unlikely(!fits_page(burst, length, leaf.level)))
			break;
		entry = lmmu_sets_find(&l1->sets, lmmu_tag(burst->npa, leaf.level));
		if (unlikely(!entry || lmmu_permission(entry->pte, burst)))
			break;
		leaf.pte = entry->pte;

		clock_ps = burst->time_ps;
		station->last_arrival_ps = last_ps;
		entry->busy_until_ps = last_ps + latency_ps;
		requests += burst->count;
		bytes += length;
		*done = (struct linkmmu_completion){
			.arrival_ps = burst->time_ps,
			.done_ps = burst->time_ps + latency_ps,
			.done_interval_ps = burst->interval_ps,
			.spa = lmmu_leaf_translate(leaf, burst->npa),
			.burst = first_index + served,
			.count = burst->count,
			.outcome = LINKMMU_L1_HIT,
		};
		lmmu_sets_touch(&l1->sets, entry);
	}

	mmu->clock_ps = clock_ps;
	mmu->counters.outcomes[LINKMMU_L1_HIT] += requests;
	mmu->counters.latency_ps[LINKMMU_L1_HIT] += requests * latency_ps;
	mmu->counters.bytes += bytes;
	return served;
}
