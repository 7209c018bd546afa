// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/prefetch.h"

#include "pod/fabric/batch.h"

static int prefetch(struct worker *worker, const struct page_use *use, uint32_t station,
		    uint64_t time_ps)
{
	struct linkmmu_completion done;
	struct linkmmu_burst burst = {
		.time_ps = time_ps,
		.npa = use->npa,
		.count = 1,
		.bytes = PROBE_BYTES,
		.station = station,
		.source = use->source,
		.op = LINKMMU_OP_PREFETCH,
		.flags = worker->fabric->uses->by_station ? 0 : LINKMMU_BURST_SKIP_L1,
	};

	return submit_bursts(worker, use->destination, &burst, 1, &done, 1) < 0 ? -1 : 0;
}

static int by_entry(const void *left, const void *right)
{
	const struct page_use *a = left, *b = right;

	return compare_u64(a->npa, b->npa) ?: compare_u64(a->station, b->station);
}

static int by_place_then_entry(const void *left, const void *right)
{
	const struct page_use *a = left, *b = right;

	return compare_u64(a->place, b->place) ?:
		       by_entry(a, b)	       ?:
						 compare_u64(a->source, b->source);
}

/* Every stream's first page comes before any second. Streams that share an entry ask once. */
static int prefetch_in_turn(struct worker *worker, struct page_use *uses, size_t count)
{
	sort_items(uses, count, sizeof(*uses), by_place_then_entry);
	for (size_t i = 0; i < count; i++)
		if ((!i || by_entry(&uses[i - 1], &uses[i])) &&
		    prefetch(worker, &uses[i], uses[i].station,
			     worker->fabric->job.compute_start_ps))
			return -1;
	return 0;
}

int prefetch_first_pages(struct worker *worker, uint32_t gpu)
{
	const struct page_uses *uses = worker->fabric->uses;
	struct page_use_array first = {};
	int result;

	for (uint32_t i = uses->first[gpu]; i < uses->first[gpu + 1]; i++) {
		struct page_use *use = &uses->all.items[i];

		use->reached = false;
		use->prefetched = use->place < worker->fabric->job.settings->warm.prefetch_distance;
		if (use->prefetched && !array_append(&first, *use)) {
			array_free(&first);
			return error_no_memory(&worker->error);
		}
	}
	result = prefetch_in_turn(worker, first.items, first.count);
	array_free(&first);
	return result;
}

struct page_use *prefetch_newly_reached(const struct fabric *fabric, uint32_t gpu,
					const struct linkmmu_burst *burst)
{
	struct page_use *use;

	if (fabric->job.warm != WARM_PREFETCH || burst->flags & LINKMMU_BURST_PHYSICAL)
		return NULL;
	use = page_uses_find(fabric->uses,
			     (struct page_use){
				     .npa = burst->npa & -fabric->job.settings->mmu.page_size,
				     .source = burst->source,
				     .destination = gpu,
				     .station = burst->station,
			     });
	return use->reached ? NULL : use;
}

int prefetch_beyond(struct worker *worker, struct page_use *reached,
		    const struct linkmmu_burst *burst)
{
	const struct page_uses *uses = worker->fabric->uses;
	uint32_t distance = worker->fabric->job.settings->warm.prefetch_distance;
	struct page_use *end = uses->all.items + uses->all.count;

	reached->reached = true;
	for (struct page_use *use = reached + 1;
	     use < end && use->place && use->place - reached->place <= distance; use++) {
		if (use->prefetched || use->reached)
			continue;
		use->prefetched = true;
		if (prefetch(worker, use, burst->station, burst->time_ps))
			return -1;
	}
	return 0;
}
