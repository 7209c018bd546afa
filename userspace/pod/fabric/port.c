// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/port.h"

#include "pod/fabric/credits.h"
#include "pod/fabric/flows.h"
#include "pod/fabric/group.h"
#include "pod/fabric/route.h"

static void drop_first_flow(struct gpu *gpu, struct port *port)
{
	uint32_t slot = ring_take_first(gpu->flows.items, &port->last_serving);

	gpu->flows.items[slot].next = gpu->first_free_flow;
	gpu->first_free_flow = slot;
	gpu->live_flows--;
	port->nr_serving--;
}

static uint64_t next_waiting_ps(const struct flow *flows, const struct port *port)
{
	return port->last_waiting == NO_FLOW ? NEVER :
					       flows[flows[port->last_waiting].next].ready_ps;
}

/* Those that have reached the port by @time_ps join the others, at the back. */
static void admit_flows(struct flow *flows, struct port *port, uint64_t time_ps)
{
	for (; next_waiting_ps(flows, port) <= time_ps; port->nr_serving++)
		ring_append(flows, &port->last_serving,
			    ring_take_first(flows, &port->last_waiting));
}

/* One port, during one window. */
struct sender {
	struct worker *worker;
	struct gpu *gpu;
	struct port *port;
	struct credits *credits; /* or NULL */
	uint64_t time_ps; /* nothing leaves before it */
	uint16_t source;
	uint8_t station;
};

static int advance_flow(struct sender *sender, uint32_t turn, const struct train *burst)
{
	const struct fabric *fabric = sender->worker->fabric;
	struct flow *flow = &sender->gpu->flows.items[turn];
	bool by_address = fabric->job.settings->fabric.route == ROUTE_ADDRESS;

	if (burst->flags & TRAIN_LEG ?
		    !multicast_send(sender->worker, burst) :
		    !array_append(&sender->worker->outboxes[flow->destination], *burst))
		return error_no_memory(&sender->worker->error);
	flow->address += train_burst_bytes(burst);
	if (by_address)
		flow->address = route_next_address(fabric, flow->destination, flow->address,
						   sender->station);

	if (flow->address >= flow->end) {
		drop_first_flow(sender->gpu, sender->port);
		return 0;
	}
	if (!by_address && !sender->credits && !(burst->flags & (TRAIN_LEG | TRAIN_SUM)))
		flow->full_bursts = count_full_bursts(fabric, flow);
	sender->port->last_serving = turn;
	return 0;
}

/* A contribution answers a load, and so takes none. */
static uint32_t burst_tags(const struct train *burst)
{
	return burst->flags & TRAIN_SUM ? 0 : burst->requests;
}

/* Moves the time on to when @burst has its tags and its credits, or past the window. */
static bool wait_to_send(struct sender *sender, const struct train *burst)
{
	struct worker *worker = sender->worker;
	uint64_t time_ps = sender->time_ps;

	if (!tags_wait(&sender->port->tags, &worker->releases, burst_tags(burst),
		       worker->window_end_ps, &time_ps))
		return false;
	worker->totals.waited_for_tags |= time_ps != sender->time_ps;
	if (time_ps == NEVER) {
		sender->time_ps = worker->releases.first_later_ps;
		return true;
	}
	sender->time_ps = time_ps;
	return !sender->credits || credits_take(worker, sender->credits, burst, &sender->time_ps);
}

/* Sends the next burst, or moves the time on to when it may leave, if that is past the window. */
static int send_burst(struct sender *sender)
{
	struct worker *worker = sender->worker;
	struct flow *flows = sender->gpu->flows.items;
	struct port *port = sender->port;
	struct train burst = { .bursts = 1, .source = sender->source, .station = sender->station };
	uint32_t turn;

	if (port->last_serving == NO_FLOW) {
		sender->time_ps = max_u64(sender->time_ps, next_waiting_ps(flows, port));
		if (sender->time_ps >= worker->window_end_ps)
			return 0;
		admit_flows(flows, port, next_waiting_ps(flows, port));
	}
	turn = flows[port->last_serving].next;
	burst.flags = flows[turn].train_flags;
	cut_burst(worker->fabric, &flows[turn], &burst);
	if (unlikely(burst.flags & TRAIN_LEG))
		multicast_cut(worker->fabric, &flows[turn], &burst);

	if (!wait_to_send(sender, &burst))
		return error_no_memory(&worker->error);
	if (sender->time_ps >= worker->window_end_ps)
		return 0;
	burst.time_ps = sender->time_ps;
	admit_flows(flows, port, burst.time_ps);

	burst.address = flows[turn].address;
	burst.transfer = flows[turn].transfer;
	port->tags.free -= burst_tags(&burst);
	sender->time_ps = burst.time_ps + burst.requests * train_request_ps(worker->fabric, &burst);
	port->free_at_ps = sender->time_ps;
	return advance_flow(sender, turn, &burst);
}

