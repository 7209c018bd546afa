// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/driver.h"

#include "pod/fabric/batch.h"
#include "pod/fabric/prefetch.h"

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

int driver_start(struct worker *worker, uint32_t gpu)
{
	const struct fabric_job *job = &worker->fabric->job;

	if (driver_catch_up(worker, gpu, job->compute_start_ps))
		return -1;
	return job->warm == WARM_PREFETCH ? prefetch_first_pages(worker, gpu) : 0;
}

int driver_submit(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	bool takes_part = fabric->driver_maps || fabric->job.warm == WARM_PREFETCH;
	struct batch *batch = &worker->batch;

	for (size_t i = 0; takes_part && i < batch->bursts.count; i++) {
		const struct linkmmu_burst *burst = &batch->bursts.items[i];
		struct page_use *reached = prefetch_newly_reached(fabric, gpu, burst);

		if (!reached && !map_is_due(fabric, gpu, burst->time_ps))
			continue;
		if (batch_submit_up_to(worker, gpu, i) ||
		    driver_catch_up(worker, gpu, burst->time_ps) ||
		    (reached && prefetch_beyond(worker, reached, burst)))
			return -1;
	}
	return batch_submit_up_to(worker, gpu, batch->bursts.count);
}
