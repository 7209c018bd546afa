// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The sending end of a link: serves its transfers in turn, a burst at a time. */
#include "pod/fabric/credits.h"
#include "pod/fabric/route.h"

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

static int add_flow(struct worker *worker, uint32_t source, uint32_t station, struct flow flow)
{
	struct fabric *fabric = worker->fabric;
	struct port *port = &fabric->ports[source * fabric->nr_stations + station];
	struct gpu *gpu = &fabric->gpus[source];
	uint32_t slot = gpu->first_free_flow;

	if (slot != NO_FLOW)
		gpu->first_free_flow = gpu->flows.items[slot].next;
	else if (array_append(&gpu->flows, flow))
		slot = gpu->flows.count - 1;
	else
		return error_no_memory(&worker->error);

	gpu->live_flows++;
	gpu->flows.items[slot] = flow;
	ring_append(gpu->flows.items, &port->last_waiting, slot);
	return 0;
}

static void drop_first_flow(struct gpu *gpu, struct port *port)
{
	uint32_t slot = ring_take_first(gpu->flows.items, &port->last_serving);

	gpu->flows.items[slot].next = gpu->first_free_flow;
	gpu->first_free_flow = slot;
	gpu->live_flows--;
	port->nr_serving--;
}

/* Requests end at multiples of their full size, whatever the bursts and the ports are. */
static void count_requests(const struct fabric *fabric, const struct flow *flow,
			   struct trip_sums *sums)
{
	uint64_t bytes = flow->end - flow->address, size = fabric->request_bytes;
	uint64_t head = min_u64(bytes, -flow->address & (size - 1));
	uint64_t whole = (bytes - head) / size, tail = (bytes - head) % size;

	sums->requests += whole + !!head + !!tail;
	sums->serialisation_ps += (__uint128_t)whole * fabric->request_ps +
				  (head ? request_ps(fabric, head) : 0) +
				  (tail ? request_ps(fabric, tail) : 0);
}

int ports_add_transfer(struct worker *worker, uint32_t transfer, uint64_t ready_ps)
{
	const struct fabric *fabric = worker->fabric;
	const struct op *op = &fabric->job.schedule->ops.items[transfer];
	struct target target = placement_target(fabric->job.placement, transfer);
	struct flow flow = {
		.address = target.address,
		.end = target.address + op->bytes,
		.ready_ps = ready_ps,
		.transfer = transfer,
		.destination = op->to.gpu,
		.train_flags = (target.translated ? TRAIN_TRANSLATED : 0) |
			       (op_is_awaited(&fabric->graph, transfer) ? TRAIN_AWAITED : 0),
	};

	count_requests(fabric, &flow, &worker->totals.trips[target.translated]);
	if (fabric->job.settings->fabric.route == ROUTE_PAIR)
		return add_flow(worker, op->from.gpu, route_by_pair(fabric, op), flow);

	for (uint32_t station = 0; station < fabric->nr_stations; station++) {
		flow.address = route_next_address(fabric, flow.destination, target.address,
						  station);
		if (flow.address < flow.end && add_flow(worker, op->from.gpu, station, flow))
			return -1;
	}
	return 0;
}

int ports_add_probe(struct worker *worker, const struct page_use *use, uint64_t ready_ps)
{
	struct flow flow = {
		.address = use->npa,
		.end = use->npa + PROBE_BYTES,
		.ready_ps = ready_ps,
		.transfer = use->transfer,
		.destination = use->destination,
		.train_flags = TRAIN_PROBE,
	};

	return add_flow(worker, use->source, use->station, flow);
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

static uint64_t bytes_left_in_page(const struct fabric *fabric, const struct flow *flow)
{
	uint64_t page_end = (flow->address | (fabric->job.settings->mmu.page_size - 1)) + 1;

	return min_u64(flow->end, page_end) - flow->address;
}

/* A burst has requests of one size, so the ragged ends of a transfer go on their own. */
static void cut_burst(const struct fabric *fabric, const struct flow *flow, struct train *burst)
{
	const struct fabric_settings *settings = &fabric->job.settings->fabric;
	uint64_t into_request = flow->address & (fabric->request_bytes - 1);
	uint64_t left = bytes_left_in_page(fabric, flow);

	if (settings->route == ROUTE_ADDRESS)
		left = min_u64(left, settings->burst - flow->address % settings->burst);
	if (into_request || left < fabric->request_bytes) {
		burst->requests = 1;
		burst->bytes = min_u64(left, fabric->request_bytes - into_request);
	} else {
		burst->requests = min_u64(left / fabric->request_bytes, fabric->burst_requests);
		burst->bytes = fabric->request_bytes;
	}
}

/* How many bursts from here on cut_burst() would leave full, not counting the flow's last. */
static uint32_t count_full_bursts(const struct fabric *fabric, const struct flow *flow)
{
	uint64_t size = fabric->burst_requests * fabric->request_bytes;
	bool tiles_pages = !((fabric->job.settings->mmu.page_size | flow->address) & (size - 1)) &&
			   !(size & (size - 1));
	uint64_t left = tiles_pages ? flow->end - flow->address : bytes_left_in_page(fabric, flow);

	if (flow->address & (fabric->request_bytes - 1))
		return 0;
	return min_u64((left - 1) / size, UINT32_MAX);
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

	if (!array_append(&sender->worker->outboxes[flow->destination], *burst))
		return error_no_memory(&sender->worker->error);
	flow->address += (uint64_t)burst->requests * burst->bytes;
	if (by_address)
		flow->address = route_next_address(fabric, flow->destination, flow->address,
						   sender->station);

	if (flow->address >= flow->end) {
		drop_first_flow(sender->gpu, sender->port);
		return 0;
	}
	flow->full_bursts = by_address || sender->credits ? 0 : count_full_bursts(fabric, flow);
	sender->port->last_serving = turn;
	return 0;
}

/* Moves the time on to when @burst has its tags and its credits, or past the window. */
static bool wait_to_send(struct sender *sender, const struct train *burst)
{
	struct worker *worker = sender->worker;
	uint64_t time_ps = sender->time_ps;

	if (!tags_wait(&sender->port->tags, &worker->releases, burst->requests,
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
	cut_burst(worker->fabric, &flows[turn], &burst);

	if (!wait_to_send(sender, &burst))
		return error_no_memory(&worker->error);
	if (sender->time_ps >= worker->window_end_ps)
		return 0;
	burst.time_ps = sender->time_ps;
	admit_flows(flows, port, burst.time_ps);

	burst.address = flows[turn].address;
	burst.transfer = flows[turn].transfer;
	burst.flags = flows[turn].train_flags;
	tags_take(&port->tags, burst.requests, 1, burst.time_ps, 0);
	sender->time_ps = burst.time_ps + burst.requests * request_ps(worker->fabric, burst.bytes);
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
	struct port *ports = &fabric->ports[(size_t)gpu * fabric->nr_stations];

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

	if (collect_replies(worker, gpu) || (fabric->credits && credits_collect(worker, gpu)))
		return -1;
	for (uint32_t i = 0; i < fabric->nr_stations && sender.gpu->live_flows; i++) {
		sender.station = i;
		sender.port = &fabric->ports[gpu * fabric->nr_stations + i];
		if (sender.port->last_serving == NO_FLOW && sender.port->last_waiting == NO_FLOW)
			continue;
		if (fabric->credits)
			sender.credits = &link_credits(fabric, gpu, i)->hops[HOP_TO_SWITCH];
		if (send_window(&sender))
			return -1;
	}
	return 0;
}
