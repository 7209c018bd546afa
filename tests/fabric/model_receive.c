// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The destination's side: the switch's output, the station and memory. */
#include "fabric/model_state.h"
#include "support/abi.h"
#include "support/support.h"

void output_looks(struct pod_model *model, size_t output)
{
	uint64_t late, first_across;
	struct model_burst *burst;
	size_t number;

	if (!link_sends(model, output, HOP_TO_STATION, &number, &late))
		return;
	burst = &model->bursts.items[number];
	burst->queued += model->events.now - burst->in_queue_since;
	hardships[HARD_SWITCH_QUEUE] += model->events.now > burst->in_queue_since;

	first_across = link_time(model, burst) + model->fabric->link_latency_ps;
	if (op_of(model, burst->op)->kind != OP_SUM) {
		size_t entered = burst->channel == REQUESTS ? burst->original : number;

		if (!--model->bursts.items[entered].legs_in_switch)
			happen(model, first_across, EVENT_CREDITS_AT_PORT, 0, entered);
	}
	happen(model, late + first_across, EVENT_BURST_AT_STATION,
	       port_of(model, burst, HOP_TO_SWITCH), number);
}

/* Lists when the Link MMU is done with each request. Only its page decides how that fares. */
static void ask_link_mmu(struct pod_model *model, const struct model_burst *burst)
{
	const struct model_op *op = &model->ops.items[burst->op];
	struct linkmmu_completion *completions = zeroed(burst->count, sizeof(*completions));
	struct linkmmu_burst asked = {
		.time_ps = model->events.now,
		.interval_ps = link_time(model, burst),
		.npa = burst->address,
		.count = burst->count,
		.bytes = burst->bytes,
		.station = burst->station,
		.source = op->op.from.gpu,
		.op = data_bytes(model, burst) ? LINKMMU_OP_WRITE : LINKMMU_OP_READ,
	};
	struct linkmmu_submit submit = abi_submit(&asked, 1, completions, burst->count);

	if (op->is_probe)
		asked.op = LINKMMU_OP_PREFETCH;
	else if (op->op.kind == OP_ATOMIC)
		asked.op = LINKMMU_OP_FETCH_ADD;
	if (op->submission->warm == WARM_PREFETCH)
		prefetch_beyond(model, burst);
	if (linkmmu_submit(placement_mmu(model->round->placement, op->op.to.gpu), &submit))
		fail_msg("the model's burst is refused: %s", linkmmu_reason_text(submit.reason));
	for (uint32_t i = 0; i < submit.completions_done; i++) {
		assert_int_equal(completions[i].status, LINKMMU_STATUS_OKAY);
		for (uint32_t k = 0; k < completions[i].count; k++)
			list_add(&model->done_at, abi_request(&asked, &completions[i], k).done_ps);
	}
	free(completions);
}

static void translate(struct pod_model *model, const struct model_burst *burst)
{
	const struct model_op *op = &model->ops.items[burst->op];
	bool is_translated = crosses_a_node(model, &op->op);
	uint64_t first = model->events.now + (is_translated ? op->submission->translation_ps : 0);
	uint64_t each = link_time(model, burst);

	model->done_at.count = 0;
	if (is_translated && model->round->placement)
		ask_link_mmu(model, burst);
	else
		for (uint64_t i = 0; i < burst->count; i++)
			list_add(&model->done_at, first + i * each);
}

/* NULL for what is no request between two GPUs. */
static struct trips *trips_of(const struct pod_model *model, const struct model_burst *burst)
{
	const struct model_op *op = &model->ops.items[burst->op];

	if (op->is_probe || op->op.kind == OP_SUM || op->op.from.gpu == op->op.to.gpu)
		return NULL;
	return &op->submission->measures->trips[crosses_a_node(model, &op->op)];
}

static void note_latency(const struct pod_model *model, const struct model_burst *burst,
			 enum latency_kind kind, uint64_t latency)
{
	if (model->ops.items[burst->op].submission->measures->keeps_latencies)
		list_add(&trips_of(model, burst)->latencies[kind], latency);
}

/* Request number @index has its response at @time. */
static void end_trip(const struct pod_model *model, const struct model_burst *burst, uint64_t index,
		     uint64_t each, uint64_t time)
{
	trips_of(model, burst)->ps[TRIP_RESPONSE] += time;
	note_latency(model, burst, LATENCY_ROUND_TRIP, time - burst->left_at - index * each);
}

