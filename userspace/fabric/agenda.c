// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/engine.h"
#include "util/heap.h"

int agenda_add(struct worker *worker, uint32_t gpu, struct event event)
{
	struct site *site = &worker->fabric->sites[gpu];

	site_wake(worker, site, 0, event.time_ps);
	if (!heap_push(&site->agenda, event, event_before))
		return error_no_memory(&worker->error);
	return 0;
}

int agenda_tell(struct worker *worker, const struct task *task, uint32_t number, uint64_t time_ps)
{
	const struct op *op = task_outline(task, number);
	uint32_t ranks_up = (uint32_t)(op->to.gpu - op->from.gpu) % POD_MAX_GPUS;

	/* Ties then fall as they would if the laps were written out. */
	if (task_laps(task))
		number += task->strands.steps[number] * task->nr_ops;
	return agenda_add(worker, op->from.gpu,
			  (struct event){ time_ps, ranks_up, task->number, number });
}

static int continue_strand(struct worker *worker, const struct task *task, uint32_t strand,
			   uint64_t time_ps)
{
	int more = task_advance(task, strand, &worker->error);

	if (more <= 0)
		return more;
	tally_of(worker, task->number)->open++;
	return agenda_tell(worker, task, strand, time_ps);
}

/* Any other GPU than @gpu learns of it one response's flight later. */
static int tell_dependent(struct worker *worker, const struct task *task, uint32_t dependent,
			  uint32_t gpu, uint64_t time_ps)
{
	const struct fabric *fabric = worker->fabric;
	uint32_t other = task_outline(task, dependent)->from.gpu;
	enum network network;

	if (other == gpu)
		return agenda_tell(worker, task, dependent, time_ps);
	network = topology_network(fabric->topology, gpu, other);
	time_ps += 2 * fabric->networks[network].fabric->chip_latency_ps +
		   topology_latency_ps(fabric->topology, gpu, other);
	return mail_notify(worker, other,
			   (struct notice){
				   .time_ps = time_ps,
				   .subject = dependent,
				   .task = task->number,
				   .kind = NOTICE_DEPENDENCY,
			   });
}

/* Operation @number has passed @milestones on @gpu. */
static int tell_dependents(struct worker *worker, const struct task *task, uint32_t number,
			   unsigned int milestones, uint32_t gpu, uint64_t time_ps)
{
	const uint32_t *laps = task_laps(task);

	for (uint32_t i = task->first_dependent[number]; i < task->first_dependent[number + 1];
	     i++) {
		struct dependent dependent = task->dependents[i];

		if (!(milestones & (dependent.when_sent ? HAS_BEEN_SENT : HAS_ENDED)) ||
		    (laps &&
		     task_lap_of(task, number) + dependent.spans_laps >= laps[dependent.op]))
			continue;
		if (tell_dependent(worker, task, dependent.op, gpu, time_ps))
			return -1;
	}
	return 0;
}

int agenda_end_op(struct worker *worker, const struct task *task, uint32_t number,
		  unsigned int milestones, uint32_t gpu, uint64_t time_ps)
{
	struct tally *tally = tally_of(worker, task->number);

	tally->end_ps = max_u64(tally->end_ps, time_ps);
	if (task_has_series(task))
		return continue_strand(worker, task, number, time_ps);
	if (!task_awaits(task, number))
		return 0;
	return tell_dependents(worker, task, number, milestones, gpu, time_ps);
}

int agenda_note_sent(struct worker *worker, const struct task *task, uint32_t op, uint64_t time_ps)
{
	if (likely(!task->awaits_sending))
		return 0;
	return tell_dependents(worker, task, op, HAS_BEEN_SENT, task->ops[op].from.gpu, time_ps);
}

int agenda_deliver(struct worker *worker, const struct packet *packet, uint64_t time_ps)
{
	const struct task *task = task_of(worker, packet->task);
	struct delivery *delivery = &task->deliveries[packet->op];

	delivery->bytes += packet_bytes(packet);
	delivery->last_ps = max_u64(delivery->last_ps, time_ps);
	if (delivery->bytes < op_of(worker, packet)->bytes)
		return 0;
	return agenda_end_op(worker, task, packet->op, HAS_ENDED, packet->destination,
			     delivery->last_ps);
}
