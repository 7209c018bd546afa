// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Starts each operation of the schedule when all that it waits for has ended. */
#include "pod/fabric/group.h"
#include "pod/placement/verify.h"

int graph_init(struct graph *graph, const struct schedule *schedule, struct error *error)
{
	const struct dependency *edges = schedule->dependencies.items;
	size_t nr_edges = schedule->dependencies.count, nr_ops = schedule->ops.count;

	graph->unmet = calloc(nr_ops + 1, sizeof(*graph->unmet));
	if (!graph->unmet)
		return error_no_memory(error);
	if (!nr_edges)
		return 0;
	graph->first_dependent = calloc(nr_ops + 1, sizeof(*graph->first_dependent));
	graph->dependents = calloc(nr_edges, sizeof(*graph->dependents));
	graph->deliveries = calloc(nr_ops + 1, sizeof(*graph->deliveries));
	if (!graph->first_dependent || !graph->dependents || !graph->deliveries)
		return error_no_memory(error);

	for (size_t i = 0; i < nr_edges; i++) {
		graph->unmet[edges[i].after]++;
		graph->first_dependent[edges[i].before]++;
	}
	/* Each becomes the end of its list, which is then filled backwards. */
	for (size_t op = 1; op <= nr_ops; op++)
		graph->first_dependent[op] += graph->first_dependent[op - 1];
	for (size_t i = 0; i < nr_edges; i++)
		graph->dependents[--graph->first_dependent[edges[i].before]] = edges[i].after;
	return 0;
}

void graph_free(struct graph *graph)
{
	free(graph->unmet);
	free(graph->first_dependent);
	free(graph->dependents);
	free(graph->deliveries);
}

static const struct op *op_at(const struct worker *worker, uint32_t op)
{
	return fabric_op(worker->fabric, op);
}

static bool owns(const struct worker *worker, uint32_t gpu)
{
	return gpu >= worker->first_gpu && gpu < worker->end_gpu;
}

static struct event event_for(const struct worker *worker, uint32_t number, uint64_t time_ps)
{
	const struct op *op = op_at(worker, number);
	uint32_t gpus = worker->fabric->nr_gpus;

	return (struct event){ time_ps, (op->to.gpu + gpus - op->from.gpu) % gpus, number };
}

static bool event_before(const struct event *a, const struct event *b)
{
	if (a->time_ps != b->time_ps)
		return a->time_ps < b->time_ps;
	return a->ranks_up != b->ranks_up ? a->ranks_up < b->ranks_up : a->op < b->op;
}

static int push_event(struct worker *worker, struct event event)
{
	struct event_array *heap = &worker->fabric->gpus[op_at(worker, event.op)->from.gpu].events;
	size_t at = heap->count;

	if (!array_append(heap, event))
		return error_no_memory(&worker->error);
	for (; at && event_before(&event, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = event;
	return 0;
}

static struct event pop_event(struct event_array *heap)
{
	struct event first = heap->items[0], moving = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		if (child + 1 < heap->count)
			child += event_before(&heap->items[child + 1], &heap->items[child]);
		if (!event_before(&heap->items[child], &moving))
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = moving;
	return first;
}

int ops_seed(struct worker *worker)
{
	const struct fabric_job *job = &worker->fabric->job;
	uint64_t launched_ps = job->start_ps + job->settings->fabric.launch_ps;
	uint32_t *unmet = worker->fabric->graph.unmet;

	for (uint32_t op = 0; op < job->schedule->ops.count; op++) {
		if (!owns(worker, op_at(worker, op)->from.gpu) || unmet[op] ||
		    op_at(worker, op)->leg)
			continue;
		unmet[op] = 1;
		if (push_event(worker, event_for(worker, op, launched_ps)))
			return -1;
	}
	return 0;
}

int ops_collect_posted(struct worker *worker)
{
	const struct fabric *fabric = worker->fabric;

	worker->posted[worker->windows % 2].count = 0;
	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		const struct event_array *posted =
			&fabric->workers[i].posted[!(worker->windows % 2)];

		for (size_t j = 0; j < posted->count; j++)
			if (owns(worker, op_at(worker, posted->items[j].op)->from.gpu) &&
			    push_event(worker, posted->items[j]))
				return -1;
	}
	return 0;
}

static int tell(struct worker *worker, uint32_t dependent, uint32_t from_gpu, uint64_t time_ps)
{
	struct event *posted;

	if (op_at(worker, dependent)->from.gpu == from_gpu)
		return push_event(worker, event_for(worker, dependent, time_ps));

	posted = array_push(&worker->posted[worker->windows % 2]);
	if (!posted)
		return error_no_memory(&worker->error);
	*posted = event_for(worker, dependent, time_ps + worker->fabric->response_ps);
	wake_at(worker, posted->time_ps);
	return 0;
}

static int end_op(struct worker *worker, uint32_t op, uint64_t time_ps)
{
	const struct graph *graph = &worker->fabric->graph;

	worker->totals.end_ps = max_u64(worker->totals.end_ps, time_ps);
	if (!op_is_awaited(graph, op))
		return 0;
	for (uint32_t i = graph->first_dependent[op]; i < graph->first_dependent[op + 1]; i++)
		if (tell(worker, graph->dependents[i], op_at(worker, op)->to.gpu, time_ps))
			return -1;
	return 0;
}

static int end_op_later(struct worker *worker, uint32_t number, __uint128_t time_ps)
{
	if (time_ps > LINKMMU_TIME_MAX)
		return error_failed(&worker->error, "%s",
				    linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE));
	return end_op(worker, number, time_ps);
}

