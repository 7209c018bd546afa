// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/engine.h"
#include "fabric/merge.h"

static void port_rest(struct port *port)
{
	port->merged = 1;
	port->turns_left = 0;
}

void port_init(struct port *port, const struct fabric *fabric, const struct link *link)
{
	*port = (struct port){
		.last_serving = NO_FLOW,
		.last_waiting = NO_FLOW,
		.merged = 1,
		.tags.free = (uint64_t)fabric->settings->tags * link->spec.lanes,
	};
}

static void ring_append(struct flow *flows, uint32_t *last, uint32_t flow)
{
	if (*last == NO_FLOW) {
		flows[flow].next = flow;
	} else {
		flows[flow].next = flows[*last].next;
		flows[*last].next = flow;
	}
	*last = flow;
}

static uint32_t ring_take_first(struct flow *flows, uint32_t *last)
{
	uint32_t first = flows[*last].next;

	flows[*last].next = flows[first].next;
	if (first == *last)
		*last = NO_FLOW;
	return first;
}

int port_add_flow(struct worker *worker, struct site *site, struct port *port, struct flow flow)
{
	struct flows *flows = &site->flows;
	uint32_t slot = flows->first_unused;

	if (slot != NO_FLOW)
		flows->first_unused = flows->slots.items[slot].next;
	else if (array_push(&flows->slots))
		slot = flows->slots.count - 1;
	else
		return error_no_memory(&worker->error);

	tally_of(worker, flow.task)->open++;
	flow.follower = NO_FLOW;
	flows->slots.items[slot] = flow;
	ring_append(flows->slots.items, &port->last_waiting, slot);
	return 0;
}

static uint64_t next_waiting_ps(const struct flow *flows, const struct port *port)
{
	return port->last_waiting == NO_FLOW ? NEVER :
					       flows[flows[port->last_waiting].next].ready_ps;
}

/* The flow that @flow must leave after, or NULL. */
static struct flow *find_leader(struct flow *flows, const struct port *port,
				const struct flow *flow)
{
	uint32_t slot = port->last_serving;

	for (uint32_t i = 0; i < port->nr_serving; i++, slot = flows[slot].next) {
		if (!flows[slot].in_order || flows[slot].task != flow->task ||
		    flows[slot].destination != flow->destination)
			continue;
		while (flows[slot].follower != NO_FLOW)
			slot = flows[slot].follower;
		return &flows[slot];
	}
	return NULL;
}

static void join_turns(struct flow *flows, struct port *port, uint32_t slot)
{
	ring_append(flows, &port->last_serving, slot);
	port->nr_serving++;
}

/* Those that have reached the port by @time_ps join the others, at the back. */
static void admit_flows(struct worker *worker, struct flow *flows, struct port *port,
			uint64_t time_ps)
{
	while (next_waiting_ps(flows, port) <= time_ps) {
		uint32_t slot = ring_take_first(flows, &port->last_waiting);
		struct flow *leader = flows[slot].in_order ?
					      find_leader(flows, port, &flows[slot]) :
					      NULL;

		if (leader)
			leader->follower = slot;
		else
			join_turns(flows, port, slot);
		if (port->merged == 1)
			continue;
		worker->now.met_contention = true;
		port->turns_left = 0;
	}
}

/* A packet has requests of one size, so the ragged ends of a flow go on their own. */
static void cut(const struct fabric *fabric, uint64_t address, uint32_t request,
		struct packet *packet)
{
	uint64_t into_request = address & (request - 1);
	uint64_t bytes = min_u64(packet_bytes(packet),
				 fabric->page_size - (address & (fabric->page_size - 1)));

	if (into_request || bytes < request) {
		packet->requests = 1;
		packet->bytes = min_u64(bytes, request - into_request);
	} else {
		packet->requests = bytes >> __builtin_ctz(request);
		packet->bytes = request;
	}
}

/* Up to @most requests from the start of @flow, which are a packet at every member too. */
static void cut_packet(const struct worker *worker, const struct flow *flow, uint32_t most,
		       struct packet *packet)
{
	const struct task *task = task_of(worker, flow->task);
	uint64_t left = flow->end - flow->address;

	packet->requests = min_u64(most, max_u64(left >> __builtin_ctz(flow->request), 1));
	packet->bytes = min_u64(left, flow->request);
	cut(worker->fabric, flow->address, flow->request, packet);
	if (likely(!(flow->flags & PACKET_MULTICAST)))
		return;
	for (uint32_t leg = 0; leg < op_of(worker, packet)->legs; leg++)
		cut(worker->fabric,
		    task_address(task, flow->op + leg) + flow->address -
			    task_address(task, flow->op),
		    flow->request, packet);
}

