// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The source's side: routes, turns and tags. */
#include <string.h>

#include "fabric/model_state.h"

#define MOST_REQUESTS_IN_A_BURST 32768

static uint64_t up_to_multiple(uint64_t address, uint64_t unit)
{
	return unit - address % unit;
}

static uint64_t end_address(const struct pod_model *model, uint32_t number)
{
	return first_target(model, number).address + op_of(model, number)->bytes;
}

static uint64_t request_size(const struct pod_model *model, uint32_t number)
{
	const struct op *op = op_of(model, number);

	return op->kind == OP_ATOMIC ? min_u64(op->bytes, 8) : model->fabric->request;
}

/* Over how many stations a transfer is spread. */
static uint64_t stripe_width(const struct pod_model *model)
{
	return model->fabric->route == ROUTE_ADDRESS ? model->settings->mmu.stations : 1;
}

static uint32_t station_of(const struct pod_model *model, uint32_t number, uint64_t address)
{
	uint64_t stations = model->settings->mmu.stations, page = model->settings->mmu.page_size;
	const struct op *op = op_of(model, number);
	uint64_t towards = op->legs ? starter_of(op) : op->to.gpu, first = towards;

	if (model->fabric->route == ROUTE_PAIR)
		return (towards + (op->legs ? 0 : op->from.gpu) + op->channel) % stations;
	if (first_target(model, number).translated)
		first += (address / page * GOLDEN_RATIO >> 32) * stations >> 32;
	return (first + address % page / request_size(model, number)) % stations;
}

/* The first byte of an operation from @address on that takes @station. Its end if there is none. */
uint64_t next_on_station(const struct pod_model *model, uint32_t number, uint32_t station,
			 uint64_t address)
{
	uint64_t end = end_address(model, number), size = request_size(model, number);

	while (address < end && station_of(model, number, address) != station)
		address = stripe_width(model) > 1 ? address + up_to_multiple(address, size) : end;
	return min_u64(address, end);
}

static bool keep_order(const struct pod_model *model, struct share a, struct share b)
{
	const struct op *first = op_of(model, a.op), *second = op_of(model, b.op);

	return first->in_order && second->in_order && first->to.gpu == second->to.gpu;
}

void join_port(struct pod_model *model, uint32_t station, struct share share)
{
	size_t number = port_number(model, op_of(model, share.op)->from.gpu, station);
	struct model_port *port = &model->ports[number];

	hardships[HARD_JOIN_OF_BUSY_PORT] += port->links[HOP_TO_SWITCH].free_at > model->events.now;
	array_for_each(other, &port->turns) {
		if (!keep_order(model, *other, share))
			continue;
		list_add(&port->behind, share);
		return;
	}
	list_add(&port->turns, share);
	if (port->turns.count == 1)
		happen(model, 0, EVENT_PORT_LOOKS, 0, number);
}

void transfer_is_ready(struct pod_model *model, size_t number)
{
	for (uint32_t station = 0; station < model->settings->mmu.stations; station++) {
		struct share share = { .op = number };

		share.address = next_on_station(model, number, station,
						first_target(model, number).address);
		if (share.address < end_address(model, number))
			join_port(model, station, share);
	}
}

static uint64_t requests_in_a_turn(const struct pod_model *model)
{
	const struct fabric_settings *fabric = model->fabric;
	uint64_t fit = fabric->credits / ((fabric->request + 63) / 64);
	uint64_t most = min_u64(fabric->burst / fabric->request, fabric->tags);

	most = min_u64(most, MOST_REQUESTS_IN_A_BURST);
	if (stripe_width(model) == 1)
		most = min_u64(most, model->settings->mmu.page_size / fabric->request);
	while (fabric->credits != UNLIMITED && 100 * (fit / most * most) < 98 * fit)
		most /= 2;
	return most;
}

static uint64_t stride_of(const struct pod_model *model, const struct model_burst *burst)
{
	return request_size(model, burst->op) * stripe_width(model);
}

/* From its first byte to its last, with what other stations carry in between. */
uint64_t burst_span(const struct pod_model *model, const struct model_burst *burst)
{
	return (burst->count - 1) * stride_of(model, burst) + burst->bytes;
}

static void fit_into(const struct pod_model *model, struct model_burst *burst, uint64_t room)
{
	burst->bytes = min_u64(burst->bytes, room);
	if (burst->bytes < request_size(model, burst->op))
		burst->count = 1;
	burst->count = min_u64(burst->count, (room - burst->bytes) / stride_of(model, burst) + 1);
}

