// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The source's side: routes, turns, tags and credits. */
#include <string.h>

#include "fabric/model.h"

#define MOST_REQUESTS_IN_A_BURST 32768
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

static uint64_t up_to_multiple(uint64_t address, uint64_t unit)
{
	return unit - address % unit;
}

static uint64_t end_address(const struct pod_model *model, uint32_t op)
{
	return first_address(model, op) + op_of(model, op)->bytes;
}

static uint32_t station_of(const struct pod_model *model, const struct op *op, uint64_t address)
{
	uint64_t stations = model->settings->mmu.stations;
	uint64_t block = address / model->fabric->burst;
	uint64_t towards = op->legs ? starter_of(op) : op->to.gpu;
	uint64_t hash = block / stations * GOLDEN_RATIO;

	if (model->fabric->route == ROUTE_PAIR && op->legs)
		return (towards + op->channel) % stations;
	if (model->fabric->route == ROUTE_PAIR)
		return ((uint64_t)op->from.gpu + op->to.gpu + op->channel) % stations;
	hash = ((hash ^ hash >> 32) + towards) * GOLDEN_RATIO >> 32;
	return (block + stations - (hash * stations >> 32)) % stations;
}

/* Puts @share at the back, unless nothing from its address on takes this station. */
static bool join(struct pod_model *model, uint32_t station, struct share share)
{
	const struct op *op = op_of(model, share.op);
	struct model_port *port = &model->ports[port_number(model, op->from.gpu, station)];

	while (share.address < end_address(model, share.op)) {
		if (station_of(model, op, share.address) == station) {
			list_add(&port->turns, share);
			return true;
		}
		if (model->fabric->route == ROUTE_PAIR)
			break;
		share.address += up_to_multiple(share.address, model->fabric->burst);
	}
	return false;
}

void transfer_is_ready(struct pod_model *model, size_t number)
{
	struct share whole = { number, first_address(model, number) };

	for (uint32_t station = 0; station < model->settings->mmu.stations; station++) {
		size_t port = port_number(model, op_of(model, number)->from.gpu, station);

		if (!join(model, station, whole))
			continue;
		model->hardships->joins_of_busy_ports += model->ports[port].sending;
		happen(model, 0, EVENT_PORT_LOOKS, 0, port);
	}
}

static uint64_t most_requests(const struct pod_model *model)
{
	const struct fabric_settings *fabric = model->fabric;
	uint64_t fit = fabric->credits / ((fabric->request + 63) / 64);
	uint64_t most = min_u64(fabric->burst, model->settings->mmu.page_size) / fabric->request;

	most = min_u64(most, min_u64(fabric->tags, MOST_REQUESTS_IN_A_BURST));
	while (fabric->credits != UNLIMITED && 100 * (fit / most * most) < 98 * fit)
		most /= 2;
	return most;
}

struct model_burst cut_at(const struct pod_model *model, struct model_burst burst, uint64_t address,
			  uint64_t room)
{
	burst.count = 1;
	burst.bytes = min_u64(room, up_to_multiple(address, model->fabric->request));
	room = min_u64(room, up_to_multiple(address, model->settings->mmu.page_size));
	if (burst.bytes == model->fabric->request)
		burst.count = min_u64(room / burst.bytes, most_requests(model));
	return burst;
}

static struct model_burst next_burst(const struct pod_model *model, size_t port)
{
	struct share share = model->ports[port].turns.items[0];
	uint64_t room = end_address(model, share.op) - share.address;
	struct model_burst burst = {
		.op = share.op,
		.station = port % model->settings->mmu.stations,
		.address = share.address,
		.original = model->bursts.count,
	};

	if (model->fabric->route == ROUTE_ADDRESS)
		room = min_u64(room, up_to_multiple(share.address, model->fabric->burst));
	burst = cut_at(model, burst, share.address, room);
	cut_for_legs(model, &burst);
	return burst;
}

static void pass_turn(struct pod_model *model, struct model_port *port,
		      const struct model_burst *burst)
{
	struct share rest = { burst->op, burst->address + burst->count * burst->bytes };

	memmove(port->turns.items, port->turns.items + 1, --port->turns.count * sizeof(rest));
	join(model, burst->station, rest);
}

bool take_credits(struct pod_model *model, struct model_port *port, enum credit_hop hop,
		  const struct model_burst *burst)
{
	struct model_credits *credits = &port->credits[hop];
	uint64_t limit = model->fabric->credits;

	if (credits->short_of_them)
		credits->waited += model->events.now - credits->short_since;
	credits->short_since = model->events.now;
	credits->short_of_them = limit != UNLIMITED &&
				 credits->taken + credits_of(model, burst) > limit;
	model->hardships->credit_stalls[hop] += credits->short_of_them;
	if (!credits->short_of_them)
		credits->taken += credits_of(model, burst);
	return !credits->short_of_them;
}

void port_looks(struct pod_model *model, size_t number)
{
	const struct fabric_settings *fabric = model->fabric;
	struct model_port *port = &model->ports[number];
	struct model_burst burst;
	uint64_t duration, tags;

	if (port->sending || !port->turns.count)
		return;
	burst = next_burst(model, number);
	tags = op_of(model, burst.op)->kind == OP_SUM ? 0 : burst.count;
	if (port->tags_taken + tags > fabric->tags) {
		model->hardships->tag_stalls++;
		return;
	}
	if (!take_credits(model, port, HOP_TO_SWITCH, &burst))
		return;
	port->tags_taken += tags;
	port->sending = true;
	pass_turn(model, port, &burst);
	list_add(&model->bursts, burst);

	duration = burst.count * link_time(model, &burst);
	model->hardships->long_bursts += duration > network_flight(fabric);
	happen(model, duration, EVENT_BURST_IS_SENT, 0, number);
	happen(model, fabric->link_latency_ps + fabric->switch_latency_ps, EVENT_BURST_AT_SWITCH,
	       op_of(model, burst.op)->from.gpu, model->bursts.count - 1);
}

void burst_is_sent(struct pod_model *model, size_t number)
{
	model->ports[number].sending = false;
	happen(model, 0, EVENT_PORT_LOOKS, 0, number);
}

static size_t source_port(const struct pod_model *model, const struct model_burst *burst)
{
	return port_number(model, op_of(model, burst->op)->from.gpu, burst->station);
}

/* A burst takes its tags before the on-chip fabric, so they are of use at the port that late. */
void response_returns(struct pod_model *model, size_t number)
{
	struct model_burst *burst = &model->bursts.items[model->requests.items[number].burst];

	model->ended_at = model->events.now;
	if (op_of(model, burst->op)->kind != OP_SUM && ++burst->responses == burst->count &&
	    !--model->bursts.items[burst->original].legs_unanswered)
		happen(model, model->fabric->chip_latency_ps, EVENT_TAGS_AT_PORT, 0,
		       burst->original);
}

void tags_at_port(struct pod_model *model, size_t number)
{
	const struct model_burst *burst = &model->bursts.items[number];

	model->ports[source_port(model, burst)].tags_taken -= burst->count;
	happen(model, 0, EVENT_PORT_LOOKS, 0, source_port(model, burst));
}

void credits_at_port(struct pod_model *model, size_t number)
{
	const struct model_burst *burst = &model->bursts.items[number];

	model->ports[source_port(model, burst)].credits[HOP_TO_SWITCH].taken -= credits_of(model,
											   burst);
	happen(model, 0, EVENT_PORT_LOOKS, 0, source_port(model, burst));
}
