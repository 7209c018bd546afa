// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/switch.h"

#include <string.h>

#include "pod/fabric/credits.h"
#include "pod/fabric/group.h"

/* Adds a train to the inbound ones, and a key for each of its bursts to the arrivals. */
static bool receive_train(struct worker *worker, const struct train *train)
{
	uint64_t key = key_make(train->time_ps - worker->window_ps, train, worker->inbound.count);
	uint64_t each_ps = train_request_ps(worker->fabric, train);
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
		if (!(train->flags & TRAIN_PROBE))
			observer->departed(observer->context, train->transfer, train->station,
					   train->time_ps);
}

static bool receive_departures(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;

	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		struct train_array *outbox = &fabric->workers[i].outboxes[gpu];

		if (unlikely(fabric->job.observer) && fabric->job.observer->departed)
			show_departures(fabric->job.observer, outbox);
		array_for_each(train, outbox)
			if (!receive_train(worker, train))
				return false;
		outbox->count = 0;
	}
	return true;
}

/* The burst of @key, as a train of its own. */
static struct train burst_at(const struct worker *worker, uint64_t key)
{
	struct train burst = worker->inbound.items[key_train(key)].train;
	uint64_t since_first_ps = worker->window_ps + key_time_ps(key) - burst.time_ps;
	uint64_t before = since_first_ps ? since_first_ps / burst.period_ps : 0;

	burst.time_ps += since_first_ps;
	burst.address += before * burst.requests * burst.bytes;
	burst.bursts = 1;
	return burst;
}

/* Keeps a burst for the window in which it arrives. */
static bool hold(const struct fabric *fabric, uint32_t gpu, struct train held, uint64_t arrival_ps)
{
	held.time_ps = arrival_ps;
	fabric->gpus[gpu].held_bursts++;
	return array_append(&fabric->backlogs[link_index(fabric, gpu, held.station)].trains, held);
}

static inline void count_queueing(struct worker *worker, const struct train *burst,
				  uint64_t queued_ps)
{
	bool translated = burst->flags & TRAIN_TRANSLATED;

	if (likely(!(burst->flags & TRAIN_OWN)))
		worker->totals.trips[translated].switch_queue_ps += (__uint128_t)queued_ps *
								    burst->requests;
}

/* Turns times of departure into those of first arrivals. */
static bool queue_departures(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	struct station *stations = &fabric->stations[link_index(fabric, gpu, 0)];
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
			count_queueing(worker, &inbound->train, start_ps - left_ps);
		}
		station->link_free_at_ps = start_ps + inbound->burst_ps;
		arrival_ps = start_ps + inbound->request_ps;

		/* Whatever leaves in a later window arrives after this one's end. */
		if (likely(arrival_ps <= end_ps))
			*arrived++ = key_delay(key, arrival_ps - left_ps);
		else if (!hold(fabric, gpu, burst_at(worker, key), arrival_ps))
			return false;
	}
	worker->arrivals.count = arrived - worker->arrivals.items;
	return true;
}

/* Closing the gap only when it is half keeps a long queue cheap. */
static void close_gap(struct backlog *backlog)
{
	struct train_array *trains = &backlog->trains;

	if (!backlog->first || 2 * backlog->first < trains->count)
		return;
	trains->count -= backlog->first;
	memmove(trains->items, trains->items + backlog->first,
		trains->count * sizeof(*trains->items));
	backlog->first = 0;
}

/* Starts the queued bursts for which an output has time and credits in this window. */
static bool serve_output(struct worker *worker, uint32_t gpu, uint32_t number)
{
	const struct fabric *fabric = worker->fabric;
	struct station *station = &fabric->stations[link_index(fabric, gpu, number)];
	struct link_credits *link = link_credits(fabric, gpu, number);
	struct credits *credits = &link->hops[HOP_TO_STATION];
	struct backlog *queue = &link->queue;

	tags_begin_window(&credits->pool, &worker->credit_releases, worker->window_ps);
	for (; queue->first < queue->trains.count; queue->first++) {
		const struct train *burst = &queue->trains.items[queue->first];
		uint64_t ready_ps = max_u64(burst->time_ps, station->link_free_at_ps);
		uint64_t start_ps = max_u64(ready_ps, worker->window_ps);
		uint64_t each_ps = train_request_ps(fabric, burst);

		if (start_ps < worker->window_end_ps &&
		    !credits_take(worker, credits, burst, &start_ps))
			return false;
		if (start_ps >= worker->window_end_ps) {
			wake_at(worker, start_ps);
			break;
		}
		count_queueing(worker, burst, start_ps - burst->time_ps);
		station->link_free_at_ps = start_ps + burst->requests * each_ps;
		/* A sum holds no input's credits. */
		if (!(burst->flags & TRAIN_SUM) &&
		    !credits_leave_switch(worker, burst, start_ps + each_ps))
			return false;
		if (!hold(fabric, gpu, *burst, start_ps + each_ps))
			return false;
	}
	tags_end_window(&credits->pool, &worker->credit_releases);
	close_gap(queue);
	return true;
}

/* With credits, when a burst can start is not known until the window in which it does. */
static bool queue_for_credits(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;

	array_for_each(key, &worker->arrivals) {
		struct train burst = burst_at(worker, *key);

		if (!array_append(&link_credits(fabric, gpu, burst.station)->queue.trains, burst))
			return false;
	}
	worker->arrivals.count = 0;
	worker->inbound.count = 0;
	for (uint32_t i = 0; i < fabric->nr_stations; i++)
		if (link_credits(fabric, gpu, i)->queue.trains.count &&
		    !serve_output(worker, gpu, i))
			return false;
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
	close_gap(backlog);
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
				     &fabric->backlogs[link_index(fabric, gpu, i)]))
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
	    (worker->fabric->groups && !sums_absorb(worker)) ||
	    !(worker->fabric->credits ? queue_for_credits(worker, gpu) :
					queue_departures(worker, gpu)) ||
	    !release_held(worker, gpu) || !sort_keys_again(&worker->sorter, arrivals, length_ps))
		return error_no_memory(&worker->error);
	return 0;
}
