// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The jobs of a result. Fields may be added, but never renamed or given another meaning. */
#include "cli/output/counters_json.h"
#include "cli/output/json.h"
#include "cli/result/jobs.h"
#include "cli/result/trace.h"

/*
 * Fields of job_iterations: The mean iteration of a job's slowest copy. Compute is left out, except
 *     in a trace.
 * @iters: The number of iterations.
 * @time_ns, ideal_time_ns: Beside the other jobs, with translation and without.
 * @alone_time_ns, alone_ideal_time_ns: The same without the other jobs.
 * @slowdown: time_ns over ideal_time_ns.
 * @slowdown_over_alone: time_ns over alone_time_ns.
 */
static json_t *with_times(json_t *object, const struct job_result *result, enum period period)
{
	const struct job_time *time = &result->together[period], *alone = &result->alone[period];

	object = json_with(object, "iters", json_count(time->iterations));
	object = json_with(object, "time_ns", json_ns(time->ps));
	object = json_with(object, "ideal_time_ns", json_ns(time->ideal_ps));
	object = json_with(object, "alone_time_ns", json_ns(alone->ps));
	object = json_with(object, "alone_ideal_time_ns", json_ns(alone->ideal_ps));
	object = json_with(object, "slowdown", json_real(slowdown_of(time->ps, time->ideal_ps)));
	return json_with(object, "slowdown_over_alone",
			 json_real(slowdown_of(time->ps, alone->ps)));
}

static json_t *json_copies(const struct built_job *job)
{
	json_t *copies = json_array();

	for (uint32_t copy = 0; copy < job->nr_workloads; copy++) {
		json_t *gpus = json_array();

		array_for_each(gpu, &job->workloads[copy].graph.members)
			gpus = json_with_item(gpus, json_count(*gpu));
		copies = json_with_item(copies, gpus);
	}
	return copies;
}

static json_t *json_words(const struct words *words)
{
	json_t *list = json_array();

	array_for_each(word, words)
		list = json_with_item(list, json_text(*word));
	return list;
}

/*
 * Fields of job: One job of a scenario. Counts are sums over its copies.
 * @name, workload: Its section, and what it runs.
 * @run, warm, loop: A list of its command's words, its --warm, and whether it repeats.
 * @copies: A list of GPUs for each copy.
 * @start_ns, end_ns: When it began and ended.
 * @...job_iterations
 * @first, steady -> job_iterations: Its cold iteration, and all the others.
 * @imported -> imported: If it is a trace, what was read.
 * @bytes_sent, requests: Its payload between different GPUs, and its translated requests.
 * @outcomes -> outcomes: Those requests by outcome.
 * @latency_ns -> latencies: The tails of their latency.
 */
static json_t *json_job(const struct built_job *job)
{
	const struct traced_job *trace = workload_as_trace(job->workloads);
	const struct job_result *result = &job->result;
	json_t *object = json_with(json_object(), "name", json_text(job->section->name));

	object = json_with(object, "workload", json_string(job->spec.workload_name));
	object = json_with(object, "run", json_words(&job->section->words));
	if (trace)
		object = json_with(object, "imported", json_imported(trace));
	object = json_with(object, "copies", json_copies(job));
	object = json_with(object, "loop", json_boolean(job->section->loops));
	object = json_with(object, "warm", json_string(warm_names[job->spec.options.warm]));
	object = json_with(object, "start_ns", json_ns(result->span.start_ps));
	object = json_with(object, "end_ns", json_ns(result->span.end_ps));
	object = with_times(object, result, PERIOD_TIMED);
	object = json_with(object, "first", with_times(json_object(), result, PERIOD_FIRST));
	if (result->together[PERIOD_STEADY].iterations)
		object = json_with(object, "steady",
				   with_times(json_object(), result, PERIOD_STEADY));
	object = json_with(object, "bytes_sent", json_count(result->timed.bytes_sent));
	object = json_with(object, "requests", json_count(result->timed.counters.requests));
	object = json_with(object, "outcomes", json_outcomes(&result->timed.counters));
	return json_with(object, "latency_ns", json_latencies(&result->timed));
}

/*
 * Fields of evictions: One pair of jobs. Pairs with the most evictions in the L2s come first.
 * @by, of: The job whose page came in, and the job whose entry left.
 * @l1, l2: How often that happened, over all Link MMUs. A flush does not count.
 */
static json_t *json_evictions(const struct experiment *experiment)
{
	const struct built_job *jobs = experiment->jobs.items;
	json_t *list = json_array();

	array_for_each(pair, &experiment->evictions.pairs) {
		json_t *object = json_with(json_object(), "by",
					   json_text(jobs[pair->by].section->name));

		object = json_with(object, "of", json_text(jobs[pair->of].section->name));
		object = json_with(object, "l1", json_count(pair->l1));
		list = json_with_item(list, json_with(object, "l2", json_count(pair->l2)));
	}
	return list;
}

json_t *json_with_jobs(json_t *run, const struct experiment *experiment)
{
	const struct job_list *jobs = &experiment->jobs;
	json_t *list;

	if (!jobs->count)
		return run;
	list = json_array();
	for (uint32_t i = 0; i < jobs->count; i++)
		list = json_with_item(list, json_job(&jobs->items[i]));
	return json_with(json_with(run, "jobs", list), "evictions", json_evictions(experiment));
}