/* Shortens @burst as much as it must be if it starts at @address. */
void cut_at(const struct pod_model *model, struct model_burst *burst, uint64_t address)
{
	burst->bytes = min_u64(burst->bytes,
			       up_to_multiple(address, request_size(model, burst->op)));
	fit_into(model, burst, up_to_multiple(address, model->settings->mmu.page_size));
}

static struct model_burst next_burst(const struct pod_model *model, size_t port)
{
	struct share share = model->ports[port].turns.items[0];
	struct model_burst burst = {
		.op = share.op,
		.station = port % model->settings->mmu.stations,
		.address = share.address,
		.count = requests_in_a_turn(model) - share.sent_in_turn,
		.bytes = request_size(model, share.op),
		.original = model->bursts.count,
	};

	fit_into(model, &burst, end_address(model, share.op) - share.address);
	cut_at(model, &burst, share.address);
	cut_for_legs(model, &burst);
	return burst;
}

static void let_next_in(struct pod_model *model, struct model_port *port, struct share gone)
{
	array_for_each(next, &port->behind) {
		if (!keep_order(model, gone, *next))
			continue;
		list_add(&port->turns, *next);
		port->behind.count--;
		memmove(next, next + 1,
			(port->behind.items + port->behind.count - next) * sizeof(*next));
		return;
	}
}

/* Only a striped transfer keeps its turn after a burst that was cut short. */
static void pass_turn(struct pod_model *model, struct model_port *port,
		      const struct model_burst *burst)
{
	struct share rest = port->turns.items[0];
	uint64_t end = end_address(model, rest.op);

	rest.address = next_on_station(model, rest.op, burst->station,
				       burst->address + burst_span(model, burst));
	rest.sent_in_turn += burst->count;
	if (rest.address < end && stripe_width(model) > 1 &&
	    rest.sent_in_turn < requests_in_a_turn(model)) {
		port->turns.items[0] = rest;
		return;
	}
	memmove(port->turns.items, port->turns.items + 1, --port->turns.count * sizeof(rest));
	rest.sent_in_turn = 0;
	if (rest.address < end)
		list_add(&port->turns, rest);
	else
		let_next_in(model, port, rest);
}

/* The burst whose turn it is goes to the link once it has its tags. */
static void offer_burst(struct pod_model *model, size_t number)
{
	struct model_port *port = &model->ports[number];
	const struct model_queue *queue = &port->links[HOP_TO_SWITCH].queues[REQUESTS];
	struct model_burst burst;
	uint64_t tags;

	if (!port->turns.count || queue->first < queue->bursts.count)
		return;
	burst = next_burst(model, number);
	tags = op_of(model, burst.op)->kind == OP_SUM ? 0 : burst.count;
	if (port->tags_taken + tags > model->fabric->tags) {
		hardships[HARD_TAG_STALL]++;
		return;
	}
	port->tags_taken += tags;
	list_add(&model->bursts, burst);
	join_link(model, burst.original, HOP_TO_SWITCH);
}

void port_looks(struct pod_model *model, size_t number)
{
	const struct fabric_settings *fabric = model->fabric;
	struct model_burst *burst;
	uint64_t late;
	size_t sent;

	offer_burst(model, number);
	if (!link_sends(model, number, HOP_TO_SWITCH, &sent, &late))
		return;
	burst = &model->bursts.items[sent];
	if (burst->channel == REQUESTS) {
		burst->left_at = model->events.now;
		pass_turn(model, &model->ports[number], burst);
	}
	hardships[HARD_LONG_BURST] += burst->count * link_time(model, burst) >
				      network_flight(fabric);
	happen(model, late + fabric->link_latency_ps + fabric->switch_latency_ps,
	       EVENT_BURST_AT_SWITCH, number, sent);
}

void response_is_ready(struct pod_model *model, size_t number)
{
	join_link(model, number, HOP_TO_SWITCH);
}

/* A burst has its tags back with the last of its legs. */
void tags_at_port(struct pod_model *model, size_t number)
{
	struct model_burst *burst = &model->bursts.items[number];
	size_t port = port_of(model, burst, HOP_TO_SWITCH);

	if (--burst->legs_unanswered)
		return;
	model->ports[port].tags_taken -= burst->count;
	if (model->ports[port].turns.count)
		happen(model, 0, EVENT_PORT_LOOKS, 0, port);
}