/* Operations start in the order of time, so an engine needs no queue. */
static int start_host_copy(struct worker *worker, uint32_t number, uint64_t time_ps)
{
	const struct fabric_settings *settings = &worker->fabric->job.settings->fabric;
	const struct op *op = op_at(worker, number);
	struct gpu *gpu = &worker->fabric->gpus[op->from.gpu];
	uint64_t *free_at_ps = &gpu->engine_free_at_ps[op->kind == OP_FROM_HOST];
	__uint128_t copied_ps = max_u64(time_ps, *free_at_ps);
	uint64_t rate = settings->copy_bandwidth;

	if (rate != UNLIMITED)
		copied_ps += ((__uint128_t)op->bytes * PS_PER_SECOND + rate - 1) / rate;
	*free_at_ps = copied_ps;
	return end_op_later(worker, number, copied_ps + settings->copy_latency_ps);
}

static int start_op(struct worker *worker, uint32_t number, uint64_t time_ps)
{
	const struct fabric_job *job = &worker->fabric->job;
	const struct op *op = op_at(worker, number);

	if (op->kind == OP_TRANSFER)
		return ports_add_transfer(worker, number, time_ps + worker->fabric->chip_ps);
	if (op->kind == OP_SUM)
		return sum_contribute(worker, number, time_ps + worker->fabric->chip_ps);
	if (op->legs)
		return group_start(worker, number, time_ps + worker->fabric->chip_ps);
	if (op->kind == OP_WAIT)
		return end_op_later(worker, number, (__uint128_t)time_ps + op->duration_ps);
	if (job->moves_data)
		verify_local_op(job->placement, op);
	if (op->kind == OP_TO_HOST || op->kind == OP_FROM_HOST)
		return start_host_copy(worker, number, time_ps);
	return end_op(worker, number, time_ps);
}

int ops_start_ready(struct worker *worker, uint32_t gpu)
{
	struct event_array *events = &worker->fabric->gpus[gpu].events;

	while (events->count && events->items[0].time_ps < worker->window_end_ps) {
		struct event event = pop_event(events);

		if (!--worker->fabric->graph.unmet[event.op] &&
		    start_op(worker, event.op, event.time_ps))
			return -1;
	}
	if (events->count) {
		wake_at(worker, events->items[0].time_ps);
	} else if (worker->windows <= 1) {
		/* Most workloads start far more at their launch than they ever will again. */
		array_free(events);
		*events = (struct event_array){};
	}
	return 0;
}

int ops_note_stored(struct worker *worker, const struct train *train, uint64_t time_ps)
{
	struct delivery *delivery = &worker->fabric->graph.deliveries[train->transfer];

	delivery->bytes += train_burst_bytes(train);
	delivery->last_stored_ps = max_u64(delivery->last_stored_ps, time_ps);
	if (delivery->bytes < op_at(worker, train->transfer)->bytes)
		return 0;
	wake_at(worker, delivery->last_stored_ps);
	return end_op(worker, train->transfer, delivery->last_stored_ps);
}
