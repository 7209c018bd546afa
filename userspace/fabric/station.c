// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/engine.h"
#include "fabric/merge.h"
#include "fabric/payload.h"
#include "fabric/response.h"
#include "fabric/translate.h"

int station_expect(struct worker *worker, struct site *site, struct link *link,
		   struct packet *packet, uint64_t each_ps)
{
	struct target target = { packet->address, packet->flags & PACKET_TRANSLATED };
	uint32_t lanes = link->spec.lanes, longest = packet->requests;
	/* A short request can overtake on another lane, but a Link MMU takes bursts in order. */
	uint64_t arrival_ps = max_u64(packet->time_ps + each_ps, link->last_arrival_ps + 1);

	packet->station = link->spec.first_station;
	if (lanes > 1) {
		/* A response keeps to the lane of its request. */
		uint32_t home = packet->kind == PACKET_RESPONSE ? packet->source : site->gpu;
		const struct task *task = task_of(worker, packet->task);

		packet->station += lane_of(task->page_sizes[link->network->number], lanes, home,
					   target, BIT(packet->request_bits));
		longest = (longest + lanes - 1) / lanes;
	}
	packet->queued_ps += arrival_ps - packet->time_ps - each_ps;
	packet->time_ps = arrival_ps;
	link->last_arrival_ps = arrival_ps + (longest - 1) * each_ps;
	return mail_keep(worker, site, link->network->stations_stage, packet);
}

/* The round trip of a request that is forwarded @waited_ps after it would have arrived. */
static uint64_t round_trip_ps(const struct arrival *arrival, uint64_t waited_ps)
{
	return arrival->packet->time_ps - arrival->packet->left_ps + waited_ps + arrival->back_ps;
}

static inline void count_wait(struct arrival *arrival, uint64_t waited_ps, uint64_t count)
{
	arrival->at_station_ps += (__uint128_t)count * waited_ps;
	if (arrival->round_trips)
		histogram_add(arrival->round_trips, round_trip_ps(arrival, waited_ps), count);
}

/*
 * Forwards the requests of @done, which follow @index others of their packet on @lane, and
 * are @late_ps late there. They are ready no further apart than they arrive.
 */
static void forward(struct arrival *arrival, struct lane *lane, bool ordered, uint64_t index,
		    const struct linkmmu_completion *done, uint64_t late_ps)
{
	uint64_t each_ps = arrival->stripes.each_ps, count = done->count, waited_ps;
	uint64_t first_ps = done->done_ps + late_ps, step_ps = done->done_interval_ps;

	if (ordered) {
		first_ps = max_u64(first_ps, lane->forwarded_ps + each_ps);
		step_ps = each_ps;
		lane->forwarded_ps = first_ps + (count - 1) * each_ps;
	}
	waited_ps = first_ps - arrival->packet->time_ps - index * each_ps;
	arrival->last_ps = max_u64(arrival->last_ps, first_ps + (count - 1) * step_ps);
	if (step_ps == each_ps) {
		count_wait(arrival, waited_ps, count);
		return;
	}
	arrival->at_station_ps += (__uint128_t)count * waited_ps -
				  (__uint128_t)(count * (count - 1) / 2) * (each_ps - step_ps);
	if (arrival->round_trips)
		histogram_add_series(arrival->round_trips, round_trip_ps(arrival, waited_ps),
				     (int64_t)(step_ps - each_ps), count);
}

/*
 * The same for requests that are all ready @latency_ps after they arrive, as nearly all are.
 * Most lanes then have the same wait, and are counted together.
 */
