// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/engine.h"

static struct link *next_link(const struct fabric *fabric, const struct packet *packet)
{
	uint32_t node = fabric->links[packet->inlet].spec.to;

	return &fabric->links[topology_route(fabric->topology, node, packet->destination,
					     packet->path)];
}

static int pass_on(struct worker *worker, const struct link *inlet, struct packet *packet,
		   uint64_t busy_ps)
{
	const struct fabric *fabric = worker->fabric;
	const struct link *link = next_link(fabric, packet);

	/* It is cut through, but a faster link cannot send its end before that is here. */
	if (unlikely(link->spec.rate * link->spec.lanes > inlet->spec.rate * inlet->spec.lanes)) {
		uint64_t each_ps = link_request_ps(link, packet);

		packet->time_ps += busy_ps -
				   min_u64(busy_ps, link_busy_ps(link, packet->requests, each_ps));
	}
	return mail_send(worker, &link->spec, packet);
}

static int open_join(struct worker *worker, const struct link *inlet, struct packet *packet,
		     uint32_t copies)
{
	struct joins *joins = &worker->fabric->sites[packet->source].joins;

	if (!joins->unused.count) {
		/* With room for all, a join can be closed without a failure. */
		if (!array_append(&joins->slots, (struct join){}) ||
		    !array_reserve(&joins->unused, joins->slots.count))
			return error_no_memory(&worker->error);
		joins->unused.items[joins->unused.count++] = joins->slots.count - 1;
	}
	packet->join = joins->unused.items[--joins->unused.count];
	joins->slots.items[packet->join] = (struct join){
		.copies_left[NOTICE_TAGS] = copies,
		.copies_left[NOTICE_CREDITS] = inlet->spec.credits == UNLIMITED ? 0 : copies,
	};
	return 0;
}

bool joins_settle(struct joins *joins, struct notice *notice)
{
	struct join *join = &joins->slots.items[notice->join];

	notice->time_ps = max_u64(notice->time_ps, join->last_ps[notice->kind]);
	join->last_ps[notice->kind] = notice->time_ps;
	if (--join->copies_left[notice->kind])
		return false;
	if (!join->copies_left[NOTICE_TAGS] && !join->copies_left[NOTICE_CREDITS])
		joins->unused.items[joins->unused.count++] = notice->join;
	return true;
}

static int multicast(struct worker *worker, const struct link *inlet, struct packet *packet,
		     uint64_t busy_ps)
{
	const struct task *task = task_of(worker, packet->task);
	const struct op *legs = op_of(worker, packet);
	uint64_t offset = packet->address - task_address(task, packet->op);

	if (open_join(worker, inlet, packet, legs->legs))
		return -1;
	tally_of(worker, packet->task)->open += legs->legs - 1;
	for (uint32_t leg = 0; leg < legs->legs; leg++) {
		struct packet copy = *packet;

		copy.op += leg;
		copy.address = task_address(task, copy.op) + offset;
		copy.destination = legs[leg].to.gpu;
		copy.flags = task_packet_flags(task, copy.op) | (packet->flags & PACKET_MERGED);
		if (pass_on(worker, inlet, &copy, busy_ps))
			return -1;
	}
	return 0;
}

int switch_forward(struct worker *worker, const struct link *inlet, struct packet *packet,
		   uint64_t busy_ps)
{
	packet->time_ps += worker->fabric->topology->node_latencies_ps.items[inlet->spec.to];
	if (unlikely(packet->flags & PACKET_MULTICAST))
		return multicast(worker, inlet, packet, busy_ps);
	return pass_on(worker, inlet, packet, busy_ps);
}

/*
 * The last switch takes each term in at once: one that kept its credits until the sum left
 * could starve another that the sum needs. All terms are cut alike, and the last goes on as the sum.
 */
static int add_term(struct worker *worker, struct link *link, struct packet *packet)
{
	const struct task *task = task_of(worker, packet->task);
	uint64_t each_ps = link_request_ps(link, packet);
	uint64_t request = (packet->address >> packet->request_bits) -
			   (task_address(task, packet->op) >> packet->request_bits);

	if (link_release(worker, packet, packet->time_ps + each_ps))
		return -1;
	packet->inlet = NO_LINK;
	if (++task_sum(task, packet->op)->terms_seen[request] == op_of(worker, packet)->legs)
		return link_enqueue(worker, link, packet);
	tally_of(worker, packet->task)->open--;
	return 0;
}

int switch_admit(struct worker *worker, struct packet *packet)
{
	struct link *link = next_link(worker->fabric, packet);

	if (unlikely(packet->kind == PACKET_TERM) && link->spec.to == packet->destination)
		return add_term(worker, link, packet);
	return link_enqueue(worker, link, packet);
}
