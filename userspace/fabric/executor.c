// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/engine.h"
#include "memory/verify.h"
#include "util/heap.h"

int executor_launch(struct worker *worker, const struct task *task)
{
	const struct submission *submission = task->submission;
	struct tally *tally = tally_of(worker, task->number);

	for (uint32_t number = 0; number < task->nr_ops; number++) {
		const struct op *op = task_outline(task, number);

		if (task_has_series(task) && task_advance(task, number, &worker->error) < 0)
			return -1;
		/* Other legs start with the first of their group. */
		if (op->leg && op->kind != OP_SUM)
			continue;
		tally->open++;
		if ((!task->unmet || !task->unmet[number]) &&
		    agenda_tell(worker, task, number, task->launched_ps))
			return -1;
	}
	if (!submission->uses || submission->uses->warm != WARM_PRETRANSLATE)
		return 0;
	for (uint32_t gpu = 0; gpu < submission->graph->gpus; gpu++, tally->open++)
		if (agenda_add(worker, gpu,
			       (struct event){ task->prepared_ps, 0, task->number, NO_OP }))
			return -1;
	return 0;
}

/* Operations start in the order of time, so a unit needs no queue. Returns when it is done. */
static __uint128_t occupy(struct site *site, enum unit unit, uint64_t time_ps, __uint128_t busy_ps)
{
	__uint128_t done_ps = max_u64(time_ps, site->executor.free_ps[unit]) + busy_ps;

	site->executor.free_ps[unit] = done_ps;
	return done_ps;
}

static __uint128_t copy_with_host(const struct fabric_settings *settings, struct site *site,
				  const struct op *op, uint64_t time_ps)
{
	uint64_t rate = settings->copy_bandwidth;
	__uint128_t busy_ps = 0;

	if (rate != UNLIMITED)
		busy_ps = ((__uint128_t)op->bytes * PS_PER_SECOND + rate - 1) / rate;
	return occupy(site, op->kind == OP_TO_HOST ? UNIT_TO_HOST : UNIT_FROM_HOST, time_ps,
		      busy_ps) +
	       settings->copy_latency_ps;
}

static int run_local_op(struct worker *worker, struct site *site, const struct event *event)
{
	const struct fabric *fabric = worker->fabric;
	const struct task *task = task_of(worker, event->task);
	const struct op *op = &task->ops[event->op];
	struct tally *tally = tally_of(worker, event->task);
	__uint128_t end_ps = event->time_ps;

	if (op->kind == OP_WAIT && op->in_order)
		end_ps = occupy(site, UNIT_WAITS_IN_ORDER, event->time_ps, op->duration_ps);
	else if (op->kind == OP_WAIT)
		end_ps += op->duration_ps;
	else if (fabric->config.moves_data)
		verify_local_op(task->submission->placement, op);
	if (op->kind == OP_TO_HOST || op->kind == OP_FROM_HOST)
		end_ps = copy_with_host(&fabric->config.settings->fabric, site, op, event->time_ps);
	if (end_ps > LINKMMU_TIME_MAX)
		return error_failed(&worker->error, "%s",
				    linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE));
	tally->unhindered_end_ps = max_u64(tally->unhindered_end_ps, end_ps);
	return agenda_end_op(worker, task, event->op, HAS_ENDED | HAS_BEEN_SENT, site->gpu, end_ps);
}

static int start_flow(struct worker *worker, struct site *site, const struct event *event)
{
	static const uint8_t kinds[] = {
		[OP_TRANSFER] = PACKET_STORE,  [OP_READ] = PACKET_READ, [OP_ATOMIC] = PACKET_ATOMIC,
		[OP_MULTICAST] = PACKET_STORE, [OP_LOAD] = PACKET_LOAD, [OP_SUM] = PACKET_TERM,
	};
	const struct fabric *fabric = worker->fabric;
	const struct task *task = task_of(worker, event->task);
	const struct op *op = &task->ops[event->op];
	uint32_t port = op_first_link(fabric->topology, task->submission->graph, event->op, op);
	const struct fabric_settings *settings = fabric->links[port].network->fabric;
	/* All terms of a sum travel under the number of the last. */
	uint32_t number = op->legs ? graph_last_leg(task->submission->graph, event->op) : event->op;
	struct flow flow = {
		.address = task_address(task, number),
		.end = task_address(task, number) + op->bytes,
		.ready_ps = event->time_ps + settings->chip_latency_ps,
		.op = number,
		.request = op_request_bytes(op, settings),
		.destination = op_route_gpu(op),
		.task = event->task,
		.kind = kinds[op->kind],
		.flags = task_packet_flags(task, number),
		.in_order = op->in_order,
	};

	if (op->legs && op->kind != OP_SUM)
		flow.flags = PACKET_MULTICAST;
	if (op->rate)
		flow.due_ps = max_u64(flow.ready_ps, 1);
	if (op->kind == OP_LOAD &&
	    !task_open_sum(task, number, flow.request, fabric->config.moves_data))
		return error_no_memory(&worker->error);
	return port_add_flow(worker, site, &fabric->ports[port], flow);
}

static int start(struct worker *worker, struct site *site, struct event *event)
{
	const struct task *task = task_of(worker, event->task);
	struct tally *tally = tally_of(worker, event->task);
	const struct op *op;

	if (event->op == NO_OP) {
		tally->open--;
		return software_send_probes(worker, site, task);
	}
	if (task_laps(task))
		event->op %= task->nr_ops;
	if (task->unmet && task->unmet[event->op] && --task->unmet[event->op])
		return 0;
	if (!task_laps(task) || !task_start_lap(task, event->op))
		tally->open--;
	op = &task->ops[event->op];
	return op->legs || op_is_remote(op) ? start_flow(worker, site, event) :
					      run_local_op(worker, site, event);
}

int executor_run(struct worker *worker, struct site *site)
{
	struct agenda *events = &site->agenda;

	while (events->count && events->items[0].time_ps < worker->end_ps) {
		struct event event = events->items[0];

		heap_drop_first(events, event_before);
		if (start(worker, site, &event))
			return -1;
	}
	/* What has just started may have asked for a visit. */
	worker->fabric->wake_ps[0][site->gpu] = events->count ? events->items[0].time_ps : NEVER;
	return 0;
}
