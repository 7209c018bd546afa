// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Takes the bursts that reach a GPU to its Link MMU. */
#include <string.h>

#include "pod/fabric/state.h"

/* Gives each burst of the batch its data, from the sender's memory. */
static bool attach_data(struct worker *worker, const struct burst *bursts, size_t requests)
{
	const struct fabric_job *job = &worker->fabric->job;
	struct batch *batch = &worker->batch;
	char *data;

	if (!array_reserve(&batch->data, requests * worker->fabric->request.bytes))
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

/*
 * Fills the batch from the start of @bursts, and says how many of them it covers.
 * Traffic inside a node has business with the device only when it carries data.
 */
static bool build_batch(struct worker *worker, const struct burst *bursts, size_t *count)
{
	const struct fabric *fabric = worker->fabric;
	struct request_size full = fabric->request;
	bool moves_data = fabric->job.moves_data;
	struct batch *batch = &worker->batch;
	struct linkmmu_burst *next;
	size_t requests;

	*count = min_u64(*count, fabric->max_batch);
	requests = *count * fabric->burst_requests;
	if (!array_reserve(&batch->bursts, *count) || !array_reserve(&batch->completions, requests))
		return false;
	next = batch->bursts.items;

	for (const struct burst *burst = bursts, *end = bursts + *count; burst < end; burst++)
		if ((burst->flags & BURST_TRANSLATED) || moves_data)
			*next++ = (struct linkmmu_burst){
				.time_ps = burst->time_ps,
				.interval_ps = request_ps(full, burst->bytes),
				.npa = burst->address,
				.count = burst->count,
				.bytes = burst->bytes,
				.station = burst->station,
				.source = burst->source,
				.op = LINKMMU_OP_WRITE,
			};
	batch->bursts.count = next - batch->bursts.items;
	return !moves_data || attach_data(worker, bursts, requests);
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

	error = linkmmu_submit(placement_mmu(worker->fabric->job.placement, gpu), &submit);
	if (!error)
		return 0;
	return error_failed(&worker->error, "the Link MMU of GPU %u refused a burst: %s", gpu,
			    submit.reason ? linkmmu_reason_text(submit.reason) : strerror(-error));
}

int batch_translate(struct worker *worker, uint32_t gpu, const struct burst *bursts, size_t *count)
{
	if (!build_batch(worker, bursts, count))
		return error_no_memory(&worker->error);
	return worker->batch.bursts.count ? submit_batch(worker, gpu) : 0;
}