/* Returns when the station forwards request number @index. */
static uint64_t forward_request(struct pod_model *model, const struct model_burst *burst,
				uint64_t index, uint64_t each)
{
	const struct fabric_settings *fabric = model->fabric;
	const struct model_op *op = &model->ops.items[burst->op];
	struct model_port *port = &model->ports[port_of(model, burst, HOP_TO_STATION)];
	uint64_t to_memory = fabric->chip_latency_ps + fabric->memory_latency_ps;
	uint64_t arrival = model->events.now + index * each;
	uint64_t done_at = model->done_at.items[index], forwarded_at = done_at;
	struct trips *trips = trips_of(model, burst);

	if (fabric->ordered)
		forwarded_at = max_u64(forwarded_at, port->forwarded_at + each);
	port->forwarded_at = forwarded_at;
	hardships[HARD_ORDERED_WAIT] += forwarded_at > done_at;
	if (!trips)
		return forwarded_at;

	op->submission->measures->bytes_sent += burst->bytes;
	trips->requests++;
	trips->ps[TRIP_SERIALISATION] += each;
	trips->ps[TRIP_NETWORK] += network_flight(fabric);
	trips->ps[TRIP_SWITCH_QUEUE] += burst->queued;
	trips->ps[TRIP_TRANSLATION] += done_at - arrival;
	trips->ps[TRIP_ORDERED_WAIT] += forwarded_at - done_at;
	trips->ps[TRIP_MEMORY] += to_memory;
	trips->ps[TRIP_RESPONSE] -= forwarded_at + to_memory; /* end_trip() adds its end */
	if (crosses_a_node(model, &op->op))
		note_latency(model, burst, LATENCY_TRANSLATION, done_at - arrival);
	if (!data_comes_back(&op->op))
		end_trip(model, burst, index, each,
			 forwarded_at + to_memory + response_flight(fabric));
	return forwarded_at;
}

/* Returns how long it is until the last request is forwarded. */
static uint64_t forward_requests(struct pod_model *model, const struct model_burst *burst)
{
	uint64_t each = link_time(model, burst), last = 0;

	translate(model, burst);
	for (uint64_t i = 0; i < burst->count; i++)
		last = max_u64(last, forward_request(model, burst, i, each));
	return last - model->events.now;
}

/* No miss holds these up. Returns how long it is until the last has arrived. */
static uint64_t take_responses(struct pod_model *model, const struct model_burst *burst)
{
	uint64_t each = link_time(model, burst);
	uint64_t request_each = link_time(model, &model->bursts.items[burst->original]);

	for (uint64_t i = 0; i < burst->count; i++)
		end_trip(model, burst, i, request_each,
			 model->events.now + i * each + model->fabric->chip_latency_ps);
	return (burst->count - 1) * each;
}

void burst_at_station(struct pod_model *model, size_t number)
{
	const struct fabric_settings *fabric = model->fabric;
	struct model_burst burst = model->bursts.items[number];
	uint64_t chip = fabric->chip_latency_ps, to_memory = chip + fabric->memory_latency_ps;
	uint64_t last = burst.channel == REQUESTS ? forward_requests(model, &burst) :
						    take_responses(model, &burst);
	uint64_t as_if_first = last - (burst.count - 1) * link_time(model, &burst);

	happen(model, as_if_first + fabric->link_latency_ps + fabric->switch_latency_ps,
	       EVENT_CREDITS_AT_OUTPUT, 0, number);
	if (burst.channel == RESPONSES) {
		happen(model, last + chip, EVENT_BURST_LANDS, 0, number);
	} else if (data_comes_back(op_of(model, burst.op))) {
		burst.channel = RESPONSES;
		list_add(&model->bursts, burst);
		happen(model, as_if_first + to_memory + chip, EVENT_RESPONSE_IS_READY, 0,
		       model->bursts.count - 1);
	} else {
		happen(model, last + to_memory, EVENT_BURST_LANDS, 0, number);
	}
}

/* Its last byte is in memory, or with the reader. */
void burst_lands(struct pod_model *model, size_t number)
{
	const struct model_burst *burst = &model->bursts.items[number];
	uint64_t until_known = burst->channel == REQUESTS ? response_flight(model->fabric) : 0;
	uint32_t ending = ending_op(model, burst->op);
	struct model_op *op = &model->ops.items[ending];

	op->submission->end_ps = max_u64(op->submission->end_ps, model->events.now + until_known);
	/* A burst takes its tags before the on-chip fabric, so they are of use at the port that late. */
	if (op->op.kind != OP_SUM)
		happen(model, until_known + model->fabric->chip_latency_ps, EVENT_TAGS_AT_PORT, 0,
		       burst->original);
	op->bytes_to_land -= burst->count * burst->bytes;
	if (!op->bytes_to_land)
		happen(model, 0, EVENT_OP_ENDS, 0, ending);
}
