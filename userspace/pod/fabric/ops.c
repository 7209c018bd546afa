// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/ops.h"

#include "pod/fabric/flows.h"
#include "pod/fabric/group.h"
#include "pod/placement/verify.h"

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

static int push_event(struct worker *worker, struct event event)
{
	struct gpu *gpu = &worker->fabric->gpus[op_at(worker, event.op)->from.gpu];

	return events_push(&gpu->events, event) ? 0 : error_no_memory(&worker->error);
}

/* Most of what is launched becomes a flow. Growing by steps would waste up to a third. */
static int reserve_flows(struct worker *worker)
{
	for (uint32_t i = worker->first_gpu; i < worker->end_gpu; i++) {
		struct gpu *gpu = &worker->fabric->gpus[i];

		if (!array_reserve(&gpu->flows, gpu->events.count))
			return error_no_memory(&worker->error);
	}
	return 0;
}

int ops_seed(struct worker *worker)
{
	const struct fabric_job *job = &worker->fabric->job;
	uint64_t launched_ps = job->start_ps + job->settings->fabric.launch_ps;

	for (uint32_t op = 0; op < job->schedule->ops.count; op++) {
		if (!owns(worker, op_at(worker, op)->from.gpu) ||
		    op_is_waiting(&worker->fabric->graph, op) || op_at(worker, op)->leg)
			continue;
		if (push_event(worker, event_for(worker, op, launched_ps)))
			return -1;
	}
	return reserve_flows(worker);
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
		return flows_add_transfer(worker, number, time_ps + worker->fabric->chip_ps);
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
	struct graph *graph = &worker->fabric->graph;

	while (events->count && events->items[0].time_ps < worker->window_end_ps) {
		struct event event = events_pop(events);

		if (op_is_waiting(graph, event.op) && --graph->unmet[event.op])
			continue;
		if (start_op(worker, event.op, event.time_ps))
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
