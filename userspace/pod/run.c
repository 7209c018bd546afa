// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/run.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>

#include "pod/placement/verify.h"
#include "util/macros.h"

/* With less than this for each, workers wait for each other longer than they work. */
#define MIN_GPUS_PER_WORKER 8
#define MIN_BURSTS_PER_WORKER 100000

static uint64_t count_bytes_sent(const struct schedule *schedule)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < schedule->ops.count; i++)
		if (op_is_remote(&schedule->ops.items[i]))
			bytes += schedule->ops.items[i].bytes;
	return bytes;
}

static uint32_t choose_workers(uint32_t gpus, uint64_t bursts)
{
	uint64_t useful = min_u64(gpus / MIN_GPUS_PER_WORKER, bursts / MIN_BURSTS_PER_WORKER);
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return 1;
	return max_u64(1, min_u64(useful, CPU_COUNT(&cpus)));
}

static int report_faults(struct linkmmu *mmu, uint32_t gpu, uint64_t count, struct error *error)
{
	struct linkmmu_fault first;

	if (linkmmu_read_faults(mmu, &first, 1) != 1)
		return error_failed(error, "%" PRIu64 " stores to GPU %u faulted", count, gpu);
	return error_failed(error,
			    "%" PRIu64
			    " stores to GPU %u faulted, the first from GPU %u at 0x%llx: %s (%s)",
			    count, gpu, first.source, first.npa, linkmmu_status_name(first.status),
			    linkmmu_cause_name(first.cause));
}

int run_read_counters(const struct placement *placement, uint32_t gpu,
		      struct linkmmu_counters *counters, struct error *error)
{
	int cause;

	*counters = (struct linkmmu_counters){ .size = sizeof(*counters) };
	cause = linkmmu_get_counters(placement_mmu(placement, gpu), counters);
	if (cause)
		return error_failed(error, "cannot read the counters of GPU %u: %s", gpu,
				    strerror(-cause));
	return 0;
}

static int collect_counters(const struct placement *placement, uint32_t gpus,
			    struct linkmmu_counters *sum, struct error *error)
{
	for (uint32_t gpu = 0; gpu < gpus; gpu++) {
		struct linkmmu_counters counters;

		if (run_read_counters(placement, gpu, &counters, error))
			return -1;
		if (counters.faults)
			return report_faults(placement_mmu(placement, gpu), gpu, counters.faults,
					     error);
		counters_add_gpu(sum, &counters);
	}
	return 0;
}

int run_open(struct run *run, const struct schedule *schedule, const struct settings *settings,
	     const struct run_options *options, struct error *error)
{
	const struct observer *observer = options->observer;

	*run = (struct run){ .settings = settings, .options = *options };
	run->placement = placement_create(schedule, settings, options->backend, options->verify,
					  error);
	if (!run->placement)
		return -1;
	if (observer && observer->begin &&
	    observer->begin(observer->context, run->placement, error)) {
		run_close(run);
		return -1;
	}
	return 0;
}

/* Takes into @result what the fabric found, and what the Link MMUs counted meanwhile. */
static int account(struct run *run, const struct fabric_totals *totals, struct run_result *result,
		   struct error *error)
{
	struct linkmmu_counters now = {};

	run->station_ps += totals->trips[TRIPS_TRANSLATED].station_ps;
	if (run->station_ps > UINT64_MAX)
		return error_failed(error,
				    "the latencies add up to more than the counters' 2^64 ps");
	if (collect_counters(run->placement, placement_gpus(run->placement), &now, error))
		return -1;
	result->counters = now;
	counters_since(&result->counters, &run->counters);
	run->counters = now;
	run->clock_ps = totals->end_ps;

	memcpy(result->trips, totals->trips, sizeof(result->trips));
	memcpy(result->credit_wait_ps, totals->credit_wait_ps, sizeof(result->credit_wait_ps));
	result->requests_sent = totals->trips[TRIPS_UNTRANSLATED].requests +
				totals->trips[TRIPS_TRANSLATED].requests;
	run_result_break_down(result, run->settings);
	return 0;
}

/* Takes a second run, without the Link MMUs, unless the first has shown it. */
static int find_ideal_time(struct fabric_job job, struct fabric_totals *totals, uint64_t *time_ps,
			   struct error *error)
{
	if (!totals->ideal_end_ps) {
		job.ideal = true;
		job.moves_data = false;
		job.observer = NULL;
		job.warm = WARM_NONE;
		if (fabric_run(&job, totals, error))
			return -1;
		totals->ideal_end_ps = totals->end_ps;
	}
	*time_ps = totals->ideal_end_ps - job.start_ps;
	return 0;
}

int run_collective(struct run *run, const struct schedule *schedule, uint64_t compute_ps,
		   struct run_result *result, struct error *error)
{
	struct fabric_job job = {
		.schedule = schedule,
		.settings = run->settings,
		.placement = run->placement,
		.observer = run->options.observer,
		.workers = run->options.workers,
		.moves_data = run->options.verify,
		.warm = run->options.warm,
		.kept_uses = placement_is_of(run->placement, schedule) ? &run->uses : NULL,
		.compute_start_ps = run->clock_ps,
		.start_ps = run->clock_ps + compute_ps,
	};
	struct fabric_totals totals;

	*result = (struct run_result){ .bytes_sent = count_bytes_sent(schedule) };
	if (!job.workers)
		job.workers = choose_workers(schedule->gpus,
					     result->bytes_sent / run->settings->fabric.burst);

	if (placement_select(run->placement, schedule, error))
		return -1;
	if (job.moves_data)
		verify_fill(run->placement, schedule);
	if (fabric_run(&job, &totals, error) || account(run, &totals, result, error) ||
	    (job.moves_data &&
	     verify_check(run->placement, schedule, &result->bytes_verified, error)))
		return -1;
	result->time_ps = totals.end_ps - job.start_ps;
	if (run->options.skips_ideal)
		return 0;
	return find_ideal_time(job, &totals, &result->ideal_time_ps, error);
}

int run_finish(struct run *run, struct error *error)
{
	const struct observer *observer = run->options.observer;

	return observer && observer->end ? observer->end(observer->context, run->placement, error) :
					   0;
}

void run_close(struct run *run)
{
	page_uses_free(&run->uses);
	placement_destroy(run->placement);
}

int run_schedule(const struct schedule *schedule, const struct settings *settings,
		 const struct run_options *options, struct run_result *result, struct error *error)
{
	struct run run;
	bool failed;

	if (run_open(&run, schedule, settings, options, error))
		return -1;
	failed = run_collective(&run, schedule, 0, result, error) || run_finish(&run, error);
	run_close(&run);
	return failed ? -1 : 0;
}
