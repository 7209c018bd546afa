// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/run.h"

#include <inttypes.h>
#include <string.h>

#include "memory/verify.h"
#include "util/host.h"
#include "util/macros.h"
#include "util/mix.h"

/* With less than this for each, workers wait for each other longer than they work. */
#define MIN_TURNS_PER_WORKER 100000
#define MIN_WINDOW_TURNS_PER_WORKER 2000
#define LANES_PER_TURN 8 /* that take as long to serve as a turn itself */

uint32_t run_workers(const struct run_options *options, uint64_t useful)
{
	uint32_t most = min_u64(host_cpus(), options->most_workers ?: UINT32_MAX);

	return options->workers ?: max_u64(1, min_u64(useful, most));
}

static uint64_t useful_workers(const struct run *run)
{
	const struct fabric_settings *fabric = &run->settings->fabric;
	const struct link_spec *link = run->topology.links.items;
	uint64_t window_bytes = (uint64_t)((double)link->rate / PS_PER_SECOND *
					   (double)topology_latency_ps(&run->topology, 0, 1));
	uint64_t ports = run->topology.links.count / run->topology.tiers;
	uint64_t window_turns = ports * window_bytes / fabric->burst *
				(1 + link->lanes / LANES_PER_TURN);

	return min_u64(window_turns / MIN_WINDOW_TURNS_PER_WORKER,
		       graph_bytes_sent(run->placed) / fabric->burst / MIN_TURNS_PER_WORKER);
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

static void show_part(const struct run *run, double part)
{
	*run->options.progress = (unsigned int)(PROGRESS_WHOLE * ((double)run->graphs_done + part) /
						(double)run->graphs);
}

static void show_progress(void *context, uint64_t bytes)
{
	/* Roughly where each pass begins: those without Link MMUs are quicker. */
	static const double starts[] = { 0, 0.6, 0.85, 1 };
	const struct run *run = context;
	double from = starts[run->pass], to = run->options.skips_ideal ? 1 : starts[run->pass + 1];

	show_part(run, from + (to - from) * (double)bytes / (double)max_u64(run->bytes, 1));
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

static int set_up(struct run *run, struct error *error)
{
	const struct observer *observer = run->options.observer;
	struct placement_request request = {
		.graph = run->placed,
		.settings = run->settings,
		.backend = run->options.backend,
		.with_data = run->options.verify,
	};

	if (topology_one_level(&run->topology, run->settings, run->placed->gpus, error))
		return -1;
	run->link_uses = calloc(run->topology.links.count, sizeof(*run->link_uses));
	if (!run->link_uses)
		return error_no_memory(error);
	run->placement = placement_create(&request, error);
	if (!run->placement)
		return -1;
	run->fabric = create_fabric(run, false, error);
	if (!run->fabric)
		return -1;
	return observer && observer->begin ?
		       observer->begin(observer->context, run->placement, error) :
		       0;
}

int run_open(struct run *run, const struct graph *graph, const struct settings *settings,
	     const struct run_options *options, struct error *error)
{
	*run = (struct run){
		.settings = settings, .options = *options, .placed = graph, .graphs = 1
	};
	if (!set_up(run, error))
		return 0;
	run_close(run);
	return -1;
}

static void take_link_uses(struct run *run, struct run_result *result)
{
	struct link_use *uses = fabric_link_uses(run->fabric);
	struct tier_use tiers[MAX_TIERS];

	tiers_summarise(tiers, &run->topology, uses);
	for (uint32_t tier = 0; tier < run->topology.tiers; tier++) {
		uint64_t *wait_ps = &result->credit_wait_ps[tier ? HOP_TO_STATION : HOP_TO_SWITCH];

		*wait_ps = max_u64(*wait_ps, tiers[tier].most_credit_wait_ps);
		result->link_replays += tiers[tier].replays;
	}
	for (size_t i = 0; i < run->topology.links.count; i++) {
		run->link_uses[i].busy_ps += uses[i].busy_ps;
		uses[i] = (struct link_use){};
	}
}

/* Takes into @result what the fabric found, and what the Link MMUs counted meanwhile. */
static int account(struct run *run, const struct job *job, struct run_result *result,
		   struct error *error)
{
	struct linkmmu_counters now = {};

	run->station_ps += job->trips[TRIPS_TRANSLATED].station_ps;
	if (run->station_ps > UINT64_MAX)
		return error_failed(error,
				    "the latencies add up to more than the counters' 2^64 ps");
	if (collect_counters(run->placement, run->placed->gpus, &now, error))
		return -1;
	result->counters = now;
	counters_since(&result->counters, &run->counters);
	run->counters = now;

	take_link_uses(run, result);
	memcpy(result->trips, job->trips, sizeof(result->trips));
	result->time_ps = job->end_ps - job->start_ps;
	result->requests_sent = job->trips[TRIPS_UNTRANSLATED].requests +
				job->trips[TRIPS_TRANSLATED].requests;
	run_result_break_down(result, run->settings);
	return 0;
}

static int run_alone(struct fabric *fabric, struct job *job, uint64_t compute_ps,
		     struct error *error)
{
	job->runs_alone = true;
	job->prepare_ps = fabric_now_ps(fabric);
	job->start_ps = job->prepare_ps + compute_ps;
	return fabric_submit(fabric, job, error) || !fabric_wait(fabric, error) ? -1 : 0;
}

/* Finds *@time_ps, unless it is known: what @real takes if each translation takes @latency_ps. */
static int time_with_latency(struct run *run, const struct job *real, uint64_t latency_ps,
			     uint64_t *time_ps, struct error *error)
{
	struct job job = {
		.graph = real->graph,
		.targets = real->targets,
		.ranges = real->ranges,
		.translation_ps = latency_ps,
		.seed = real->seed,
	};

	/* Link errors fall differently each time. */
	if (*time_ps && !(run->settings->fabric.ber > 0))
		return 0;
	run->pass = latency_ps ? PASS_ALL_HITS : PASS_IDEAL;
	run->reference = run->reference ?: create_fabric(run, true, error);
	if (!run->reference || run_alone(run->reference, &job, 0, error))
		return -1;
	*time_ps = job.end_ps - job.start_ps;
	return 0;
}

/* Of all that decides a job's time. */
static uint64_t digest_of(const struct job *job)
{
	uint64_t digest = job->graph->ops.count;

	for (size_t i = 0; i < job->graph->ops.count; i++) {
		const struct op *op = &job->graph->ops.items[i];
		uint64_t gpus = (uint64_t)op->from.gpu * POD_MAX_GPUS + op->to.gpu;

		digest = splitmix64(digest ^ op->bytes, gpus << 32 | op->channel);
		digest = splitmix64(digest ^ job->targets[i].address,
				    op->legs << 8 | op->in_order << 7 | op->kind);
	}
	array_for_each(edge, &job->graph->dependencies)
		digest = splitmix64(digest ^ edge->before, edge->after);
	return digest;
}

static struct memo *recall(struct run *run, const struct job *job)
{
	/* Only the placed graph can have strands. */
	uint64_t digest = job->graph == run->placed ? 0 : digest_of(job);
	struct memo *memo;

	for (memo = run->memos; memo < run->memos + RUN_MEMOS; memo++)
		if (memo->digest == digest)
			return memo;
	memo = &run->memos[run->graphs_done % RUN_MEMOS];
	*memo = (struct memo){ .digest = digest };
	return memo;
}

static int find_costs(struct run *run, const struct job *job, struct run_result *result,
		      struct error *error)
{
	const struct linkmmu_tlb_config *l1 = &run->settings->mmu.l1;
	uint64_t hit_ps = l1->entries ? l1->latency_ps : 0, all_hits_ps = result->time_ps;
	bool only_hit = result->counters.outcomes[LINKMMU_L1_HIT] == result->counters.requests &&
			!job->uses;

	if (job->ideal_end_ps) {
		result->ideal_time_ps = job->ideal_end_ps - job->start_ps;
		if (!only_hit)
			all_hits_ps = result->ideal_time_ps + hit_ps;
	} else {
		struct memo *memo = recall(run, job);

		if (time_with_latency(run, job, 0, &memo->ideal_ps, error) ||
		    (!only_hit && hit_ps &&
		     time_with_latency(run, job, hit_ps, &memo->all_hits_ps, error)))
			return -1;
		result->ideal_time_ps = memo->ideal_ps;
		if (!only_hit)
			all_hits_ps = memo->all_hits_ps;
	}
	all_hits_ps = min_u64(all_hits_ps, result->time_ps);
	result->hit_cost_ps = all_hits_ps - min_u64(all_hits_ps, result->ideal_time_ps);
	return 0;
}

static int prepare(struct run *run, struct job *job, struct error *error)
{
	struct page_uses *uses = &run->uses;

	job->targets = placement_targets(run->placement);
	job->ranges = placement_ranges(run->placement);
	if (job->graph != run->placed) {
		page_uses_free(uses);
		if (placement_resolve(run->placement, job->graph, &run->targets, error))
			return -1;
		job->targets = run->targets.items;
	}
	if (run->options.verify)
		verify_fill(run->placement, job->graph);
	if (run->options.warm == WARM_NONE)
		return 0;
	job->uses = uses;
	return uses->first ? 0 :
			     page_uses_init(uses, run->options.warm, job->graph, job->targets,
					    &run->topology, run->settings, error);
}

int run_graph(struct run *run, const struct graph *graph, uint64_t compute_ps,
	      struct latencies *latencies, struct run_result *result, struct error *error)
{
	struct job job = {
		.graph = graph,
		.seed = splitmix64(run->settings->mmu.seed, run->graphs_done),
		.latencies = latencies,
	};

	run->pass = PASS_REAL;
	run->bytes = graph_bytes_sent(graph);
	*result = (struct run_result){ .bytes_sent = run->bytes };
	if (prepare(run, &job, error) || run_alone(run->fabric, &job, compute_ps, error) ||
	    account(run, &job, result, error))
		return -1;
	if (run->options.verify &&
	    verify_check(run->placement, graph, &result->bytes_verified, error))
		return -1;
	if (!run->options.skips_ideal && find_costs(run, &job, result, error))
		return -1;
	if (graph != run->placed)
		page_uses_free(&run->uses);
	run->graphs_done++;
	if (run->options.progress)
		show_part(run, 0);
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
	page_uses_free(&run->uses);
	array_free(&run->targets);
	free(run->link_uses);
	fabric_destroy(run->fabric);
	fabric_destroy(run->reference);
	placement_destroy(run->placement);
	topology_free(&run->topology);
}