static void forward_after(struct arrival *arrival, bool ordered, uint64_t latency_ps)
{
	const struct stripes stripes = arrival->stripes;
	uint64_t time_ps = arrival->packet->time_ps, each_ps = stripes.each_ps;
	uint64_t arrived_ps = 0, last_ps = 0, lanes_late_ps = 0, alike_ps = 0, alike = 0;

	for_each_stripe(stripe, &stripes) {
		struct lane *lane = &arrival->lanes[stripe.lane];
		uint64_t rest_ps = (stripe.requests - 1) * each_ps;
		uint64_t first_ps = max_u64(time_ps, lane->arrived_ps + each_ps);

		lane->arrived_ps = first_ps + rest_ps;
		arrived_ps = max_u64(arrived_ps, first_ps + rest_ps);
		lanes_late_ps += (first_ps - time_ps) * stripe.requests;
		first_ps += latency_ps;
		if (ordered) {
			first_ps = max_u64(first_ps, lane->forwarded_ps + each_ps);
			lane->forwarded_ps = first_ps + rest_ps;
		}
		last_ps = max_u64(last_ps, first_ps + rest_ps);
		if (first_ps != alike_ps && alike) {
			count_wait(arrival, alike_ps - time_ps, alike);
			alike = 0;
		}
		alike_ps = first_ps;
		alike += stripe.requests;
	}
	count_wait(arrival, alike_ps - time_ps, alike);
	arrival->arrived_ps = arrived_ps;
	arrival->last_ps = last_ps;
	arrival->lanes_late_ps = lanes_late_ps;
}

static void note_translation(struct worker *worker, struct arrival *arrival,
			     const struct linkmmu_completion *done)
{
	int64_t step_ps = (int64_t)(done->done_interval_ps - arrival->stripes.each_ps);

	if (unlikely(done->outcome > LINKMMU_L1_PENDING) && worker->may_merge)
		merge_note_miss(worker, arrival->packet, done->done_ps - done->arrival_ps);
	if (arrival->outcomes)
		arrival->outcomes[done->outcome] += done->count;
	if (!arrival->latencies)
		return;
	if (likely(!step_ps))
		histogram_add(&arrival->latencies->translation, done->done_ps - done->arrival_ps,
			      done->count);
	else
		histogram_add_series(&arrival->latencies->translation,
				     done->done_ps - done->arrival_ps, step_ps, done->count);
}

/* How many completions from @done on are the packet's, if all are hits in the L1s. Else 0. */
static uint32_t count_hits(const struct packet *packet, const struct linkmmu_completion *done)
{
	uint32_t count = 0;

	for (uint32_t left = packet->requests; left; left -= done[count++].count)
		if (done[count].outcome != LINKMMU_L1_HIT)
			return 0;
	return count;
}

/* Returns the completion after those of the packet, which start at @done. */
static const struct linkmmu_completion *forward_completed(struct worker *worker,
							  struct arrival *arrival, bool ordered,
							  const struct linkmmu_completion *done)
{
	bool translated = arrival->packet->flags & PACKET_TRANSLATED;
	uint32_t hits = count_hits(arrival->packet, done);

	if (hits) {
		forward_after(arrival, ordered, done->done_ps - done->arrival_ps);
		if (arrival->outcomes)
			arrival->outcomes[LINKMMU_L1_HIT] += arrival->packet->requests;
		if (arrival->latencies)
			histogram_add(&arrival->latencies->translation,
				      done->done_ps - done->arrival_ps, arrival->packet->requests);
		return done + hits;
	}
	for_each_stripe(stripe, &arrival->stripes) {
		struct lane *lane = &arrival->lanes[stripe.lane];
		uint64_t late_ps = lane_delay_ps(arrival, lane, stripe.requests);

		for (uint32_t index = 0; index < stripe.requests; index += done++->count) {
			forward(arrival, lane, ordered, index, done, late_ps);
			if (translated)
				note_translation(worker, arrival, done);
		}
	}
	return done;
}

/* The links and switches between its port and here. */
static uint64_t network_ps(const struct arrival *arrival)
{
	const struct packet *packet = arrival->packet;

	return packet->time_ps - packet->left_ps - packet->queued_ps - arrival->stripes.each_ps;
}

static void count_requests(const struct arrival *arrival)
{
	const struct packet *packet = arrival->packet;
	struct trip_sums *sums = arrival->sums;
	__uint128_t requests = packet->requests;

	sums->requests += packet->requests;
	sums->serialisation_ps += requests * arrival->stripes.each_ps;
	sums->network_ps += requests * network_ps(arrival);
	sums->queue_ps += requests * packet->queued_ps + arrival->lanes_late_ps;
	sums->memory_ps += requests * fabric_store_ps(arrival->settings);
	sums->station_ps += arrival->at_station_ps - arrival->lanes_late_ps;
	if (!packet_fetches(packet))
		sums->whole_ps += requests * round_trip_ps(arrival, 0) + arrival->at_station_ps;
}

