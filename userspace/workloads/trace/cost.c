// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/trace/cost.h"

ARRAY_STRUCT(spans, struct phase_span);

static int compare_spans(const void *left, const void *right)
{
	const struct phase_span *a = left, *b = right;

	return compare_u64(a->start_ps, b->start_ps);
}

/* The time in which any of them runs. */
static uint64_t covered_ps(struct spans *spans)
{
	uint64_t covered = 0, reached_ps = 0;

	array_sort(spans, compare_spans);
	array_for_each(span, spans) {
		if (span->end_ps > reached_ps)
			covered += span->end_ps - max_u64(span->start_ps, reached_ps);
		reached_ps = max_u64(reached_ps, span->end_ps);
	}
	return covered;
}

static void add_communication(const struct traced_job *trace, const struct phase_span *phases,
			      struct spans *spans)
{
	array_for_each(operation, &trace->operations)
		if (operation->own_kind != CALL_KINDS)
			spans->items[spans->count++] = phases[operation->phase];
}

static int compare_pauses(const void *left, const void *right)
{
	const struct pause *a = left, *b = right;

	return compare_u64(a->node, b->node);
}

static void add_compute(const struct capture *capture, uint32_t node, struct phase_span whole,
			struct spans *spans)
{
	const struct pause *pauses = capture->pauses.items;
	struct pause key = { .node = node };
	uint64_t from_ps = whole.start_ps;

	for (size_t i = array_count_before(&capture->pauses, &key, compare_pauses);
	     i < capture->pauses.count && pauses[i].node == node; i++) {
		spans->items[spans->count++] =
			(struct phase_span){ from_ps, whole.start_ps + pauses[i].span.start_ps };
		from_ps = whole.start_ps + pauses[i].span.end_ps;
	}
	spans->items[spans->count++] = (struct phase_span){ from_ps, whole.end_ps };
}

/* @spans has room for all. */
static struct step_parts divide(const struct workload *workload, const struct phase_span *phases,
				struct spans spans)
{
	const struct traced_job *trace = workload_as_trace(workload);
	uint64_t communication_ps, busy_ps;
	struct step_parts parts = {};

	for (size_t phase = 0; phase < workload->routine.phases.count; phase++)
		parts.step_ps = max_u64(parts.step_ps, phases[phase].end_ps);
	add_communication(trace, phases, &spans);
	communication_ps = covered_ps(&spans);

	spans.count = 0;
	array_for_each(own, &trace->own_compute)
		add_compute(&trace->capture, own->node, phases[own->phase], &spans);
	parts.compute_ps = covered_ps(&spans);
	add_communication(trace, phases, &spans);
	busy_ps = covered_ps(&spans);

	parts.exposed_ps = busy_ps - parts.compute_ps;
	parts.hidden_ps = communication_ps - parts.exposed_ps;
	parts.idle_ps = parts.step_ps - busy_ps;
	return parts;
}

static void rank_operation(struct trace_cost *cost, const struct operation *operation,
			   struct operation_cost own)
{
	uint32_t at = cost->nr_costliest;

	for (; at && operation_added_ps(&cost->costs[at - 1]) < operation_added_ps(&own); at--) {
		if (at == COSTLIEST_OPERATIONS)
			continue;
		cost->costliest[at] = cost->costliest[at - 1];
		cost->costs[at] = cost->costs[at - 1];
	}
	if (at == COSTLIEST_OPERATIONS)
		return;
	cost->costliest[at] = operation;
	cost->costs[at] = own;
	cost->nr_costliest = min_u64(cost->nr_costliest + 1, COSTLIEST_OPERATIONS);
}

static void add_cost(struct operation_cost *sum, struct operation_cost one)
{
	sum->time_ps += one.time_ps;
	sum->ideal_ps += one.ideal_ps;
	sum->measured_ps += one.measured_ps;
}

bool trace_cost(const struct workload *workload, const struct phase_span *real,
		const struct phase_span *ideal, struct trace_cost *cost)
{
	const struct traced_job *trace = workload_as_trace(workload);
	struct spans spans = { .room = trace->operations.count + trace->own_compute.count +
				       trace->capture.pauses.count + 1 };

	spans.items = calloc(spans.room, sizeof(*spans.items));
	if (!spans.items)
		return false;
	*cost = (struct trace_cost){ .real = divide(workload, real, spans),
				     .ideal = divide(workload, ideal, spans) };
	array_free(&spans);

	array_for_each(operation, &trace->operations) {
		uint32_t phase = operation->phase;
		struct operation_cost own = { real[phase].end_ps - real[phase].start_ps,
					      ideal[phase].end_ps - ideal[phase].start_ps,
					      operation->measured_ps };

		rank_operation(cost, operation, own);
		if (operation->own_kind != CALL_KINDS)
			add_cost(&cost->kinds[operation->own_kind], own);
		if (operation->is_own_recv)
			add_cost(&cost->kinds[CALL_RECV], own);
	}
	return true;
}
