// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A run for programs. Fields may be added, but never renamed or given another meaning. */
#include "cli/output/counters_json.h"
#include "cli/output/json.h"
#include "cli/output/settings_json.h"
#include "cli/output/topology_json.h"
#include "cli/result/jobs.h"
#include "cli/result/moe.h"
#include "cli/result/result.h"
#include "cli/result/trace.h"

/*
 * Fields of round_trip: The mean time of a translated request, by part. If nothing is translated,
 *     the means are over all requests.
 * @serialisation: Putting the request on the link.
 * @network: On the links and through the switches, without queueing.
 * @switch_queue: In the switches' output queues.
 * @translation: From its arrival at the Link MMU until it is translated.
 * @ordered_wait: Translated, but held behind an earlier miss under fabric.ordered.
 * @memory: In the destination's on-chip fabric and memory.
 * @response: On the way back.
 */
static json_t *json_round_trip(const struct run_result *result)
{
	static const char *const names[TRIP_PARTS] = {
		[TRIP_SERIALISATION] = "serialisation", [TRIP_NETWORK] = "network",
		[TRIP_SWITCH_QUEUE] = "switch_queue",	[TRIP_TRANSLATION] = "translation",
		[TRIP_ORDERED_WAIT] = "ordered_wait",	[TRIP_MEMORY] = "memory",
		[TRIP_RESPONSE] = "response",
	};
	json_t *parts = json_object();

	for (int part = 0; part < TRIP_PARTS; part++)
		parts = json_with(parts, names[part], json_mean_ns(result->trip_ps[part]));
	return parts;
}

static json_t *json_credit_waits(const struct run_result *result)
{
	json_t *waits = json_object();

	waits = json_with(waits, "port", json_ns(result->credit_wait_ps[HOP_TO_SWITCH]));
	return json_with(waits, "switch", json_ns(result->credit_wait_ps[HOP_TO_STATION]));
}

static json_t *with_costs(json_t *object, const struct experiment *experiment,
			  const struct run_result *result)
{
	json_t *costs;

	if (experiment->pod.is_scenario)
		return object;
	costs = json_with(json_object(), "hits", json_ns(result->hit_cost_ps));
	costs = json_with(costs, "misses", json_ns(run_miss_cost_ps(result)));
	return json_with(object, "translation_cost_ns", costs);
}

/*
 * Fields of busiest_link: Present if a link is busy for over 1.25 times the mean of its direction.
 * @gpu: The GPU that the link belongs to.
 * @nic: Whether it is the link of that GPU's NIC.
 * @direction: "out" of the GPU, or "in".
 * @station, stations: The first station, and how many share the load by striping.
 * @load_over_mean: Its busy time over the mean.
 */
static json_t *with_busiest_link(json_t *run, const struct experiment *experiment)
{
	const struct tier_use *tier = experiment_hot_tier(experiment);
	json_t *link;

	if (!tier)
		return run;
	link = json_with(json_object(), "gpu", json_count(tier->busiest.site));
	link = json_with(link, "nic", json_boolean(tier_network(tier->busiest.tier)));
	link = json_with(link, "direction", json_string(tier->busiest.stage ? "in" : "out"));
	link = json_with(link, "station", json_count(tier->busiest.first_station));
	link = json_with(link, "stations", json_count(tier->busiest.lanes));
	link = json_with(link, "load_over_mean", json_real(experiment_imbalance(experiment, tier)));
	return json_with(run, "busiest_link", link);
}

static json_t *with_topology(json_t *run, const struct experiment *experiment)
{
	struct topology topology;
	struct error ignored;
	json_t *object = NULL;

	/* The run has had the same one, so only memory can be short. */
	if (!topology_init(&topology, &experiment->spec.settings, experiment->pod.gpus, &ignored))
		object = json_topology(&topology, experiment->tiers,
				       experiment_total_ps(experiment));
	topology_free(&topology);
	return json_with(run, "topology", object);
}

/* The GPUs' own and their NICs', of which the run's counters are the sums. */
static json_t *with_link_mmus(json_t *run, const struct experiment *experiment)
{
	json_t *kinds;

	if (!has_nics(experiment))
		return run;
	kinds = json_object();
	for (int network = 0; network < NETWORKS; network++)
		kinds = json_with(kinds, network_mmu_names[network],
				  json_with_counters(json_object(),
						     &experiment->result.counters_of[network]));
	return json_with(run, "link_mmus", kinds);
}

/*
 * Fields of request: What was asked for.
 * @workload: A built-in workload's name, or the option that gave its file.
 * @file: The path of that file.
 * @groups: The path given to --groups.
 * @collective: What the schedule computes, such as "alltoall".
 * @mislabelled: Why an MSCCL program is not the collective that it claims to be.
 * @algo: The algorithm, where there is a choice.
 * @algo_is_auto: Present and true if NCCL chose it.
 * @protocol: NCCL's protocol: "Simple", "LL128" or "LL".
 * @root, scale: Those options, for a broadcast and for a matrix.
 * @channels, chunks: A built-in collective's channels, and a pipeline's chunks on each.
 * @gpus: The number of ranks.
 * @exceeds_max_gpus: Whether the run has more GPUs than the real system (max_gpus).
 * @size, requested_size: The size that ran, and the size before rounding.
 * @warm, compute_ns: As given by --warm and --compute.
 * @iters, warmup: The timed iterations, and the untimed ones before them.
 */