static void show(const struct worker *worker, const struct packet *packet, uint64_t time_ps)
{
	const struct observer *observer = worker->fabric->config.observer;

	if (unlikely(observer) && observer->arrived && packet->kind != PACKET_PROBE)
		observer->arrived(observer->context,
				  task_of(worker, packet->task)->ops_before + packet->op,
				  packet->station, packet->left_ps, time_ps);
}

static int answer(struct worker *worker, struct site *site, const struct arrival *arrival)
{
	const struct packet *packet = arrival->packet;
	uint64_t store_ps = fabric_store_ps(arrival->settings);

	if (arrival->sums) {
		count_requests(arrival);
		worker->now.arrived_bytes += packet_bytes(packet);
	}
	if (unlikely(packet->flags & PACKET_OWN))
		payload_deliver_own(worker, packet);
	show(worker, packet, arrival->last_ps + store_ps);
	if (link_release(worker, packet, first_forwarded_ps(arrival)))
		return -1;
	if (packet_fetches(packet))
		return response_send(worker, site, arrival, first_forwarded_ps(arrival) + store_ps);
	return response_finish(worker, packet, arrival->last_ps + store_ps,
			       arrival->last_ps + arrival->back_ps);
}

/* *@done is the packet's first completion, if it has any, and moves past its last. */
static int receive(struct worker *worker, struct entrance *entrance, const struct packet *packet,
		   const struct linkmmu_completion **done)
{
	const struct fabric *fabric = worker->fabric;
	const struct submission *submission = task_of(worker, packet->task)->submission;
	struct tally *tally = tally_of(worker, packet->task);
	const struct network_spec *network = entrance->network;
	bool translated = packet->flags & PACKET_TRANSLATED, ordered = network->fabric->ordered;
	struct arrival arrival = {
		.packet = packet,
		.settings = network->fabric,
		.stripes = stripes_of(inlet_of(worker, packet), packet),
		.lanes = &entrance->lanes[inlet_of(worker, packet)->spec.first_station],
	};

	if (packet->kind != PACKET_PROBE && !(packet->flags & PACKET_OWN)) {
		arrival.sums = &tally->trips[translated];
		arrival.outcomes = tally->outcomes;
		arrival.latencies = submission->latencies ? &tally->latencies : NULL;
		if (submission->latencies && !packet_fetches(packet))
			arrival.round_trips = &tally->latencies.round_trip[translated];
	}
	if (unlikely(packet->kind == PACKET_RESPONSE))
		return response_receive(worker, &arrival);
	if (unlikely(network->marks) && congestion_report(worker, packet))
		return -1;
	arrival.back_ps = fabric_store_ps(network->fabric) + network_ps(&arrival) +
			  2 * network->fabric->chip_latency_ps;

	if (translate_takes(&fabric->config, packet))
		*done = forward_completed(worker, &arrival, ordered, *done);
	else
		forward_after(&arrival, ordered,
			      translated ? submission->translation_ps[network->number] : 0);
	tally->unhindered_end_ps = max_u64(tally->unhindered_end_ps,
					   arrival.arrived_ps + arrival.back_ps);
	return answer(worker, entrance->site, &arrival);
}

int stations_serve(struct worker *worker, struct entrance *entrance)
{
	struct packet **due = worker->mailbox.due.items;
	size_t left = worker->mailbox.due.count;

	while (left) {
		ssize_t taken = translate_packets(worker, entrance, due, left);
		const struct linkmmu_completion *done = worker->batch.completions.items;

		if (taken < 0)
			return -1;
		for (left -= taken; taken; taken--)
			if (receive(worker, entrance, *due++, &done))
				return -1;
	}
	return software_catch_up(worker, entrance, worker->end_ps - 1);
}