/* How many of the next bursts are full, and leave before a flow joins or the window ends. */
static uint32_t count_steady_bursts(const struct sender *sender, uint64_t burst_ps)
{
	const struct flow *flows = sender->gpu->flows.items;
	const struct port *port = sender->port;
	uint64_t until_ps = min_u64(sender->worker->window_end_ps, next_waiting_ps(flows, port));
	uint32_t turn = port->last_serving;
	uint64_t bursts;

	if (turn == NO_FLOW || port->tags.free < sender->worker->fabric->burst_requests ||
	    !flows[flows[turn].next].full_bursts || until_ps <= sender->time_ps)
		return 0;
	bursts = min_u64((until_ps - sender->time_ps - 1) / burst_ps + 1, TRAIN_MAX_BURSTS);
	for (uint32_t place = 0; place < port->nr_serving && place < bursts; place++) {
		turn = flows[turn].next;
		bursts = min_u64(bursts,
				 (uint64_t)flows[turn].full_bursts * port->nr_serving + place);
	}
	return bursts;
}

/* Does what send_burst() would for all those, as far as the tags go, a train for each flow. */
static int send_trains(struct sender *sender)
{
	const struct fabric *fabric = sender->worker->fabric;
	struct flow *flows = sender->gpu->flows.items;
	struct port *port = sender->port;
	uint64_t burst_ps = fabric->burst_requests * fabric->request_ps;
	uint64_t burst_bytes = fabric->burst_requests * fabric->request_bytes;
	uint32_t bursts = count_steady_bursts(sender, burst_ps), turn = port->last_serving;
	uint32_t rounds, extra;

	if (bursts)
		bursts = tags_take(&port->tags, fabric->burst_requests, bursts, sender->time_ps,
				   burst_ps);
	if (!bursts)
		return 0;
	rounds = bursts / port->nr_serving;
	extra = bursts % port->nr_serving;

	for (uint32_t place = 0; place < min_u64(port->nr_serving, bursts); place++) {
		uint32_t its_bursts = rounds + (place < extra);
		struct train *train;
		struct flow *flow;

		turn = flows[turn].next;
		flow = &flows[turn];
		train = array_push(&sender->worker->outboxes[flow->destination]);
		if (unlikely(!train))
			return error_no_memory(&sender->worker->error);
		__builtin_prefetch(train + 2, 1);
		*train = (struct train){
			.time_ps = sender->time_ps + place * burst_ps,
			.address = flow->address,
			.period_ps = its_bursts > 1 ? port->nr_serving * burst_ps : 0,
			.transfer = flow->transfer,
			.bursts = its_bursts,
			.requests = fabric->burst_requests,
			.bytes = fabric->request_bytes,
			.source = sender->source,
			.station = sender->station,
			.flags = flow->train_flags,
		};
		flow->address += its_bursts * burst_bytes;
		flow->full_bursts -= its_bursts;
		if (place + 1 == extra)
			port->last_serving = turn;
	}
	sender->time_ps += bursts * burst_ps;
	port->free_at_ps = sender->time_ps;
	return 0;
}

static int send_window(struct sender *sender)
{
	struct worker *worker = sender->worker;

	sender->time_ps = max_u64(sender->port->free_at_ps, worker->window_ps);
	tags_begin_window(&sender->port->tags, &worker->releases, sender->time_ps);
	if (sender->credits)
		tags_begin_window(&sender->credits->pool, &worker->credit_releases,
				  sender->time_ps);
	while (sender->time_ps < worker->window_end_ps) {
		if (send_trains(sender))
			return -1;
		if (sender->time_ps < worker->window_end_ps && send_burst(sender))
			return -1;
	}
	tags_end_window(&sender->port->tags, &worker->releases);
	if (sender->credits)
		tags_end_window(&sender->credits->pool, &worker->credit_releases);
	wake_at(worker, sender->time_ps);
	return 0;
}

static int collect_replies(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	struct port *ports = &fabric->ports[link_index(fabric, gpu, 0)];

	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		struct reply_array *replies = &fabric->workers[i].replies[gpu];

		array_for_each(reply, replies)
			if (!array_append(&ports[reply->station].tags.replies, *reply))
				return error_no_memory(&worker->error);
		replies->count = 0;
	}
	return 0;
}

int ports_send(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	struct sender sender = { .worker = worker, .gpu = &fabric->gpus[gpu], .source = gpu };

	if (collect_replies(worker, gpu) || (fabric->credits && credits_collect(worker, gpu)) ||
	    (fabric->groups && multicast_collect(worker, gpu)))
		return -1;
	for (uint32_t i = 0; i < fabric->nr_stations && sender.gpu->live_flows; i++) {
		sender.station = i;
		sender.port = &fabric->ports[link_index(fabric, gpu, i)];
		if (sender.port->last_serving == NO_FLOW && sender.port->last_waiting == NO_FLOW)
			continue;
		if (fabric->credits)
			sender.credits = &link_credits(fabric, gpu, i)->hops[HOP_TO_SWITCH];
		if (send_window(&sender))
			return -1;
	}
	return 0;
}