static json_t *with_workload(json_t *run, const struct experiment *experiment)
{
	run = json_with(run, "workload", json_string(experiment->spec.workload_name));
	if (experiment->spec.request.path)
		run = json_with(run, "file", json_text(experiment->spec.request.path));
	if (experiment->spec.request.groups)
		run = json_with(run, "groups", json_text(experiment->spec.request.groups));
	run = json_with(run, "collective", json_text(experiment->workload.collective));
	if (*experiment->workload.mislabelled)
		run = json_with(run, "mislabelled", json_string(experiment->workload.mislabelled));
	if (experiment->workload.algo)
		run = json_with(run, "algo", json_string(experiment->workload.algo));
	if (experiment->workload.algo_is_auto)
		run = json_with(run, "algo_is_auto", json_true());
	if (experiment->workload.protocol)
		run = json_with(run, "protocol", json_string(experiment->workload.protocol));
	if (experiment->spec.build == workload_broadcast)
		run = json_with(run, "root", json_count(experiment->spec.request.root));
	if (experiment->spec.build == workload_matrix)
		run = json_with(run, "scale", json_real(experiment->spec.request.scale));
	if (experiment->workload.channels)
		run = json_with(run, "channels", json_count(experiment->workload.channels));
	if (experiment->workload.chunks)
		run = json_with(run, "chunks", json_count(experiment->workload.chunks));
	run = json_with(run, "gpus", json_count(experiment->workload.ranks));
	run = json_with(run, "exceeds_max_gpus", json_boolean(exceeds_max_gpus(experiment)));
	run = json_with(run, "size", json_count(experiment->workload.size));
	return json_with(run, "requested_size", json_count(experiment->spec.request.size));
}

static json_t *with_times(json_t *run, const struct experiment *experiment)
{
	const struct run_result *result = &experiment->result;

	run = json_with(run, "time_ns", json_ns(result->time_ps));
	run = json_with(run, "ideal_time_ns", json_ns(result->ideal_time_ps));
	run = json_with(run, "slowdown", json_real(run_slowdown(result)));
	run = json_with(run, "algbw_gb_per_s",
			json_real(algbw(&experiment->workload, result->time_ps)));
	run = json_with(run, "busbw_gb_per_s",
			json_real(busbw(&experiment->workload, result->time_ps)));
	run = json_with(run, "translation_share", json_real(result->translation_share));
	run = with_costs(run, experiment, result);
	run = json_with(run, "latency_ns", json_latencies(result));
	if (result->is_approximate)
		run = json_with(run, "approximate", json_true());
	run = with_busiest_link(run, experiment);
	run = json_with(run, "credit_wait_ns", json_credit_waits(result));
	return json_with(run, "round_trip_ns", json_round_trip(result));
}

/*
 * Fields of iterations: The results of one or more iterations. Times are means, and counts are
 *     sums.
 * @iters: The number of iterations.
 * @time_ns: The time of an iteration.
 * @ideal_time_ns: Its time if translation took no time.
 * @slowdown: time_ns over ideal_time_ns.
 * @translation_share: Translation's part of the mean round trip, from 0 to 1, without the ordered
 *     wait.
 * @translation_cost_ns.hits: What translation would add if every lookup hit the L1. No larger TLB
 *     wins this back. A scenario has no translation_cost_ns.
 * @translation_cost_ns.misses: The rest of what translation adds.
 * @latency_ns -> latencies: The tails of the requests' latency.
 * @outcomes -> outcomes: Translated requests by outcome.
 */
static json_t *json_iterations(const struct experiment *experiment, const struct run_result *result,
			       uint32_t iterations)
{
	json_t *object = json_with(json_object(), "iters", json_count(iterations));

	object = json_with(object, "time_ns", json_ns(result->time_ps));
	object = json_with(object, "ideal_time_ns", json_ns(result->ideal_time_ps));
	object = json_with(object, "slowdown", json_real(run_slowdown(result)));
	object = json_with(object, "translation_share", json_real(result->translation_share));
	object = with_costs(object, experiment, result);
	object = json_with(object, "latency_ns", json_latencies(result));
	return json_with(object, "outcomes", json_outcomes(&result->counters));
}

static json_t *with_repeats(json_t *run, const struct experiment *experiment)
{
	uint32_t iterations = experiment_iterations(&experiment->spec);

	if (iterations == 1)
		return run;
	run = json_with(run, "first", json_iterations(experiment, &experiment->first, 1));
	return json_with(run, "steady",
			 json_iterations(experiment, &experiment->steady, iterations - 1));
}

