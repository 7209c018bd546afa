// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/run.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/host.h"
#include "util/macros.h"

/* With less than this for each, workers wait for each other longer than they work. */
#define MIN_TURNS_PER_WORKER 100000
#define MIN_WINDOW_TURNS_PER_WORKER 2000
#define LANES_PER_TURN 8 /* that take as long to serve as a turn itself */

uint32_t run_workers(const struct run_options *options, uint64_t useful)
{
	uint32_t most = min_u64(host_cpus(), options->most_workers ?: UINT32_MAX);

	return options->workers ?: max_u64(1, min_u64(useful, most));
}

/* Roughly, of the largest graph. */
static uint64_t most_bytes_sent(const struct run *run)
{
	uint64_t bytes = 0;

	array_for_each(runner, &run->runners) {
		const struct replica *replica = runner->cache.replica;
		const struct workload *workload = replica->workload;

		/* A job that reads here and there is mostly background, far below its range. */
		if (run->pod.is_scenario && workload->is_range) {
			bytes = max_u64(bytes, workload->algbw_bytes * workload->ranks);
			continue;
		}
		for (uint32_t set = 0; set <= workload->routine.buffer_sets; set++)
			bytes = max_u64(bytes, graph_bytes_sent(replica_buffers(replica, set)));
	}
	return bytes;
}

static uint64_t useful_workers(const struct run *run)
{
	const struct fabric_settings *fabric = &run->settings->fabric;
	const struct link_spec *link = run->topology.links.items;
	uint64_t window_bytes =
		(uint64_t)((double)link->rate / PS_PER_SECOND * (double)fabric_network_ps(fabric));
	uint64_t ports = (uint64_t)run->topology.gpus * run->topology.planes;
	uint64_t window_turns = ports * window_bytes / fabric->burst *
				(1 + link->lanes / LANES_PER_TURN);

	return min_u64(window_turns / MIN_WINDOW_TURNS_PER_WORKER,
		       most_bytes_sent(run) / fabric->burst / MIN_TURNS_PER_WORKER);
}

static int report_faults(struct linkmmu *mmu, uint32_t gpu, uint64_t count, struct error *error)
{
	struct linkmmu_fault first;

	if (linkmmu_read_faults(mmu, &first, 1) != 1)
		return error_failed(error, "%" PRIu64 " requests to GPU %u faulted", count, gpu);
	return error_failed(error,
			    "%" PRIu64
			    " requests to GPU %u faulted, the first from GPU %u at 0x%llx: %s (%s)",
			    count, gpu, first.source, first.npa, linkmmu_status_name(first.status),
			    linkmmu_cause_name(first.cause));
}

int run_read_counters(struct linkmmu *mmu, uint32_t gpu, struct linkmmu_counters *counters,
		      struct error *error)
{
	int cause;

	*counters = (struct linkmmu_counters){ .size = sizeof(*counters) };
	cause = linkmmu_get_counters(mmu, counters);
	if (cause)
		return error_failed(error, "cannot read the counters of GPU %u: %s", gpu,
				    strerror(-cause));
	return 0;
}

/* Adds to @result what the Link MMUs of @network have counted since the last round. */
static int collect_counters(struct run *run, enum network network, struct run_result *result,
			    struct error *error)
{
	struct linkmmu_counters now = {};

	for (uint32_t gpu = 0; gpu < run->pod.gpus; gpu++) {
		struct linkmmu *mmu = placement_mmu_of(run->placement, gpu, network);
		struct linkmmu_counters counters;

		if (run_read_counters(mmu, gpu, &counters, error))
			return -1;
		if (counters.faults)
			return report_faults(mmu, gpu, counters.faults, error);
		counters_add_gpu(&now, &counters);
	}
	result->counters_of[network] = now;
	counters_since(&result->counters_of[network], &run->counters[network]);
	counters_add_gpu(&result->counters, &result->counters_of[network]);
	run->counters[network] = now;
	return 0;
}

static void show_part(const struct run *run, double part)
{
	double share = ((double)run->work.done + part) / (double)max_u64(run->work.all, 1);

	*run->options.progress = (unsigned int)(PROGRESS_WHOLE * fmin(share, 1));
}

void run_count_work(struct run *run)
{
	run->work.done++;
	if (run->options.progress)
		show_part(run, 0);
}

static void show_progress(void *context, uint64_t bytes)
{
	/* Roughly where each pass begins: those without Link MMUs are quicker. */
	static const double starts[] = { 0, 0.6, 0.85, 1 };
	const struct run *run = context;
	double from = starts[run->pass], to = run->options.skips_ideal ? 1 : starts[run->pass + 1];

	if (!run->pod.is_scenario)
		show_part(run,
			  from + (to - from) * fmin((double)bytes / ((double)run->bytes + 1), 1));
}

