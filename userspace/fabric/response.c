// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/response.h"

#include "fabric/engine.h"

/* For a link like the one that @packet has come by. */
static void frame(const struct worker *worker, struct packet *packet)
{
	link_frame(inlet_of(worker, packet),
		   &task_of(worker, packet->task)->submission->graph->sender,
		   op_of(worker, packet)->protocol, packet);
}

/* Each lane sends back what it was asked for. Returns when the last can begin. */
static uint64_t await_lanes(const struct arrival *arrival, const struct link *inlet,
			    const struct packet *response)
{
	uint64_t each_ps = link_request_ps(inlet, response);
	uint64_t ready_ps = response->time_ps, begin_ps = ready_ps;

	for_each_stripe(stripe, &arrival->stripes) {
		struct lane *lane = &arrival->lanes[stripe.lane];
		uint64_t first_ps = max_u64(ready_ps, lane->responded_ps + each_ps);

		lane->responded_ps = first_ps + (stripe.requests - 1) * each_ps;
		begin_ps = max_u64(begin_ps, first_ps);
	}
	return begin_ps;
}

int response_send(struct worker *worker, struct site *site, const struct arrival *arrival,
		  uint64_t time_ps)
{
	const struct packet *request = arrival->packet;
	const struct link *inlet = inlet_of(worker, request);
	struct packet response = *request;

	response.kind = PACKET_RESPONSE;
	frame(worker, &response);
	response.time_ps = time_ps + arrival->settings->chip_latency_ps;
	if (inlet->spec.lanes > 1)
		response.time_ps = await_lanes(arrival, inlet, &response);
	response.source = request->destination;
	response.destination = request->source;
	response.inlet = NO_LINK;
	return mail_keep(worker, site, 0, &response);
}

int response_finish(struct worker *worker, const struct packet *packet, uint64_t time_ps,
		    uint64_t known_ps)
{
	struct tally *tally = tally_of(worker, packet->task);

	tally->open--;
	tally->end_ps = max_u64(tally->end_ps, known_ps);
	if (packet->kind != PACKET_TERM && port_release(worker, packet, known_ps))
		return -1;
	return packet->flags & PACKET_AWAITED ? agenda_deliver(worker, packet, time_ps) : 0;
}

int response_receive(struct worker *worker, struct arrival *arrival)
{
	const struct packet *packet = arrival->packet;
	struct tally *tally = tally_of(worker, packet->task);
	bool translated = packet->flags & PACKET_TRANSLATED;
	uint64_t chip_ps = arrival->settings->chip_latency_ps, step_ps;
	struct packet request = *packet;

	/* The requests left closer together than their data arrives. */
	request.kind = op_of(worker, packet)->kind == OP_READ ? PACKET_READ : PACKET_ATOMIC;
	frame(worker, &request);
	step_ps = arrival->stripes.each_ps - link_request_ps(inlet_of(worker, packet), &request);

	for_each_stripe(stripe, &arrival->stripes) {
		struct lane *lane = &arrival->lanes[stripe.lane];
		uint64_t count = stripe.requests;
		uint64_t trip_ps = packet->time_ps + lane_delay_ps(arrival, lane, count) + chip_ps -
				   packet->left_ps;

		tally->trips[translated].whole_ps += (__uint128_t)count * trip_ps +
						     (__uint128_t)(count * (count - 1) / 2) *
							     step_ps;
		if (arrival->latencies)
			histogram_add_series(&arrival->latencies->round_trip[translated], trip_ps,
					     step_ps, count);
	}
	tally->felt_translation = true;
	arrival->last_ps = arrival->arrived_ps;
	if (link_release(worker, packet, first_forwarded_ps(arrival)))
		return -1;
	return response_finish(worker, packet, arrival->last_ps + chip_ps,
			       arrival->last_ps + chip_ps);
}
