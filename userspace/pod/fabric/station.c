// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The receiving end of the links: has bursts translated, forwards them, and responds. */
#include <inttypes.h>
#include <string.h>

#include "pod/fabric/state.h"

/* Bounds the room for completions, and for data. */
#define MAX_BATCH_REQUESTS (2 * BURST_MAX_REQUESTS)

/* The earliest and the latest of some responses. */
struct responses {
	uint64_t first_ps;
	uint64_t last_ps;
};

/* @forwarded_ps is when the last of the burst's requests has left the station. */
static inline int respond(struct worker *worker, const struct burst *burst, uint64_t forwarded_ps,
			  struct responses *responses)
{
	const struct fabric *fabric = worker->fabric;
	const struct port *port =
		&fabric->ports[burst->source * fabric->nr_stations + burst->station];
	uint64_t stored_ps = forwarded_ps + fabric->store_ps;
	uint64_t response_ps = stored_ps + fabric->response_ps;

	/* A burst takes its tags before it crosses the on-chip fabric to the port. */
	tags_respond(&port->tags, burst->serial, response_ps + fabric->chip_ps);
	responses->first_ps = min_u64(responses->first_ps, response_ps);
	responses->last_ps = max_u64(responses->last_ps, response_ps);
	return unlikely(burst->flags & BURST_AWAITED) ? ops_note_stored(worker, burst, stored_ps) :
							0;
}

static int receive_ideally(struct worker *worker, struct responses *responses)
{
	const struct burst *bursts = worker->arrivals.items;

	for (size_t i = 0, count = worker->arrivals.count; i < count; i++) {
		uint64_t each_ps = request_ps(worker->fabric, bursts[i].bytes);

		if (respond(worker, &bursts[i], bursts[i].time_ps + (bursts[i].count - 1) * each_ps,
			    responses))
			return -1;
	}
	return 0;
}

/* Traffic inside a node has business with the device only when it carries data. */
static bool is_submitted(const struct fabric *fabric, const struct burst *burst)
{
	return (burst->flags & BURST_TRANSLATED) || fabric->job.moves_data;
}

/* Gives each burst of the batch its data, from the sender's memory. */
static bool attach_data(struct worker *worker, const struct burst *bursts, size_t requests)
{
	const struct fabric_job *job = &worker->fabric->job;
	struct batch *batch = &worker->batch;
	char *data;

	if (!array_reserve(&batch->data, requests * worker->fabric->request_bytes))
		return false;
	data = batch->data.items;

	for (size_t i = 0; i < batch->bursts.count; i++) {
		const struct burst *burst = &bursts[i];
		struct linkmmu_burst *submitted = &batch->bursts.items[i];
		struct location from = job->schedule->ops.items[burst->transfer].from;
		size_t bytes = (size_t)burst->count * burst->bytes;

		from.offset += burst->address -
			       placement_target(job->placement, burst->transfer).address;
		placement_read(job->placement, from, data, bytes);
		submitted->data = (uintptr_t)data;
		data += bytes;
		if (!(burst->flags & BURST_TRANSLATED)) {
			submitted->flags = LINKMMU_BURST_PHYSICAL;
			submitted->npa = placement_spa(job->placement, burst->source,
						       burst->address);
		}
	}
	return true;
}

/* Fills the batch from the start of @bursts, and says how many of them it covers. */
static bool build_batch(struct worker *worker, const struct burst *bursts, size_t *count)
{
	const struct fabric *fabric = worker->fabric;
	size_t most = min_u64(*count, fabric->max_batch), requests = 0, taken = 0, i;
	struct batch *batch = &worker->batch;

	if (!array_reserve(&batch->bursts, most))
		return false;
	for (i = 0; i < most && requests + bursts[i].count <= MAX_BATCH_REQUESTS; i++) {
		if (!is_submitted(fabric, &bursts[i]))
			continue;
		requests += bursts[i].count;
		batch->bursts.items[taken++] = (struct linkmmu_burst){
			.time_ps = bursts[i].time_ps,
			.interval_ps = request_ps(fabric, bursts[i].bytes),
			.npa = bursts[i].address,
			.count = bursts[i].count,
			.bytes = bursts[i].bytes,
			.station = bursts[i].station,
			.source = bursts[i].source,
			.op = LINKMMU_OP_WRITE,
		};
	}
	*count = i;
	batch->bursts.count = taken;
	return array_reserve(&batch->completions, requests) &&
	       (!fabric->job.moves_data || attach_data(worker, bursts, requests));
}

