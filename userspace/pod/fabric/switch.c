// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The switch planes, seen from one destination: an output queue for each station.
 * A burst is cut through, and holds its output for as long as it held its port.
 * Times here leave out the network's latency, which is the same for all.
 */
#include <string.h>

#include "pod/fabric/state.h"

/* Adds a train to the inbound ones, and a key for each of its bursts to the arrivals. */
static bool receive_train(struct worker *worker, const struct train *train)
{
	uint64_t key = key_make(train->time_ps - worker->window_ps, train, worker->inbound.count);
	uint64_t each_ps = request_ps(worker->fabric, train->bytes);
	uint64_t period_ps = train->period_ps, *keys;
	struct key_array *arrivals = &worker->arrivals;
	struct inbound *inbound;

	if (worker->inbound.count == KEY_MAX_TRAINS ||
	    !array_reserve(arrivals, arrivals->count + train->bursts))
		return false;
	inbound = array_push(&worker->inbound);
	if (!inbound)
		return false;
	*inbound = (struct inbound){
		.train = *train,
		.request_ps = each_ps,
		.burst_ps = each_ps * train->requests,
	};

	keys = &arrivals->items[arrivals->count];
	arrivals->count += train->bursts;
	for (uint64_t *end = keys + train->bursts; keys < end; key = key_delay(key, period_ps))
		*keys++ = key;
	return true;
}

static void show_departures(const struct observer *observer, struct train_array *outbox)
{
	array_for_each(train, outbox)
		observer->departed(observer->context, train->transfer, train->station,
				   train->time_ps);
}

static bool receive_departures(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;

	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		struct train_array *outbox = &fabric->workers[i].outboxes[gpu];

		if (unlikely(fabric->job.observer))
			show_departures(fabric->job.observer, outbox);
		array_for_each(train, outbox)
			if (!receive_train(worker, train))
				return false;
		outbox->count = 0;
	}
	return true;
}

/* Keeps the burst of @key for the window in which it arrives, as a train of its own. */
static bool hold(struct worker *worker, uint32_t gpu, uint64_t key, uint64_t arrival_ps)
{
	const struct fabric *fabric = worker->fabric;
	struct train held = worker->inbound.items[key_train(key)].train;
	uint64_t since_first_ps = worker->window_ps + key_time_ps(key) - held.time_ps;
	uint64_t before = since_first_ps ? since_first_ps / held.period_ps : 0;

	held.time_ps = arrival_ps;
	held.address += before * held.requests * held.bytes;
	held.bursts = 1;
	fabric->gpus[gpu].held_bursts++;
	return array_append(&fabric->backlogs[gpu * fabric->nr_stations + held.station].trains,
			    held);
}

/* Turns times of departure into those of first arrivals. */
static bool queue_departures(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	struct station *stations = &fabric->stations[(size_t)gpu * fabric->nr_stations];
	const struct inbound *inbounds = worker->inbound.items;
	uint64_t window_ps = worker->window_ps, end_ps = worker->window_end_ps;
	uint64_t *arrived = worker->arrivals.items;

	array_for_each(next, &worker->arrivals) {
		uint64_t key = *next, left_ps = window_ps + key_time_ps(key), start_ps = left_ps;
		const struct inbound *inbound = &inbounds[key_train(key)];
		struct station *station = &stations[inbound->train.station];
		uint64_t arrival_ps;

		if (station->link_free_at_ps > left_ps) {
			start_ps = station->link_free_at_ps;
			worker->totals.trips[inbound->train.flags & TRAIN_TRANSLATED]
				.switch_queue_ps += (__uint128_t)(start_ps - left_ps) *
						    inbound->train.requests;
		}
		station->link_free_at_ps = start_ps + inbound->burst_ps;
		arrival_ps = start_ps + inbound->request_ps;

		/* Whatever leaves in a later window arrives after this one's end. */
		if (likely(arrival_ps <= end_ps))
			*arrived++ = key_delay(key, arrival_ps - left_ps);
		else if (!hold(worker, gpu, key, arrival_ps))
			return false;
	}
	worker->arrivals.count = arrived - worker->arrivals.items;
	return true;
}

static bool release_backlog(struct worker *worker, struct gpu *gpu, struct backlog *backlog)
{
	struct train_array *held = &backlog->trains;

	for (; backlog->first < held->count; backlog->first++, gpu->held_bursts--) {
		const struct train *train = &held->items[backlog->first];

		if (train->time_ps > worker->window_end_ps) {
			wake_at(worker, train->time_ps);
			break;
		}
		if (!receive_train(worker, train))
			return false;
	}

	/* Closing the gap only when it is half keeps a long queue cheap. */
	if (backlog->first && 2 * backlog->first >= held->count) {
		held->count -= backlog->first;
		memmove(held->items, held->items + backlog->first,
			held->count * sizeof(*held->items));
		backlog->first = 0;
	}
	return true;
}

/* They go in front, where most of them belong, so that the sort has little to do. */
static bool release_held(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	struct key_array *arrivals = &worker->arrivals;
	size_t fresh = arrivals->count, released;

	for (uint32_t i = 0; i < fabric->nr_stations && fabric->gpus[gpu].held_bursts; i++)
		if (!release_backlog(worker, &fabric->gpus[gpu],
				     &fabric->backlogs[gpu * fabric->nr_stations + i]))
			return false;
	released = arrivals->count - fresh;
	if (!released || !fresh)
		return true;
	if (!array_reserve(arrivals, arrivals->count + released))
		return false;
	memmove(arrivals->items + released, arrivals->items, arrivals->count * sizeof(uint64_t));
	memcpy(arrivals->items, arrivals->items + arrivals->count, released * sizeof(uint64_t));
	return true;
}

int switch_forward(struct worker *worker, uint32_t gpu)
{
	uint64_t length_ps = worker->fabric->window_length_ps;
	struct key_array *arrivals = &worker->arrivals;

	worker->inbound.count = 0;
	arrivals->count = 0;
	if (!receive_departures(worker, gpu) || !sort_keys(&worker->sorter, arrivals, length_ps) ||
	    !queue_departures(worker, gpu) || !release_held(worker, gpu) ||
	    !sort_keys_again(&worker->sorter, arrivals, length_ps))
		return error_no_memory(&worker->error);
	return 0;
}
