// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/engine.h"
#include "fabric/merge.h"
#include "util/heap.h"

static void port_rest(struct port *port)
{
	port->merged = 1;
	port->turns_left = 0;
}

bool port_init(struct port *port, const struct fabric *fabric, const struct link *link)
{
	const struct network_spec *network = link->network;

	*port = (struct port){
		.last_serving = NO_FLOW,
		.last_waiting = NO_FLOW,
		.merged = 1,
		.tags.free = (uint64_t)network->fabric->tags * link->spec.lanes,
	};
	if (!network->marks)
		return true;
	port->throttles = calloc(fabric->topology->gpus, sizeof(*port->throttles));
	for (uint32_t gpu = 0; port->throttles && gpu < fabric->topology->gpus; gpu++)
		port->throttles[gpu].last_held = NO_FLOW;
	return port->throttles;
}

void port_free(struct port *port)
{
	array_free(&port->tags.refunds);
	array_free(&port->sleepers);
	free(port->throttles);
}

/* NICs that spray start at different spines, and so stay apart while they keep in step. */
uint8_t port_choose_path(struct port *port, const struct link *link, const struct op *op)
{
	const struct settings *settings = link->network->settings;
	uint64_t connection = ((uint64_t)op->channel * POD_MAX_GPUS + op->from.gpu) * POD_MAX_GPUS +
			      op->to.gpu;
	uint32_t rails = settings->net.layout == NET_RAILS ? settings->domain_gpus : 1;
	uint32_t paths = link->network->paths;

	if (paths == 1)
		return 0;
	if (settings->net.routing == NET_ECMP)
		return splitmix64(settings->mmu.seed, connection) % paths;
	return (port->packets++ + link->spec.from / rails) % paths;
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

static uint64_t next_waking_ps(const struct port *port)
{
	return port->sleepers.count ? port->sleepers.items[0].wake_ps : NEVER;
}

/* When the next flow joins the turns. */
static uint64_t next_joining_ps(const struct flow *flows, const struct port *port)
{
	return min_u64(next_waiting_ps(flows, port), next_waking_ps(port));
}

static bool sleeper_before(const struct sleeper *a, const struct sleeper *b)
{
	return a->wake_ps < b->wake_ps;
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

/* One that has slept has sent less than the others, and so goes before them. */
static void wake_flow(struct flow *flows, struct port *port)
{
	uint32_t back = port->last_serving;

	join_turns(flows, port, port->sleepers.items[0].flow);
	if (back != NO_FLOW)
		port->last_serving = back;
	heap_drop_first(&port->sleepers, sleeper_before);
}

/* Takes the flow whose turn it is out of the turns, and returns it. */
static uint32_t leave_turns(struct flow *flows, struct port *port)
{
	port->requests_left = 0;
	if (!--port->nr_serving)
		port_rest(port);
	return ring_take_first(flows, &port->last_serving);
}

/* A packet has requests of one size, so the ragged ends of a flow go on their own. */
static void cut(uint64_t page_size, uint64_t address, uint32_t request, struct packet *packet)
{
	uint64_t into_request = address & (request - 1);
	uint64_t bytes = min_u64(packet_bytes(packet), page_size - (address & (page_size - 1)));

	if (into_request || bytes < request) {
		packet->requests = 1;
		packet->bytes = min_u64(bytes, request - into_request);
	} else {
		packet->requests = bytes >> __builtin_ctz(request);
		packet->bytes = request;
	}
}

/* Up to @most requests from the start of @flow, which are a packet at every member too. */
static void cut_packet(const struct worker *worker, const struct link *link,
		       const struct flow *flow, uint32_t most, struct packet *packet)
{
	const struct task *task = task_of(worker, flow->task);
	uint64_t page_size = task->page_sizes[link->network->number];
	uint64_t left = flow->end - flow->address;

	packet->requests = min_u64(most, max_u64(left >> __builtin_ctz(flow->request), 1));
	packet->bytes = min_u64(left, flow->request);
	cut(page_size, flow->address, flow->request, packet);
	if (likely(!(flow->flags & PACKET_MULTICAST)))
		return;
	for (uint32_t leg = 0; leg < op_of(worker, packet)->legs; leg++)
		cut(page_size,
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
		       const struct flow *flow, uint64_t time_ps)
{
	struct port *port = &worker->fabric->ports[link->number];

	/* A round is finished as it began, so that all its flows get the same. */
	if (!port->turns_left) {
		port->turns_left = port->nr_serving;
		port->merged = worker->may_merge ? merge_turns(worker, site, link, time_ps) : 1;
	}
	port->merged = merge_gang_turns(worker, link, flow) ?: port->merged;
	port->turns_left--;
	port->requests_left = port->merged * link->turn_requests;
}

/* When @flow may send again, which it could at @time_ps. */
static uint64_t due_ps(const struct link *link, struct port *port, struct flow *flow,
		       uint64_t time_ps)
{
	uint64_t bytes = min_u64(flow->end - flow->address,
				 (uint64_t)link->turn_requests * flow->request);

	if (flow->due_ps > time_ps || !port->throttles || flow->has_turn)
		return flow->due_ps;
	flow->has_turn = true;
	port->throttles[flow->destination].is_taken = true;
	return throttle_take_turn(&port->throttles[flow->destination], link->spec.rate,
				  flow->kind == PACKET_READ || flow->kind == PACKET_LOAD ? 0 :
											   bytes,
				  time_ps);
}

/* Only one flow has a turn from its throttle, since the rate may change before the next. */
static bool hold_back(struct flow *flows, struct port *port, const struct flow *flow,
		      uint64_t time_ps)
{
	struct throttle *throttle = &port->throttles[flow->destination];

	if (!throttle->is_taken || flow->has_turn || flow->due_ps > time_ps)
		return false;
	ring_append(flows, &throttle->last_held, leave_turns(flows, port));
	return true;
}

static void pass_turn_on(struct flow *flows, struct port *port, struct flow *flow)
{
	struct throttle *throttle = &port->throttles[flow->destination];

	flow->has_turn = false;
	throttle->is_taken = false;
	if (throttle->last_held != NO_FLOW)
		join_turns(flows, port, ring_take_first(flows, &throttle->last_held));
}

/* Gives the flow whose turn it is at *@time_ps, or NULL if that is past the window. */
static int find_turn(struct worker *worker, struct flow *flows, const struct link *link,
		     struct flow **turn, uint64_t *time_ps)
{
	struct port *port = &worker->fabric->ports[link->number];

	for (*turn = NULL;;) {
		struct sleeper sleeper;
		struct flow *flow;

		*time_ps = link->free_ps;
		if (port->last_serving == NO_FLOW)
			*time_ps = max_u64(*time_ps, next_joining_ps(flows, port));
		if (*time_ps >= worker->end_ps)
			return 0;
		if (unlikely(next_waking_ps(port) <= *time_ps) && !port->requests_left)
			wake_flow(flows, port);
		if (port->last_serving == NO_FLOW)
			admit_flows(worker, flows, port, next_waiting_ps(flows, port));
		flow = &flows[flows[port->last_serving].next];
		__builtin_prefetch(&flows[flow->next]);
		*time_ps = max_u64(*time_ps, flow->ready_ps);
		if (unlikely(port->throttles) && hold_back(flows, port, flow, *time_ps))
			continue;
		sleeper.wake_ps = due_ps(link, port, flow, *time_ps);
		if (likely(sleeper.wake_ps <= *time_ps)) {
			*turn = flow;
			return 0;
		}
		flow->ready_ps = sleeper.wake_ps;
		sleeper.flow = leave_turns(flows, port);
		if (!heap_push(&port->sleepers, sleeper, sleeper_before))
			return error_no_memory(&worker->error);
	}
}

/*
 * A packet leaves when its first byte is due. So that its flow still ends no sooner than
 * @rate allows, the very last request waits to go by itself.
 */
static void keep_to_rate(const struct link *link, const struct flow *flow, uint64_t rate,
			 struct packet *packet)
{
	uint64_t sent_ps = packet->time_ps +
			   link_busy_ps(link, packet->requests, link_request_ps(link, packet));

	if (packet->requests > 1 && flow->address + packet_bytes(packet) == flow->end &&
	    flow->due_ps + time_at_rate_ps(packet_bytes(packet) - packet->bytes, rate) > sent_ps)
		packet->requests--;
}

int port_offer(struct worker *worker, struct site *site, struct link *link)
{
	struct port *port = &worker->fabric->ports[link->number];
	uint64_t time_ps, tags_ps;
	struct packet *packet;
	const struct op *op;
	struct flow *flow;

	if (find_turn(worker, site->flows.slots.items, link, &flow, &time_ps))
		return -1;
	if (!flow) {
		site_wake(worker, site, 0, time_ps);
		return 0;
	}
	if (!port->requests_left)
		begin_turn(worker, site, link, flow, time_ps);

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
	cut_packet(worker, link, flow, port->requests_left, packet);
	tags_ps = allowance_wait(&port->tags, tags_of(link, packet), worker->end_ps);
	if (tags_ps > time_ps) {
		worker->now.met_contention = true;
		tally_of(worker, flow->task)->felt_translation = true;
	}
	if (tags_ps >= worker->end_ps) {
		link->queues[CHANNEL_REQUEST].packets.count--;
		site_wake(worker, site, 0, tags_ps);
		return 0;
	}
	packet->time_ps = max_u64(time_ps, tags_ps);

	op = op_of(worker, packet);
	packet->path = port_choose_path(port, link, op);
	link_frame(link, &task_of(worker, flow->task)->submission->graph->sender, op->protocol,
		   packet);
	if (unlikely(flow->due_ps)) {
		keep_to_rate(link, flow, op->rate, packet);
		flow->due_ps += time_at_rate_ps(packet_bytes(packet), op->rate);
	}
	if (unlikely(flow->has_turn))
		pass_turn_on(site->flows.slots.items, port, flow);
	port->tags.free -= tags_of(link, packet);
	port->requests_left -= packet->requests;
	/* On a lone lane, a packet that was cut short is a turn all the same. */
	if (link->spec.lanes == 1 && port->merged == 1)
		port->requests_left = 0;
	flow->address += packet_bytes(packet);
	tally_of(worker, flow->task)->open++;
	return 0;
}

int port_note_sent(struct worker *worker, struct site *site, const struct link *link,
		   uint64_t time_ps)
{
	struct port *port = &worker->fabric->ports[link->number];
	struct flow *flows = site->flows.slots.items, *flow;

	admit_flows(worker, flows, port, time_ps);
	flow = &flows[flows[port->last_serving].next];
	if (flow->address < flow->end) {
		if (!port->requests_left)
			port->last_serving = flow - flows;
		return 0;
	}
	tally_of(worker, flow->task)->open--;
	if (flow->follower != NO_FLOW)
		join_turns(flows, port, flow->follower);
	leave_turns(flows, port);
	flow->next = site->flows.first_unused;
	site->flows.first_unused = flow - flows;
	if (flow->kind == PACKET_PROBE)
		return 0;
	/* What waits for it starts in a later window. */
	return agenda_note_sent(
		worker, task_of(worker, flow->task), flow->op,
		max_u64(link->free_ps,
			time_ps + worker->fabric->lag_ps[worker->fabric->stations_stage]));
}

int port_release(struct worker *worker, const struct packet *packet, uint64_t time_ps)
{
	const struct link *link = &worker->fabric->links[packet->port];

	return mail_notify(worker, link->spec.site,
			   (struct notice){
				   /* They are taken before the on-chip fabric. */
				   .time_ps = time_ps + link->network->fabric->chip_latency_ps,
				   .subject = packet->port,
				   .count = link_requests_held(link, packet),
				   .join = packet->join,
				   .kind = NOTICE_TAGS,
			   });
}