static int submit_batch(struct worker *worker, uint32_t gpu)
{
	struct batch *batch = &worker->batch;
	struct linkmmu_submit submit = {
		.size = sizeof(submit),
		.burst_size = sizeof(*batch->bursts.items),
		.completion_size = sizeof(*batch->completions.items),
		.bursts = (uintptr_t)batch->bursts.items,
		.completions = (uintptr_t)batch->completions.items,
		.nr_bursts = batch->bursts.count,
		.nr_completions = batch->completions.room,
	};
	int error;

	if (!submit.nr_bursts)
		return 0;
	error = linkmmu_submit(placement_mmu(worker->fabric->job.placement, gpu), &submit);
	if (!error)
		return 0;
	return error_failed(&worker->error, "the Link MMU of GPU %u refused a burst: %s", gpu,
			    submit.reason ? linkmmu_reason_text(submit.reason) : strerror(-error));
}

static int report_fault(struct worker *worker, uint32_t gpu, const struct burst *burst,
			const struct linkmmu_completion *done)
{
	return error_failed(&worker->error,
			    "a store from GPU %u to GPU %u at 0x%" PRIx64 " faulted: %s (%s)",
			    burst->source, gpu, burst->address, linkmmu_status_name(done->status),
			    linkmmu_cause_name(done->cause));
}

/*
 * Forwards requests that were translated alike, and returns when the last leaves.
 * In order, each leaves a request's time after the one before at the earliest,
 * and since they were translated no further apart than that, all wait equally.
 */
static inline uint64_t forward(struct station *station, bool ordered, uint64_t each_ps,
			       const struct linkmmu_completion *done, struct trip_sums *sums)
{
	uint64_t count = done->count, first_ps = done->done_ps, step_ps = done->done_interval_ps;

	if (ordered) {
		first_ps = max_u64(first_ps, station->forwarded_ps + each_ps);
		step_ps = each_ps;
	}
	sums->station_ps += (time_sum_t)count * (first_ps - done->arrival_ps);
	if (step_ps != each_ps)
		sums->station_ps -= (time_sum_t)(count * (count - 1) / 2) * each_ps;
	station->forwarded_ps = first_ps + (count - 1) * step_ps;
	return station->forwarded_ps;
}

static int forward_batch(struct worker *worker, uint32_t gpu, const struct burst *bursts,
			 size_t count, struct responses *responses)
{
	const struct fabric *fabric = worker->fabric;
	const struct linkmmu_completion *done = worker->batch.completions.items;
	struct station *stations = &fabric->stations[(size_t)gpu * fabric->nr_stations];
	bool ordered = fabric->job.settings->fabric.ordered;

	for (const struct burst *burst = bursts; burst < bursts + count; burst++) {
		struct trip_sums *sums = &worker->totals.trips[burst->flags & BURST_TRANSLATED];
		struct station *station = &stations[burst->station];
		uint64_t each_ps = request_ps(fabric, burst->bytes), last_ps = 0;

		if (is_submitted(fabric, burst)) {
			for (uint32_t left = burst->count; left; left -= done++->count) {
				if (unlikely(done->status))
					return report_fault(worker, gpu, burst, done);
				last_ps = max_u64(last_ps,
						  forward(station, ordered, each_ps, done, sums));
			}
		} else {
			struct linkmmu_completion untranslated = {
				.arrival_ps = burst->time_ps,
				.done_ps = burst->time_ps,
				.done_interval_ps = each_ps,
				.count = burst->count,
			};

			last_ps = forward(station, ordered, each_ps, &untranslated, sums);
		}
		sums->requests += burst->count;
		sums->serialisation_ps += (time_sum_t)(burst->count * each_ps);
		if (respond(worker, burst, last_ps, responses))
			return -1;
	}
	return 0;
}

static int receive_through_mmu(struct worker *worker, uint32_t gpu, struct responses *responses)
{
	for (size_t first = 0, count; first < worker->arrivals.count; first += count) {
		const struct burst *bursts = &worker->arrivals.items[first];

		count = worker->arrivals.count - first;
		if (!build_batch(worker, bursts, &count))
			return error_no_memory(&worker->error);
		if (submit_batch(worker, gpu) ||
		    forward_batch(worker, gpu, bursts, count, responses))
			return -1;
	}
	return 0;
}

int stations_receive(struct worker *worker, uint32_t gpu)
{
	struct responses responses = { .first_ps = NEVER };

	if (worker->fabric->job.ideal ? receive_ideally(worker, &responses) :
					receive_through_mmu(worker, gpu, &responses))
		return -1;

	/* A port may be waiting for the tags. */
	wake_at(worker, responses.first_ps);
	worker->totals.end_ps = max_u64(worker->totals.end_ps, responses.last_ps);
	return 0;
}
