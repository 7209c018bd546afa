// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * What a GPU's own software asks of its Link MMU, between the bursts that arrive:
 * prefetches, and the unrelated map that flush_on_map makes costly.
 */
#include "pod/fabric/state.h"

static uint64_t map_time_ps(const struct fabric_job *job)
{
	uint64_t compute_ps = job->start_ps - job->compute_start_ps;

	return job->start_ps - min_u64(job->settings->warm.map_lead_ps, compute_ps);
}

/* An import that comes and goes, in the last page, far from every buffer. */
static int map_unrelated_page(struct worker *worker, uint32_t gpu)
{
	const struct fabric_job *job = &worker->fabric->job;
	struct linkmmu *mmu = placement_mmu(job->placement, gpu);
	struct linkmmu_map map = {
		.size = sizeof(map),
		.rights = LINKMMU_RIGHTS_ALL,
		.source = LINKMMU_ANY_SOURCE,
		.time_ps = map_time_ps(job),
		.npa = LINKMMU_WHOLE_SPACE - job->settings->mmu.page_size,
		.length = job->settings->mmu.page_size,
	};
	struct linkmmu_unmap unmap = {
		.size = sizeof(unmap),
		.time_ps = map.time_ps,
		.npa = map.npa,
		.length = map.length,
	};
	struct observed_batch shown = { .gpu = gpu, .passing_map = &map };

	if (linkmmu_map(mmu, &map) || linkmmu_unmap(mmu, &unmap))
		return error_failed(&worker->error, "GPU %u cannot map an unrelated page: %s", gpu,
				    linkmmu_reason_text(map.reason ?: unmap.reason));
	return job->observer ?
		       job->observer->translated(job->observer->context, &shown, &worker->error) :
		       0;
}

static bool map_is_due(const struct fabric *fabric, uint32_t gpu, uint64_t time_ps)
{
	return fabric->driver_maps && !fabric->gpus[gpu].has_mapped &&
	       time_ps >= map_time_ps(&fabric->job);
}

int driver_catch_up(struct worker *worker, uint32_t gpu, uint64_t time_ps)
{
	if (!map_is_due(worker->fabric, gpu, time_ps))
		return 0;
	worker->fabric->gpus[gpu].has_mapped = true;
	return map_unrelated_page(worker, gpu);
}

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
		.flags = worker->fabric->uses.by_station ? 0 : LINKMMU_BURST_SKIP_L1,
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
	if (count)
		qsort(uses, count, sizeof(*uses), by_place_then_entry);
	for (size_t i = 0; i < count; i++)
		if ((!i || by_entry(&uses[i - 1], &uses[i])) &&
		    prefetch(worker, &uses[i], uses[i].station,
			     worker->fabric->job.compute_start_ps))
			return -1;
	return 0;
}

static int prefetch_first_pages(struct worker *worker, uint32_t gpu)
{
	const struct page_uses *uses = &worker->fabric->uses;
	struct page_use_array first = {};
	int result;

	for (uint32_t i = uses->first[gpu]; i < uses->first[gpu + 1]; i++) {
		struct page_use *use = &uses->all.items[i];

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

int driver_start(struct worker *worker, uint32_t gpu)
{
	const struct fabric_job *job = &worker->fabric->job;

	if (driver_catch_up(worker, gpu, job->compute_start_ps))
		return -1;
	return job->warm == WARM_PREFETCH ? prefetch_first_pages(worker, gpu) : 0;
}

/* The page of @burst, if its stream has not been there before. */
static struct page_use *newly_reached(const struct fabric *fabric, uint32_t gpu,
				      const struct linkmmu_burst *burst)
{
	struct page_use *use;

	if (fabric->job.warm != WARM_PREFETCH || burst->flags & LINKMMU_BURST_PHYSICAL)
		return NULL;
	use = page_uses_find(&fabric->uses,
			     (struct page_use){
				     .npa = burst->npa & -fabric->job.settings->mmu.page_size,
				     .source = burst->source,
				     .destination = gpu,
				     .station = burst->station,
			     });
	return use->reached ? NULL : use;
}

/* These go in ahead of @burst, since the arrivals on a station must not go back in time. */
static int prefetch_beyond(struct worker *worker, struct page_use *reached,
			   const struct linkmmu_burst *burst)
{
	const struct page_uses *uses = &worker->fabric->uses;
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

int driver_submit(struct worker *worker, uint32_t gpu)
{
	struct batch *batch = &worker->batch;

	for (size_t i = 0; i < batch->bursts.count; i++) {
		const struct linkmmu_burst *burst = &batch->bursts.items[i];
		struct page_use *reached = newly_reached(worker->fabric, gpu, burst);

		if (!reached && !map_is_due(worker->fabric, gpu, burst->time_ps))
			continue;
		if (batch_submit_up_to(worker, gpu, i) ||
		    driver_catch_up(worker, gpu, burst->time_ps) ||
		    (reached && prefetch_beyond(worker, reached, burst)))
			return -1;
	}
	return batch_submit_up_to(worker, gpu, batch->bursts.count);
}
