// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The switch planes, seen from one destination: an output queue for each station.
 * A burst is cut through, and holds its output for as long as it held its port.
 */
#include <string.h>

#include "pod/fabric/state.h"

/* Appends the bursts that left for @gpu in this window to the arrivals, in order. */
static bool take_departures(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;

	/* Workers own ranges of sources, so bursts with equal times stay in their order. */
	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		worker->inbox[i] = fabric->workers[i].outboxes[gpu];
		fabric->workers[i].outboxes[gpu].count = 0;
	}
	return sort_bursts_into(&worker->sorter, worker->inbox, fabric->job.workers,
				worker->window_ps, worker->window_end_ps, &worker->arrivals);
}

/* Moves the held bursts that arrive by @horizon_ps to the arrivals. */
static bool release_held(struct worker *worker, uint32_t gpu, uint64_t horizon_ps)
{
	const struct fabric *fabric = worker->fabric;

	for (uint32_t i = 0; i < fabric->nr_stations; i++) {
		struct backlog *backlog = &fabric->backlogs[gpu * fabric->nr_stations + i];
		burst_array_t *held = &backlog->bursts;
		size_t first = backlog->first;

		for (; first < held->count && held->items[first].time_ps <= horizon_ps; first++)
			if (!array_append(&worker->arrivals, held->items[first]))
				return false;
		if (first < held->count)
			wake_at(worker, held->items[first].time_ps - fabric->network_ps);

		/* Closing the gap only when it is half keeps a long queue cheap. */
		if (first && 2 * first >= held->count) {
			held->count -= first;
			memmove(held->items, held->items + first,
				held->count * sizeof(*held->items));
			first = 0;
		}
		backlog->first = first;
	}
	fabric->gpus[gpu].held_bursts -= worker->arrivals.count;
	return true;
}

static bool hold(struct worker *worker, uint32_t gpu, const struct burst *burst)
{
	const struct fabric *fabric = worker->fabric;
	struct backlog *backlog = &fabric->backlogs[gpu * fabric->nr_stations + burst->station];

	if (!array_append(&backlog->bursts, *burst))
		return false;
	fabric->gpus[gpu].held_bursts++;
	wake_at(worker, burst->time_ps - fabric->network_ps);
	return true;
}

/* Gives the bursts from @first on their times of arrival, and holds the late ones back. */
static bool queue_departures(struct worker *worker, uint32_t gpu, size_t first, uint64_t horizon_ps)
{
	const struct fabric *fabric = worker->fabric;
	struct station *stations = &fabric->stations[(size_t)gpu * fabric->nr_stations];
	struct burst *bursts = worker->arrivals.items;
	struct request_size full = fabric->request;
	uint64_t network_ps = fabric->network_ps;
	size_t arrived = first;

	for (size_t i = first, count = worker->arrivals.count; i < count; i++) {
		struct burst *burst = &bursts[i];
		struct station *station = &stations[burst->station];
		uint64_t each_ps = request_ps(full, burst->bytes), start_ps = burst->time_ps;

		if (station->link_free_at_ps > start_ps) {
			start_ps = station->link_free_at_ps;
			worker->totals.trips[burst->flags & BURST_TRANSLATED].switch_queue_ps +=
				(time_sum_t)(start_ps - burst->time_ps) * burst->count;
		}
		station->link_free_at_ps = start_ps + burst->count * each_ps;
		start_ps += network_ps + each_ps;

		if (unlikely(start_ps > horizon_ps)) {
			burst->time_ps = start_ps;
			if (!hold(worker, gpu, burst))
				return false;
			continue;
		}
		if (arrived != i)
			bursts[arrived] = *burst;
		bursts[arrived++].time_ps = start_ps;
	}
	worker->arrivals.count = arrived;
	return true;
}

int switch_forward(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	/*
	 * Whatever leaves in a later window arrives after this. Only a Link MMU, which
	 * the stations share, needs the bursts of different stations in order.
	 */
	uint64_t horizon_ps = fabric->job.ideal ? NEVER :
						  worker->window_end_ps + fabric->network_ps;
	size_t released;

	worker->arrivals.count = 0;
	if (fabric->gpus[gpu].held_bursts && !release_held(worker, gpu, horizon_ps))
		return error_no_memory(&worker->error);
	released = worker->arrivals.count;

	if (!take_departures(worker, gpu) || !queue_departures(worker, gpu, released, horizon_ps) ||
	    (!fabric->job.ideal && !sort_bursts(&worker->sorter, &worker->arrivals)))
		return error_no_memory(&worker->error);
	return 0;
}
