// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The receiving end of the links: forwards requests once they are translated, and responds. */
#include "pod/fabric/state.h"

/* Answers the bursts that reach one GPU in one window. */
struct responder {
	const struct port *ports;
	uint32_t nr_stations;
	/* From a station until the port has the tags, which a burst takes before the on-chip fabric. */
	uint64_t tags_back_ps;
	uint64_t last_forwarded_ps;
};

/* @forwarded_ps is when the last of the burst's requests has left the station. */
static inline int respond(struct worker *worker, struct responder *responder,
			  const struct burst *burst, uint64_t forwarded_ps)
{
	const struct port *port =
		&responder->ports[burst->source * responder->nr_stations + burst->station];

	tags_respond(&port->tags, burst->serial, forwarded_ps + responder->tags_back_ps);
	responder->last_forwarded_ps = max_u64(responder->last_forwarded_ps, forwarded_ps);
	if (unlikely(burst->flags & BURST_AWAITED))
		return ops_note_stored(worker, burst, forwarded_ps + worker->fabric->store_ps);
	return 0;
}

static int receive_ideally(struct worker *worker, struct responder *responder)
{
	const struct burst *burst = worker->arrivals.items, *end = burst + worker->arrivals.count;
	struct request_size full = worker->fabric->request;

	for (; burst < end; burst++)
		if (respond(worker, responder, burst,
			    burst->time_ps + (burst->count - 1) * request_ps(full, burst->bytes)))
			return -1;
	return 0;
}

/*
 * Forwards @count requests, of which the first is ready at @ready_ps, and returns
 * when that one leaves. The others are ready no more than a request's time apart,
 * so they follow it at the link's rate, and all wait equally long.
 */
static inline uint64_t forward_in_order(struct station *station, uint64_t ready_ps, uint64_t count,
					uint64_t each_ps)
{
	uint64_t first_ps = max_u64(ready_ps, station->forwarded_ps + each_ps);

	station->forwarded_ps = first_ps + (count - 1) * each_ps;
	return first_ps;
}

/* Forwards requests that were translated alike, and returns the sum of their times here. */
static inline time_sum_t forward(struct station *station, bool ordered, uint64_t each_ps,
				 const struct linkmmu_completion *done, uint64_t *last_ps)
{
	uint64_t count = done->count;
	time_sum_t sum_ps;

	if (likely(ordered)) {
		uint64_t first_ps = forward_in_order(station, done->done_ps, count, each_ps);

		*last_ps = station->forwarded_ps;
		return (time_sum_t)count * (first_ps - done->arrival_ps);
	}
	*last_ps = max_u64(*last_ps, done->done_ps + (count - 1) * done->done_interval_ps);
	sum_ps = (time_sum_t)count * (done->done_ps - done->arrival_ps);
	return sum_ps - (time_sum_t)(count * (count - 1) / 2) * (each_ps - done->done_interval_ps);
}

static int forward_batch(struct worker *worker, struct responder *responder, uint32_t gpu,
			 const struct burst *bursts, size_t count)
{
	const struct fabric *fabric = worker->fabric;
	const struct linkmmu_completion *done = worker->batch.completions.items;
	struct station *stations = &fabric->stations[(size_t)gpu * fabric->nr_stations];
	bool ordered = fabric->job.settings->fabric.ordered;
	struct request_size full = fabric->request;
	time_sum_t station_ps = 0;

	for (const struct burst *burst = bursts; burst < bursts + count; burst++) {
		struct station *station = &stations[burst->station];
		uint64_t each_ps = request_ps(full, burst->bytes), last_ps = 0;

		if (likely(burst->flags & BURST_TRANSLATED)) {
			uint32_t left = burst->count;

			do {
				station_ps += forward(station, ordered, each_ps, done, &last_ps);
				left -= done++->count;
			} while (unlikely(left));
		} else {
			last_ps = ordered ? forward_in_order(station, burst->time_ps, burst->count,
							     each_ps) :
					    burst->time_ps;
			last_ps += (burst->count - 1) * each_ps;
			for (uint32_t left = fabric->job.moves_data ? burst->count : 0; left;)
				left -= done++->count;
		}
		if (respond(worker, responder, burst, last_ps))
			return -1;
	}
	worker->totals.trips[BURST_TRANSLATED].station_ps += station_ps;
	return 0;
}

static int receive_through_mmu(struct worker *worker, struct responder *responder, uint32_t gpu)
{
	for (size_t first = 0, count; first < worker->arrivals.count; first += count) {
		const struct burst *bursts = &worker->arrivals.items[first];

		count = worker->arrivals.count - first;
		if (batch_translate(worker, gpu, bursts, &count) ||
		    forward_batch(worker, responder, gpu, bursts, count))
			return -1;
	}
	return 0;
}

int stations_receive(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	uint64_t to_sender_ps = fabric->store_ps + fabric->response_ps;
	struct responder responder = {
		.ports = fabric->ports,
		.nr_stations = fabric->nr_stations,
		.tags_back_ps = to_sender_ps + fabric->chip_ps,
	};

	if (!worker->arrivals.count)
		return 0;
	if (fabric->job.ideal ? receive_ideally(worker, &responder) :
				receive_through_mmu(worker, &responder, gpu))
		return -1;

	/* A port that waits for these tags has not seen yet when it will have them. */
	wake_at(worker, worker->window_end_ps + responder.tags_back_ps);
	worker->totals.end_ps = max_u64(worker->totals.end_ps,
					responder.last_forwarded_ps + to_sender_ps);
	return 0;
}
