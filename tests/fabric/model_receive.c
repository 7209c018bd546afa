// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The destination's side: the switch's output, the station and memory. */
#include <string.h>

#include "fabric/model.h"
#include "support/abi.h"
#include "support/support.h"

static struct model_port *destination(struct pod_model *model, const struct model_burst *burst)
{
	return &model->ports[port_number(model, op_of(model, burst->op)->to.gpu, burst->station)];
}

static bool is_translated(const struct pod_model *model, const struct model_burst *burst)
{
	const struct op *op = op_of(model, burst->op);
	uint32_t node_gpus = model->settings->node_gpus;

	return op->kind != OP_SUM && op->from.gpu / node_gpus != op->to.gpu / node_gpus;
}

void join_output(struct pod_model *model, size_t number)
{
	struct model_burst *burst = &model->bursts.items[number];
	struct model_port *port = destination(model, burst);

	model->hardships->switch_ties += port->last_at_switch == model->events.now;
	port->last_at_switch = model->events.now;
	burst->at_switch = model->events.now;
	list_add(&port->queue, number);
	happen(model, 0, EVENT_OUTPUT_LOOKS, 0, port - model->ports);
}

void credits_at_output(struct pod_model *model, size_t number)
{
	const struct model_burst *burst = &model->bursts.items[number];
	struct model_port *port = destination(model, burst);

	port->credits[HOP_TO_STATION].taken -= credits_of(model, burst);
	happen(model, 0, EVENT_OUTPUT_LOOKS, 0, port - model->ports);
}

void output_looks(struct pod_model *model, size_t output)
{
	struct model_port *port = &model->ports[output];
	uint64_t now = model->events.now, each, first_across;
	struct model_burst *burst;
	size_t number;

	if (port->output_free_at > now || !port->queue.count)
		return;
	number = port->queue.items[0];
	burst = &model->bursts.items[number];
	if (!take_credits(model, port, HOP_TO_STATION, burst))
		return;
	memmove(port->queue.items, port->queue.items + 1, --port->queue.count * sizeof(number));

	each = link_time(model, burst);
	first_across = each + model->fabric->link_latency_ps;
	port->output_free_at = now + burst->count * each;
	burst->queued = now - burst->at_switch;
	model->hardships->switch_queues += burst->queued > 0;
	happen(model, burst->count * each, EVENT_OUTPUT_LOOKS, 0, output);
	if (op_of(model, burst->op)->kind != OP_SUM &&
	    !--model->bursts.items[burst->original].legs_in_switch)
		happen(model, first_across, EVENT_CREDITS_AT_PORT, 0, burst->original);
	happen(model, first_across, EVENT_BURST_AT_STATION,
	       port_number(model, op_of(model, burst->op)->from.gpu, burst->station), number);
}

/* Puts off each of the burst's @requests until its Link MMU is done with it. */
static void translate(struct pod_model *model, const struct model_burst *burst,
		      struct model_request *requests)
{
	const struct op *op = op_of(model, burst->op);
	struct linkmmu_completion *completions = zeroed(burst->count, sizeof(*completions));
	struct linkmmu_burst stores = {
		.time_ps = model->events.now,
		.interval_ps = link_time(model, burst),
		.npa = burst->address,
		.count = burst->count,
		.bytes = burst->bytes,
		.station = burst->station,
		.source = op->from.gpu,
		.op = is_load(model, burst) ? LINKMMU_OP_READ : LINKMMU_OP_WRITE,
	};
	struct linkmmu_submit submit = abi_submit(&stores, 1, completions, burst->count);

	if (linkmmu_submit(placement_mmu(model->placement, op->to.gpu), &submit))
		fail_msg("the model's burst is refused: %s", linkmmu_reason_text(submit.reason));
	for (uint32_t i = 0; i < submit.completions_done; i++) {
		assert_int_equal(completions[i].status, LINKMMU_STATUS_OKAY);
		for (uint32_t k = 0; k < completions[i].count; k++)
			requests++->translated_at =
				abi_request(&stores, &completions[i], k).done_ps;
	}
	free(completions);
}

/* Returns when the station forwards it. */
static uint64_t forward_request(struct pod_model *model, size_t number, uint64_t arrival)
{
	const struct fabric_settings *fabric = model->fabric;
	const struct model_request *request = &model->requests.items[number];
	const struct model_burst *burst = &model->bursts.items[request->burst];
	const struct op *op = op_of(model, burst->op);
	struct trips *trips = &model->trips[is_translated(model, burst)];
	struct model_port *port = destination(model, burst);
	uint64_t to_memory = fabric->chip_latency_ps + fabric->memory_latency_ps;
	uint64_t each = link_time(model, burst);
	uint64_t forwarded_at = request->translated_at;

	if (fabric->ordered)
		forwarded_at = max_u64(forwarded_at, port->forwarded_at + each);
	port->forwarded_at = forwarded_at;
	happen(model, forwarded_at + to_memory - model->events.now, EVENT_REQUEST_IN_MEMORY, 0,
	       number);

	model->hardships->ordered_waits += forwarded_at > request->translated_at;
	if (op->kind == OP_SUM || op->from.gpu == op->to.gpu)
		return forwarded_at;
	model->bytes_sent += burst->bytes;
	trips->requests++;
	trips->ps[TRIP_SERIALISATION] += each;
	trips->ps[TRIP_NETWORK] += network_flight(fabric);
	trips->ps[TRIP_SWITCH_QUEUE] += burst->queued;
	trips->ps[TRIP_TRANSLATION] += request->translated_at - arrival;
	trips->ps[TRIP_ORDERED_WAIT] += forwarded_at - request->translated_at;
	trips->ps[TRIP_MEMORY] += to_memory;
	trips->ps[TRIP_RESPONSE] += response_flight(fabric);
	return forwarded_at;
}

void burst_at_station(struct pod_model *model, size_t number)
{
	const struct fabric_settings *fabric = model->fabric;
	const struct model_burst *burst = &model->bursts.items[number];
	uint64_t each = link_time(model, burst), now = model->events.now, last = 0;
	size_t first = model->requests.count;

	for (uint64_t i = 0; i < burst->count; i++) {
		struct model_request request = { number, now + i * each };

		list_add(&model->requests, request);
	}
	if (!model->ideal && is_translated(model, burst))
		translate(model, burst, &model->requests.items[first]);
	for (uint64_t i = 0; i < burst->count; i++)
		last = max_u64(last, forward_request(model, first + i, now + i * each));
	happen(model,
	       last - (burst->count - 1) * each - now + fabric->link_latency_ps +
		       fabric->switch_latency_ps,
	       EVENT_CREDITS_AT_OUTPUT, 0, number);
}

void request_in_memory(struct pod_model *model, size_t number)
{
	const struct model_burst *burst = &model->bursts.items[model->requests.items[number].burst];
	uint32_t op = ending_op(model, burst->op);

	happen(model, response_flight(model->fabric), EVENT_RESPONSE, 0, number);
	model->ops[op].bytes_to_land -= burst->bytes;
	if (!model->ops[op].bytes_to_land)
		happen(model, 0, EVENT_OP_ENDS, 0, op);
}
