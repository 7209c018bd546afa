// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/station.h"

#include "pod/fabric/batch.h"
#include "pod/fabric/credits.h"
#include "pod/fabric/driver.h"
#include "pod/fabric/group.h"
#include "pod/fabric/ops.h"

/* A contribution took no tags. */
static int reply_in_group(struct worker *worker, const struct train *burst, uint64_t tags_back_ps)
{
	if (burst->flags & TRAIN_OWN)
		group_deliver(worker->fabric, burst);
	if (burst->flags & TRAIN_LEG && !multicast_repay(worker, burst, LOAN_TAGS, tags_back_ps))
		return error_no_memory(&worker->error);
	return 0;
}

/* Tells the port when it has back the tags of the bursts that were forwarded. */
static int send_reply(struct worker *worker, struct inbound *inbound)
{
	const struct observer *observer = worker->fabric->job.observer;
	const struct train *train = &inbound->train;
	struct reply reply = {
		.time_ps = inbound->next_forward_ps - inbound->forwarded * train->period_ps +
			   worker->fabric->tags_back_ps,
		.period_ps = train->period_ps,
		.station = train->station,
		.bursts = inbound->forwarded,
		.tags = train->requests,
	};
	struct reply *slot;

	if (unlikely(observer) && observer->stored && !(train->flags & TRAIN_PROBE))
		observer->stored(observer->context, train->transfer,
				 inbound->next_forward_ps - train->period_ps +
					 worker->fabric->store_ps);
	inbound->forwarded = 0;
	if (unlikely(train->flags & (TRAIN_LEG | TRAIN_SUM)))
		return reply_in_group(worker, train, reply.time_ps);
	slot = array_push(&worker->replies[train->source]);
	if (unlikely(!slot))
		return error_no_memory(&worker->error);
	/* A large pod has more of these arrays than the processor can follow by itself. */
	__builtin_prefetch((char *)slot + CACHE_LINE, 1);
	*slot = reply;
	return 0;
}

/* Answers the next burst of @inbound, whose last request left the station at @forwarded_ps. */
static inline int respond(struct worker *worker, struct inbound *inbound, uint64_t forwarded_ps)
{
	if (unlikely(forwarded_ps != inbound->next_forward_ps) && inbound->forwarded &&
	    send_reply(worker, inbound))
		return -1;
	inbound->next_forward_ps = forwarded_ps + inbound->train.period_ps;
	inbound->forwarded++;
	if (unlikely(inbound->train.flags & TRAIN_AWAITED))
		return ops_note_stored(worker, &inbound->train,
				       forwarded_ps + worker->fabric->store_ps);
	return 0;
}

/*
 * Forwards requests that take @link_ps together, and returns when the last leaves.
 * They are ready no more than a request's time apart, so in order they follow the
 * first at the link's rate, and all wait as long as it does.
 */
static inline uint64_t forward_in_order(struct station *station, uint64_t first_ready_ps,
					uint64_t each_ps, uint64_t link_ps)
{
	station->forwarded_ps = max_u64(first_ready_ps - each_ps, station->forwarded_ps) + link_ps;
	return station->forwarded_ps;
}

/* For a burst whose requests need no translation, or no more. */
static uint64_t forward_at_once(struct station *station, bool ordered,
				const struct inbound *inbound, uint64_t arrival_ps)
{
	uint64_t last_ps = arrival_ps + inbound->burst_ps - inbound->request_ps;

	if (ordered)
		return forward_in_order(station, arrival_ps, inbound->request_ps,
					inbound->burst_ps);
	station->forwarded_ps = max_u64(station->forwarded_ps, last_ps);
	return last_ps;
}

/*
 * For a translated burst, whose completions start at *next. Adds the times that its
 * requests spend at the station to *sum_ps.
 */
static uint64_t forward_translated(struct station *station, bool ordered,
				   const struct inbound *inbound,
				   const struct linkmmu_completion **next, __uint128_t *sum_ps)
{
	uint64_t each_ps = inbound->request_ps, last_ps = 0;

	for (uint32_t left = inbound->train.requests; left; left -= (*next)++->count) {
		const struct linkmmu_completion *done = *next;
		uint64_t count = done->count, first_ps = done->done_ps,
			 step_ps = done->done_interval_ps;

		if (ordered) {
			first_ps = forward_in_order(station, first_ps, each_ps, count * each_ps) -
				   (count - 1) * each_ps;
			step_ps = each_ps;
		}
		last_ps = max_u64(last_ps, first_ps + (count - 1) * step_ps);
		*sum_ps += (__uint128_t)count * (first_ps - done->arrival_ps) -
			   (__uint128_t)(count * (count - 1) / 2) * (each_ps - step_ps);
	}
	station->forwarded_ps = max_u64(station->forwarded_ps, last_ps);
	return last_ps;
}

