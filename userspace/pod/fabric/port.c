// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The sending end of a link: serves its transfers in turn, a burst at a time. */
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
		.burst_flags = (target.translated ? BURST_TRANSLATED : 0) |
			       (op_is_awaited(&fabric->graph, transfer) ? BURST_AWAITED : 0),
	};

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

static uint64_t next_waiting_ps(const struct flow *flows, const struct port *port)
{
	return port->last_waiting == NO_FLOW ? NEVER :
					       flows[flows[port->last_waiting].next].ready_ps;
}

/* Those that have reached the port by @time_ps join the others, at the back. */
static void admit_flows(struct flow *flows, struct port *port, uint64_t time_ps)
{
	while (next_waiting_ps(flows, port) <= time_ps)
		ring_append(flows, &port->last_serving,
			    ring_take_first(flows, &port->last_waiting));
}

/* What the loop below needs of the settings, where the compiler knows that it stays. */
struct cutter {
	uint64_t page_mask;
	uint64_t block_bytes; /* 0 unless the route is by address */
	uint32_t request_bytes;
	uint32_t burst_requests;
};

/* A burst has requests of one size, so the ragged ends of a transfer go on their own. */
static void cut_burst(const struct cutter *cutter, const struct flow *flow, uint32_t *count,
		      uint32_t *bytes)
{
	uint64_t left = min_u64(flow->end, (flow->address | cutter->page_mask) + 1) - flow->address;
	uint32_t into_request = flow->address & (cutter->request_bytes - 1);

	if (unlikely(cutter->block_bytes))
		left = min_u64(left, cutter->block_bytes - flow->address % cutter->block_bytes);
	if (unlikely(into_request || left < cutter->request_bytes)) {
		*count = 1;
		*bytes = min_u64(left, cutter->request_bytes - into_request);
	} else {
		*count = min_u64(left >> __builtin_ctz(cutter->request_bytes),
				 cutter->burst_requests);
		*bytes = cutter->request_bytes;
	}
}

static int send_window(struct worker *worker, struct cutter cutter, uint32_t source,
		       uint32_t station)
{
	const struct fabric *fabric = worker->fabric;
	struct port *port = &fabric->ports[source * fabric->nr_stations + station];
	struct gpu *gpu = &fabric->gpus[source];
	struct flow *flows = gpu->flows.items;
	uint64_t time_ps = max_u64(port->free_at_ps, worker->window_ps);
	uint64_t end_ps = worker->window_end_ps;

	tags_begin_window(&port->tags, &worker->releases, time_ps);
	for (;;) {
		uint32_t turn, count, bytes;
		struct burst *burst;
		struct flow *flow;

		if (unlikely(port->last_serving == NO_FLOW)) {
			time_ps = max_u64(time_ps, next_waiting_ps(flows, port));
			if (time_ps < end_ps)
				admit_flows(flows, port, next_waiting_ps(flows, port));
		}
		if (time_ps >= end_ps)
			break;
		turn = flows[port->last_serving].next;
		flow = &flows[turn];
		cut_burst(&cutter, flow, &count, &bytes);

		if (!tags_wait(&port->tags, &worker->releases, count, end_ps, &time_ps))
			return error_no_memory(&worker->error);
		if (unlikely(time_ps == NEVER)) {
			time_ps = worker->releases.first_later_ps;
			break;
		}
		admit_flows(flows, port, time_ps);

		burst = array_push(&worker->outboxes[flow->destination]);
		if (unlikely(!burst))
			return error_no_memory(&worker->error);
		*burst = (struct burst){
			.time_ps = time_ps,
			.address = flow->address,
			.transfer = flow->transfer,
			.serial = tags_take(&port->tags, count),
			.count = count,
			.bytes = bytes,
			.source = source,
			.station = station,
			.flags = flow->burst_flags,
		};
		time_ps += count * request_ps(fabric, bytes);
		port->free_at_ps = time_ps;

		flow->address += (uint64_t)count * bytes;
		if (unlikely(cutter.block_bytes))
			flow->address = route_next_address(fabric, flow->destination, flow->address,
							   station);
		if (likely(flow->address < flow->end))
			port->last_serving = turn;
		else
			drop_first_flow(gpu, port);
	}
	tags_end_window(&port->tags, &worker->releases);
	wake_at(worker, time_ps);
	return 0;
}

int ports_send(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	const struct settings *settings = fabric->job.settings;
	const struct port *ports = &fabric->ports[(size_t)gpu * fabric->nr_stations];
	struct cutter cutter = {
		.page_mask = settings->mmu.page_size - 1,
		.block_bytes = settings->fabric.route == ROUTE_ADDRESS ? settings->fabric.burst : 0,
		.request_bytes = fabric->request_bytes,
		.burst_requests = fabric->burst_requests,
	};

	for (uint32_t station = 0; station < fabric->nr_stations && fabric->gpus[gpu].live_flows;
	     station++) {
		if (ports[station].last_serving == NO_FLOW &&
		    ports[station].last_waiting == NO_FLOW)
			continue;
		if (send_window(worker, cutter, gpu, station))
			return -1;
	}
	return 0;
}