/* The reference is the same without the Link MMUs. */
static struct fabric *create_fabric(struct run *run, bool is_reference, struct error *error)
{
	struct fabric_config config = {
		.topology = &run->topology,
		.settings = run->settings,
		.workers = run_workers(&run->options, useful_workers(run)),
		.progress = run->options.progress ? show_progress : NULL,
		.context = run,
	};

	if (!is_reference) {
		config.placement = run->placement;
		config.observer = run->options.observer;
		config.moves_data = run->options.verify;
	}
	return fabric_create(&config, error);
}

struct fabric *run_fabric(struct run *run, enum pass pass, struct error *error)
{
	run->pass = pass;
	if (pass == PASS_REAL)
		return run->fabric;
	run->reference = run->reference ?: create_fabric(run, true, error);
	return run->reference;
}

void run_abandon_fabrics(struct run *run)
{
	fabric_destroy(run->fabric);
	fabric_destroy(run->reference);
	run->fabric = run->reference = NULL;
}

static int create_runners(struct run *run, struct error *error)
{
	struct placement_request request = {
		.mmu_settings = run->settings,
		.backend = run->options.backend,
		.with_data = run->options.verify,
	};

	for_each_tenant(tenant, &run->pod) {
		request.settings = &tenant->spec->settings;
		for_each_replica(replica, tenant) {
			struct runner *runner = array_push(&run->runners);
			int result = runner ?
					     runner_init(runner, tenant, replica, &request, error) :
					     error_no_memory(error);

			if (!run->placement && runner && runner->cache.placements)
				run->placement = runner->cache.placements[OWN_BUFFERS];
			if (result)
				return -1;
			request.beside = run->placement;
		}
	}
	return 0;
}

static int set_up(struct run *run, struct error *error)
{
	const struct observer *observer = run->options.observer;

	if (topology_init(&run->topology, run->settings, run->pod.gpus, error))
		return -1;
	run->link_uses = calloc(run->topology.links.count, sizeof(*run->link_uses));
	if (!run->link_uses)
		return error_no_memory(error);
	if (create_runners(run, error))
		return -1;
	run->fabric = create_fabric(run, false, error);
	if (!run->fabric)
		return -1;
	return observer && observer->begin ?
		       observer->begin(observer->context, run->placement, error) :
		       0;
}

int run_open(struct run *run, const struct pod *pod, const struct settings *settings,
	     const struct run_options *options, struct error *error)
{
	*run = (struct run){ .pod = *pod, .settings = settings, .options = *options };
	if (!set_up(run, error))
		return 0;
	run_close(run);
	return -1;
}

void run_take_link_uses(struct run *run, struct run_result *result)
{
	struct link_use *uses = fabric_link_uses(run->fabric);
	uint64_t waits_ps[CREDIT_HOPS] = {};
	struct tier_use tiers[TIERS];

	tiers_summarise(tiers, &run->topology, uses);
	for (enum tier tier = 0; tier < TIERS; tier++) {
		uint64_t *wait_ps =
			&waits_ps[tiers[tier].busiest.stage ? HOP_TO_STATION : HOP_TO_SWITCH];

		*wait_ps = max_u64(*wait_ps, tiers[tier].most_credit_wait_ps);
		result->link_replays += tiers[tier].replays;
	}
	for (int hop = 0; hop < CREDIT_HOPS; hop++)
		result->credit_wait_ps[hop] += waits_ps[hop];
	for (size_t i = 0; i < run->topology.links.count; i++) {
		run->link_uses[i].busy_ps += uses[i].busy_ps;
		uses[i] = (struct link_use){};
	}
}

int run_take_counters(struct run *run, struct run_result *result, struct error *error)
{
	run->station_ps += result->trips[TRIPS_TRANSLATED].station_ps;
	if (run->station_ps > UINT64_MAX)
		return error_failed(error,
				    "the latencies add up to more than the counters' 2^64 ps");
	result->counters = (struct linkmmu_counters){};
	for (enum network network = 0; network < run->topology.networks; network++)
		if (collect_counters(run, network, result, error))
			return -1;
	run_result_break_down(result);
	return 0;
}

int run_finish(struct run *run, struct error *error)
{
	const struct observer *observer = run->options.observer;

	return observer && observer->end ? observer->end(observer->context, run->placement, error) :
					   0;
}

void run_close(struct run *run)
{
	run_abandon_fabrics(run);
	array_for_each(runner, &run->runners)
		runner_free(runner);
	array_free(&run->runners);
	free(run->link_uses);
	placement_destroy(run->placement);
	topology_free(&run->topology);
}