static json_t *with_method(json_t *run, const struct experiment_spec *spec)
{
	run = json_with(run, "warm", json_string(warm_names[spec->options.warm]));
	run = json_with(run, "compute_ns", json_ns(spec->compute_ps));
	run = json_with(run, "iters", json_count(spec->iters));
	return json_with(run, "warmup", json_count(spec->warmup));
}

/*
 * Fields of warming: Pages that --warm or the hardware prefetcher translated ahead.
 * @issued: All of them.
 * @useful, late: Those whose first request hit, and those for which it still had to wait.
 * @wasted: The rest.
 * @victims: Entries that they evicted and that a request then missed.
 */
static json_t *json_warming(const struct linkmmu_counters *counters)
{
	json_t *object = json_with(json_object(), "issued", json_count(counters->prefetches));

	object = json_with(object, "useful", json_count(counters->prefetch_useful));
	object = json_with(object, "late", json_count(counters->prefetch_late));
	object = json_with(object, "wasted", json_count(wasted_prefetches(counters)));
	return json_with(object, "victims", json_count(counters->prefetch_victims));
}

/*
 * Fields of run: What run --json prints, and sweep --json for each point. It describes the timed
 *     iterations.
 * @format_version: 1.
 * @backend: "kernel" or "local".
 * @...request
 * @...digests
 * @...iterations
 * @...counts
 * @...settings
 * @algbw_gb_per_s: The size over the time, in 10^9 bytes a second, as in nccl-tests.
 * @busbw_gb_per_s: That times the collective's factor.
 * @approximate: Present and true if a very large all-reduce ran several channels as one. Its
 *     latencies and L1 outcomes are then only rough.
 * @round_trip_ns -> round_trip: Where a request's time goes.
 * @busiest_link -> busiest_link: A link that carries much more than the others.
 * @credit_wait_ns.{port,switch}: The most that any one port, or any one output of a switch, waited
 *     for credits in one iteration.
 * @first, steady -> iterations: With several iterations: the cold one, and all the others, warm-up
 *     included.
 * @bytes_sent, requests_sent: The payload and the requests between different GPUs.
 * @counters.link_replays: Times that a link sent flits again after an error.
 * @link_mmus.{gpu,nic} -> counts: In a cluster, the counts of the GPUs' and the NICs' Link MMUs
 *     apart.
 * @topology -> network: The switches and their load.
 * @warming -> warming: What became of prefetches.
 * @verified, bytes_verified: With --verify: true, and the bytes that were checked.
 * @operations_unverified: Operations of a job's trace that could not be checked, if any.
 * @moe -> moe: For the workload moe.
 * @imported -> imported: For a job's trace: what was read.
 * @step -> trace_step: For a job's trace: where the time goes.
 * @jobs -> job: For a scenario: a list of its jobs, in the file's order. The run's own time_ns then
 *     lasts until the last job without "loop" has ended, and includes compute.
 * @evictions -> evictions: For a scenario: a list of who evicted whom.
 * @sensitivity -> sensitivity: With --sensitivity: a list of trials, the largest change first.
 * @trace -> recorded_trace: With --trace: what was written.
 * @timeline.{file,transfers,walks}: With --timeline: the file, and how many intervals of each kind
 *     it has.
 * @sizing -> sizing: From size --json, which prints a run with your own settings for each page
 *     size.
 */
json_t *result_json(const struct experiment *experiment)
{
	const struct run_result *result = &experiment->result;
	const char *backend = linkmmu_backend_name(experiment->spec.options.backend);
	json_t *run = json_with(json_versioned(), "backend", json_string(backend));

	run = with_workload(run, experiment);
	run = with_method(run, &experiment->spec);
	run = with_times(run, experiment);
	run = with_repeats(run, experiment);
	run = json_with_moe(run, experiment);
	run = json_with_trace(run, experiment);
	run = json_with_jobs(run, experiment);
	run = json_with(run, "bytes_sent", json_count(result->bytes_sent));
	run = json_with(run, "requests_sent", json_count(result->requests_sent));
	run = json_with_counters(run, &result->counters);
	if (run && json_object_set_new(json_object_get(run, "counters"), "link_replays",
				       json_count(result->link_replays))) {
		json_decref(run);
		return NULL;
	}
	run = with_link_mmus(run, experiment);
	run = with_topology(run, experiment);
	run = json_with(run, "warming", json_warming(&result->counters));
	if (experiment->spec.options.verify) {
		run = json_with(run, "verified", json_true());
		run = json_with(run, "bytes_verified", json_count(result->bytes_verified));
		if (result->graphs_unchecked)
			run = json_with(run, "operations_unverified",
					json_count(result->graphs_unchecked));
	}
	return json_with_settings(run, &experiment->spec.settings);
}

json_t *result_json_request(const struct experiment *experiment)
{
	json_t *run = with_method(with_workload(json_object(), experiment), &experiment->spec);

	if (experiment->spec.options.verify)
		run = json_with(run, "verified", json_true());
	return json_with_settings(json_with_moe_request(run, experiment),
				  &experiment->spec.settings);
}
