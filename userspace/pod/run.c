// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/run.h"

#include <inttypes.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>

#include "pod/fabric/fabric.h"
#include "pod/verify.h"
#include "util/macros.h"

/* With less than this for each, workers wait for each other longer than they work. */
#define MIN_GPUS_PER_WORKER 8
#define MIN_BURSTS_PER_WORKER 100000

static uint64_t count_bytes_sent(const struct schedule *schedule)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < schedule->ops.count; i++)
		if (schedule->ops.items[i].kind == OP_TRANSFER)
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

static void add_counters(struct linkmmu_counters *sum, const struct linkmmu_counters *part)
{
	/* From there on the struct has nothing but 64-bit counts, and grows only by more. */
	for (size_t at = offsetof(struct linkmmu_counters, table_pages); at < sizeof(*sum);
	     at += sizeof(__u64))
		*(__u64 *)((char *)sum + at) += *(const __u64 *)((const char *)part + at);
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
		add_counters(sum, &counters);
	}
	return 0;
}

static int break_down_trips(const struct fabric_settings *fabric,
			    const struct fabric_totals *totals, struct run_result *result,
			    struct error *error)
{
	const struct trip_sums *sums = &totals->trips[totals->trips[1].requests > 0];
	double requests = (double)sums->requests, *mean = result->trip_ps, whole_ps = 0;
	__uint128_t translation_ps = 0;

	if (!sums->requests)
		return 0;
	if (sums->station_ps > UINT64_MAX)
		return error_failed(error,
				    "the latencies add up to more than the counters' 2^64 ps");
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		translation_ps += result->counters.latency_ps[outcome];

	mean[TRIP_SERIALISATION] = (double)sums->serialisation_ps / requests;
	mean[TRIP_NETWORK] = (double)fabric_network_ps(fabric);
	mean[TRIP_SWITCH_QUEUE] = (double)sums->switch_queue_ps / requests;
	mean[TRIP_TRANSLATION] = (double)translation_ps / requests;
	mean[TRIP_ORDERED_WAIT] = (double)(sums->station_ps - translation_ps) / requests;
	mean[TRIP_MEMORY] = (double)fabric_store_ps(fabric);
	mean[TRIP_RESPONSE] = (double)fabric_response_ps(fabric);

	for (int part = 0; part < TRIP_PARTS; part++)
		whole_ps += mean[part];
	result->translation_share = mean[TRIP_TRANSLATION] / whole_ps;
	return 0;
}

static int run_observed(const struct fabric_job *job, struct fabric_totals *totals,
			struct error *error)
{
	const struct observer *observer = job->observer;

	if ((observer && observer->begin(observer->context, job->placement, error)) ||
	    fabric_run(job, totals, error))
		return -1;
	return observer ? observer->end(observer->context, job->placement, error) : 0;
}

int run_placed(const struct placement *placement, const struct schedule *schedule,
	       const struct settings *settings, const struct run_options *options,
	       struct run_result *result, struct error *error)
{
	struct fabric_job job = {
		.schedule = schedule,
		.settings = settings,
		.placement = placement,
		.observer = options->observer,
		.workers = options->workers,
		.moves_data = options->verify,
	};
	struct fabric_totals totals;

	*result = (struct run_result){ .bytes_sent = count_bytes_sent(schedule) };
	if (!job.workers)
		job.workers = choose_workers(schedule->gpus,
					     result->bytes_sent / settings->fabric.burst);

	if (options->verify)
		verify_fill(placement);
	if (run_observed(&job, &totals, error) ||
	    collect_counters(placement, schedule->gpus, &result->counters, error) ||
	    break_down_trips(&settings->fabric, &totals, result, error) ||
	    (options->verify && verify_check(placement, schedule, &result->bytes_verified, error)))
		return -1;
	result->time_ps = totals.end_ps;
	memcpy(result->credit_wait_ps, totals.credit_wait_ps, sizeof(totals.credit_wait_ps));
	result->requests_sent = totals.trips[0].requests + totals.trips[1].requests;

	result->ideal_time_ps = totals.ideal_end_ps;
	if (result->ideal_time_ps)
		return 0;
	job.ideal = true;
	job.moves_data = false;
	job.observer = NULL;
	if (fabric_run(&job, &totals, error))
		return -1;
	result->ideal_time_ps = totals.end_ps;
	return 0;
}

int run_schedule(const struct schedule *schedule, const struct settings *settings,
		 const struct run_options *options, struct run_result *result, struct error *error)
{
	struct placement *placement = placement_create(schedule, settings, options->backend,
						       options->verify, error);
	int status;

	if (!placement)
		return -1;
	status = run_placed(placement, schedule, settings, options, result, error);
	placement_destroy(placement);
	return status;
}
