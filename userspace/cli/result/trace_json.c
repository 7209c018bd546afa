// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/json.h"
#include "cli/result/trace.h"

static json_t *json_by_kind(const struct traced_job *trace, const uint64_t *numbers)
{
	json_t *object = json_object();

	for (enum call_kind kind = 0; kind < CALL_KINDS; kind++)
		if (kind < COMMON_CALL_KINDS || trace->own_calls[kind])
			object = json_with(object, call_names[kind], json_count(numbers[kind]));
	return object;
}

static json_t *json_notes(const struct capture *capture, enum note_kind kind)
{
	const struct notes *notes = &capture->notes[kind];
	json_t *list = json_array();

	for (size_t i = 0; i < notes->counts.count; i++) {
		json_t *note = json_text(interned(&notes->texts, i));

		if (kind == NOTE_PASSED_OVER)
			note = json_with(json_with(json_object(), "what", note), "count",
					 json_count(notes->counts.items[i]));
		list = json_with_item(list, note);
	}
	return list;
}

/*
 * Fields of imported: What was read from a job's trace.
 * @format: The trace's format.
 * @ranks, ranks_present: The ranks of the job, and those that the trace has.
 * @lowest_rank: The rank that the next fields describe.
 * @operations.KIND, bytes.KIND: Its calls, and the sum of their sizes as --size has them, by kind:
 *     allreduce, allgather, reducescatter, alltoall, broadcast, send, recv, and any other that
 *     occurs.
 * @measured_time_ns, profiler_steps: For a profile, its length and the steps that it marks.
 * @assumed: A list of sentences on what the trace left open.
 * @passed_over.{what,count}: A list of what was not simulated, over all files.
 */
json_t *json_imported(const struct traced_job *trace)
{
	const struct captured_rank *lowest = trace_lowest_rank(trace);
	const struct capture *capture = &trace->capture;
	json_t *object = json_with(json_object(), "format", json_string(capture->format->name));

	object = json_with(object, "ranks", json_count(capture->world));
	object = json_with(object, "ranks_present", json_count(capture->ranks.count));
	object = json_with(object, "lowest_rank", json_count(lowest->rank));
	if (lowest->profiler_steps)
		object = json_with(object, "profiler_steps", json_count(lowest->profiler_steps));
	if (lowest->measured_ps)
		object = json_with(object, "measured_time_ns", json_ns(lowest->measured_ps));
	object = json_with(object, "operations", json_by_kind(trace, trace->own_calls));
	object = json_with(object, "bytes", json_by_kind(trace, trace->own_bytes));
	object = json_with(object, "assumed", json_notes(capture, NOTE_ASSUMED));
	return json_with(object, "passed_over", json_notes(capture, NOTE_PASSED_OVER));
}

/*
 * Fields of step_parts: The last step of a trace's lowest rank.
 * @time_ns: The whole step.
 * @compute_ns: Its compute.
 * @exposed_communication_ns: Communication while the rank did not compute.
 * @hidden_communication_ns: Communication while it did.
 * @idle_ns: Waiting for the host or for other ranks.
 */
static json_t *json_parts(const struct step_parts *parts)
{
	json_t *object = json_with(json_object(), "time_ns", json_ns(parts->step_ps));

	object = json_with(object, "compute_ns", json_ns(parts->compute_ps));
	object = json_with(object, "exposed_communication_ns", json_ns(parts->exposed_ps));
	object = json_with(object, "hidden_communication_ns", json_ns(parts->hidden_ps));
	return json_with(object, "idle_ns", json_ns(parts->idle_ps));
}

/*
 * Fields of operation_time: An operation is timed from when its last rank is ready.
 * @time_ns, ideal_time_ns: With translation, and without.
 * @measured_time_ns: What the trace recorded, if anything: the shortest of the ranks' kernels. With
 *     one rank's file, that includes the rank's wait for the others.
 */
static json_t *with_cost(json_t *object, const struct operation_cost *cost)
{
	object = json_with(object, "time_ns", json_ns(cost->time_ps));
	object = json_with(object, "ideal_time_ns", json_ns(cost->ideal_ps));
	if (cost->measured_ps)
		object = json_with(object, "measured_time_ns", json_ns(cost->measured_ps));
	return object;
}

static json_t *json_kinds(const struct traced_job *trace, const struct trace_cost *cost)
{
	json_t *object = json_object();

	for (enum call_kind kind = 0; kind < CALL_KINDS; kind++)
		if (trace->own_calls[kind])
			object = json_with(object, call_names[kind],
					   with_cost(json_object(), &cost->kinds[kind]));
	return object;
}

/*
 * Fields of costliest: One operation of a trace.
 * @kind, size, ranks: What it is, its size, and how many ranks take part.
 * @rank, file, place: Where it was read. A place is a log's line, a Chakra node's id, or an index
 *     into traceEvents.
 * @...operation_time
 */
static json_t *json_costliest(const struct traced_job *trace, const struct trace_cost *cost)
{
	json_t *list = json_array();

	for (uint32_t i = 0; i < cost->nr_costliest; i++) {
		const struct operation *operation = cost->costliest[i];
		const struct pattern *pattern = trace_pattern(trace, operation->pattern);
		json_t *item = json_with(json_object(), "kind",
					 json_string(call_names[pattern->kind]));

		item = json_with(item, "size", json_count(pattern->bytes));
		item = json_with(item, "ranks", json_count(pattern_members(trace, pattern).count));
		item = json_with(item, "rank", json_count(operation->rank));
		item = json_with(item, "file",
				 json_text(trace->capture.files.items[operation->file]));
		item = json_with(item, "place", json_count(operation->place));
		list = json_with_item(list, with_cost(item, &cost->costs[i]));
	}
	return list;
}

/*
 * Fields of trace_step: Where a traced job's time goes.
 * @...step_parts
 * @ideal -> step_parts: The same if translation took no time.
 * @kinds.KIND -> operation_time: The sum over the operations of a kind, even where they overlap.
 * @costliest -> costliest: A list of the operations to which translation adds most.
 */
json_t *json_with_trace(json_t *run, const struct experiment *experiment)
{
	const struct traced_job *trace = workload_as_trace(&experiment->workload);
	struct trace_cost cost;
	json_t *step;

	if (!trace)
		return run;
	run = json_with(run, "imported", json_imported(trace));
	if (!trace_cost(&experiment->workload, experiment->last_phases.real,
			experiment->last_phases.ideal, &cost))
		return json_with(run, "step", NULL);
	step = json_with(json_parts(&cost.real), "ideal", json_parts(&cost.ideal));
	step = json_with(step, "kinds", json_kinds(trace, &cost));
	return json_with(run, "step", json_with(step, "costliest", json_costliest(trace, &cost)));
}