/* A term of a sum answers a load, and so takes none. */
static uint32_t tags_of(const struct link *link, const struct packet *packet)
{
	return packet->kind == PACKET_TERM ? 0 : link_requests_held(link, packet);
}

static void begin_turn(struct worker *worker, struct site *site, struct link *link,
		       struct port *port, uint64_t time_ps)
{
	/* A round is finished as it began, so that all its flows get the same. */
	if (!port->turns_left) {
		port->turns_left = port->nr_serving;
		port->merged = worker->may_merge ? merge_turns(worker, site, link, time_ps) : 1;
	}
	port->turns_left--;
	port->requests_left = port->merged * link->turn_requests;
}

int port_offer(struct worker *worker, struct site *site, struct link *link)
{
	const struct fabric *fabric = worker->fabric;
	struct port *port = &fabric->ports[link->number];
	struct flow *flows = site->flows.slots.items, *flow;
	uint64_t time_ps = link->free_ps, tags_ps;
	struct packet *packet;

	if (port->last_serving == NO_FLOW)
		time_ps = max_u64(time_ps, next_waiting_ps(flows, port));
	if (time_ps >= worker->end_ps) {
		site_wake(site, 0, time_ps);
		return 0;
	}
	if (port->last_serving == NO_FLOW)
		admit_flows(worker, flows, port, next_waiting_ps(flows, port));
	flow = &flows[flows[port->last_serving].next];
	__builtin_prefetch(&flows[flow->next]);
	time_ps = max_u64(time_ps, flow->ready_ps);
	if (!port->requests_left)
		begin_turn(worker, site, link, port, time_ps);

	packet = link_push(link, CHANNEL_REQUEST);
	if (!packet)
		return error_no_memory(&worker->error);
	*packet = (struct packet){
		.address = flow->address,
		.op = flow->op,
		.port = link->number,
		.inlet = NO_LINK,
		.join = NO_JOIN,
		.source = site->gpu,
		.destination = flow->destination,
		.task = flow->task,
		.request_bits = __builtin_ctz(flow->request),
		.kind = flow->kind,
		.flags = flow->flags | (port->merged > 1 ? PACKET_MERGED : 0),
	};
	cut_packet(worker, flow, port->requests_left, packet);
	tags_ps = allowance_wait(&port->tags, tags_of(link, packet), worker->end_ps);
	if (tags_ps > time_ps) {
		worker->now.met_contention = true;
		tally_of(worker, flow->task)->felt_translation = true;
	}
	if (tags_ps >= worker->end_ps) {
		link->queues[CHANNEL_REQUEST].packets.count--;
		site_wake(site, 0, tags_ps);
		return 0;
	}
	packet->time_ps = max_u64(time_ps, tags_ps);

	port->tags.free -= tags_of(link, packet);
	port->requests_left -= packet->requests;
	/* On a lone lane, a packet that was cut short is a turn all the same. */
	if (link->spec.lanes == 1 && port->merged == 1)
		port->requests_left = 0;
	flow->address += packet_bytes(packet);
	tally_of(worker, flow->task)->open++;
	return 0;
}

void port_note_sent(struct worker *worker, struct site *site, struct port *port, uint64_t time_ps)
{
	struct flow *flows = site->flows.slots.items;
	uint32_t turn;

	admit_flows(worker, flows, port, time_ps);
	turn = flows[port->last_serving].next;
	if (flows[turn].address < flows[turn].end) {
		if (!port->requests_left)
			port->last_serving = turn;
		return;
	}
	tally_of(worker, flows[turn].task)->open--;
	ring_take_first(flows, &port->last_serving);
	if (flows[turn].follower != NO_FLOW)
		join_turns(flows, port, flows[turn].follower);
	flows[turn].next = site->flows.first_unused;
	site->flows.first_unused = turn;
	if (!--port->nr_serving)
		port_rest(port);
	port->requests_left = 0;
}

int port_release(struct worker *worker, const struct packet *packet, uint64_t time_ps)
{
	const struct fabric *fabric = worker->fabric;
	const struct link *link = &fabric->links[packet->port];

	return mail_notify(worker, link->spec.site,
			   (struct notice){
				   /* They are taken before the on-chip fabric. */
				   .time_ps = time_ps + fabric->settings->chip_latency_ps,
				   .subject = packet->port,
				   .count = link_requests_held(link, packet),
				   .join = packet->join,
				   .kind = NOTICE_TAGS,
			   });
}