static __always_inline int forward_bursts(struct worker *worker, uint32_t gpu, const uint64_t *keys,
					  size_t count, uint8_t possible_flags)
{
	const struct fabric *fabric = worker->fabric;
	const struct linkmmu_completion *done = worker->batch.completions.items;
	struct station *stations = &fabric->stations[link_index(fabric, gpu, 0)];
	uint8_t translated = fabric->job.ideal ? 0 : TRAIN_TRANSLATED;
	bool ordered = fabric->job.settings->fabric.ordered;
	struct inbound *inbounds = worker->inbound.items;
	__uint128_t sum_ps = 0;

	for (const uint64_t *key = keys; key < keys + count; key++) {
		struct inbound *inbound = &inbounds[key_train(*key)];
		struct station *station = &stations[inbound->train.station];
		uint8_t flags = inbound->train.flags & possible_flags;
		uint64_t last_ps;

		if (unlikely(flags & TRAIN_PROBE)) {
			last_ps = forward_at_once(station, ordered, inbound, done++->done_ps);
		} else if (!(flags & translated)) {
			last_ps = forward_at_once(station, ordered, inbound,
						  worker->window_ps + fabric->network_ps +
							  key_time_ps(*key));
			if (batch_takes_untranslated(fabric->job.moves_data, flags))
				for (uint32_t left = inbound->train.requests; left;)
					left -= done++->count;
		} else if (likely(ordered && done->count == inbound->train.requests)) {
			/* The usual case of the one below. */
			last_ps = forward_in_order(station, done->done_ps, inbound->request_ps,
						   inbound->burst_ps);
			sum_ps += (__uint128_t)done->count * (last_ps + inbound->request_ps -
							      inbound->burst_ps - done->arrival_ps);
			done++;
		} else {
			const struct linkmmu_completion *next = done;

			last_ps = forward_translated(
				station, ordered, inbound, &next,
				&worker->totals.trips[TRIPS_TRANSLATED].station_ps);
			done = next;
		}
		if (respond(worker, inbound, last_ps))
			return -1;
	}
	worker->totals.trips[TRIPS_TRANSLATED].station_ps += sum_ps;
	return 0;
}

/* The requests of a burst count as having left back to back, up to the last. */
static int return_credits(struct worker *worker, uint32_t gpu)
{
	array_for_each(inbound, &worker->inbound) {
		uint64_t first_ps = inbound->next_forward_ps - inbound->burst_ps +
				    inbound->request_ps;

		if (!credits_leave_station(worker, gpu, &inbound->train, first_ps))
			return error_no_memory(&worker->error);
	}
	return 0;
}

int stations_receive(struct worker *worker, uint32_t gpu)
{
	const struct fabric *fabric = worker->fabric;
	size_t most = fabric->job.ideal ? SIZE_MAX : fabric->max_batch;

	for (size_t first = 0, count; first < worker->arrivals.count; first += count) {
		const uint64_t *keys = &worker->arrivals.items[first];

		count = min_u64(worker->arrivals.count - first, most);
		if (!fabric->job.ideal &&
		    (batch_build(worker, keys, count) || driver_submit(worker, gpu)))
			return -1;
		if (fabric->plain ? forward_bursts(worker, gpu, keys, count, TRAIN_PLAIN_FLAGS) :
				    forward_bursts(worker, gpu, keys, count, TRAIN_ALL_FLAGS))
			return -1;
	}
	if (fabric->credits && return_credits(worker, gpu))
		return -1;
	array_for_each(inbound, &worker->inbound)
		if (inbound->forwarded && send_reply(worker, inbound))
			return -1;

	/* A port that waits for these tags has not seen yet when it will have them. */
	if (worker->arrivals.count)
		wake_at(worker, worker->window_ps + fabric->network_ps + fabric->tags_back_ps);
	return 0;
}
