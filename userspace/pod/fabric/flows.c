// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Puts what is ready to be sent before the ports. */
#include "pod/fabric/flows.h"

#include "pod/fabric/route.h"

static int add_flow(struct worker *worker, uint32_t source, uint32_t station, struct flow flow)
{
	struct fabric *fabric = worker->fabric;
	struct port *port = &fabric->ports[link_index(fabric, source, station)];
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

int flows_add_routed(struct worker *worker, const struct op *op, struct flow flow)
{
	const struct fabric *fabric = worker->fabric;
	uint64_t first = flow.address;

	if (fabric->job.settings->fabric.route == ROUTE_PAIR)
		return add_flow(worker, op->from.gpu, route_by_pair(fabric, op), flow);

	for (uint32_t station = 0; station < fabric->nr_stations; station++) {
		flow.address = route_next_address(fabric, flow.destination, first, station);
		if (flow.address < flow.end && add_flow(worker, op->from.gpu, station, flow))
			return -1;
	}
	return 0;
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

int flows_add_transfer(struct worker *worker, uint32_t transfer, uint64_t ready_ps)
{
	const struct fabric *fabric = worker->fabric;
	const struct op *op = fabric_op(fabric, transfer);
	struct target target = placement_target(fabric->job.placement, transfer);
	struct flow flow = {
		.address = target.address,
		.end = target.address + op->bytes,
		.ready_ps = ready_ps,
		.transfer = transfer,
		.destination = op->to.gpu,
		.train_flags = flow_flags(fabric, transfer, target.translated),
	};

	count_requests(fabric, &flow, &worker->totals.trips[target.translated]);
	return flows_add_routed(worker, op, flow);
}

int flows_add_probe(struct worker *worker, const struct page_use *use, uint64_t ready_ps)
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
