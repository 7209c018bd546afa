// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/batch.h"

#include <string.h>

#include "pod/fabric/group.h"

/* Reads what a store carries from the sender's memory, into @room. A load has a place waiting. */
static void attach_to_burst(const struct fabric *fabric, const struct train *train,
			    struct linkmmu_burst *burst, char *room)
{
	const struct placement *placement = fabric->job.placement;
	uint64_t offset = burst->npa - placement_target(placement, train->transfer).address;
	struct location from = fabric_op(fabric, train->transfer)->from;

	if (train->flags & TRAIN_LOAD) {
		burst->data = (uintptr_t)sum_term(fabric, train->transfer, offset);
	} else {
		from.offset += offset;
		placement_read(placement, from, room, train_burst_bytes(train));
		burst->data = (uintptr_t)room;
	}
	if (!(train->flags & TRAIN_TRANSLATED)) {
		burst->flags = LINKMMU_BURST_PHYSICAL;
		burst->npa = placement_spa(placement, train->source, burst->npa);
	}
}

static bool attach_data(struct worker *worker, const uint64_t *keys, size_t count)
{
	const struct fabric *fabric = worker->fabric;
	struct batch *batch = &worker->batch;
	struct linkmmu_burst *burst = batch->bursts.items;
	char *data;

	if (!array_reserve(&batch->data,
			   batch->bursts.count * fabric->burst_requests * fabric->request_bytes))
		return false;
	data = batch->data.items;

	for (const uint64_t *key = keys; key < keys + count; key++) {
		const struct train *train = &worker->inbound.items[key_train(*key)].train;

		if (train->flags & TRAIN_OWN)
			continue;
		if (!(train->flags & TRAIN_PROBE))
			attach_to_burst(fabric, train, burst, data);
		data += train_burst_bytes(train);
		burst++;
	}
	return true;
}

static inline uint8_t op_of_train(uint8_t flags)
{
	static const uint8_t ops[] = {
		[0] = LINKMMU_OP_WRITE,
		[TRAIN_PROBE] = LINKMMU_OP_PREFETCH,
		[TRAIN_LOAD] = LINKMMU_OP_READ,
	};

	return ops[flags & (TRAIN_PROBE | TRAIN_LOAD)];
}

static __always_inline bool fill_batch(struct worker *worker, const uint64_t *keys, size_t count,
				       uint8_t possible_flags)
{
	const struct fabric *fabric = worker->fabric;
	uint64_t window_ps = worker->window_ps + fabric->network_ps;
	struct inbound *inbounds = worker->inbound.items;
	bool moves_data = fabric->job.moves_data;
	struct batch *batch = &worker->batch;
	struct linkmmu_burst *next;

	if (!array_reserve(&batch->bursts, count) ||
	    !array_reserve(&batch->completions, count * fabric->burst_requests))
		return false;
	next = batch->bursts.items;

	for (const uint64_t *key = keys; key < keys + count; key++) {
		struct inbound *inbound = &inbounds[key_train(*key)];
		struct train *train = &inbound->train;
		uint8_t flags = train->flags & possible_flags;

		if (!(flags & (TRAIN_TRANSLATED | TRAIN_PROBE)) &&
		    !batch_takes_untranslated(moves_data, flags))
			continue;
		*next++ = (struct linkmmu_burst){
			.time_ps = window_ps + key_time_ps(*key),
			.interval_ps = inbound->request_ps,
			.npa = train->address,
			.count = train->requests,
			.bytes = train->bytes,
			.station = train->station,
			.source = train->source,
			.op = op_of_train(flags),
		};
		train->address += train_burst_bytes(train);
	}
	batch->bursts.count = next - batch->bursts.items;
	return !moves_data || attach_data(worker, keys, count);
}

ssize_t submit_bursts(struct worker *worker, uint32_t gpu, const struct linkmmu_burst *bursts,
		      size_t count, struct linkmmu_completion *completions, size_t room)
{
	const struct observer *observer = worker->fabric->job.observer;
	struct linkmmu_submit submit = {
		.size = sizeof(submit),
		.burst_size = sizeof(*bursts),
		.completion_size = sizeof(*completions),
		.bursts = (uintptr_t)bursts,
		.completions = (uintptr_t)completions,
		.nr_bursts = count,
		.nr_completions = room,
	};
	int cause = linkmmu_submit(placement_mmu(worker->fabric->job.placement, gpu), &submit);
	struct observed_batch shown = {
		.gpu = gpu,
		.bursts = bursts,
		.nr_bursts = count,
		.completions = completions,
		.nr_completions = submit.completions_done,
	};

	if (cause)
		return error_failed(&worker->error, "the Link MMU of GPU %u refused a burst: %s",
				    gpu,
				    submit.reason ? linkmmu_reason_text(submit.reason) :
						    strerror(-cause));
	if (observer && observer->translated(observer->context, &shown, &worker->error))
		return -1;
	return submit.completions_done;
}

int batch_submit_up_to(struct worker *worker, uint32_t gpu, size_t end)
{
	struct batch *batch = &worker->batch;
	ssize_t done;

	if (end == batch->submitted)
		return 0;
	done = submit_bursts(worker, gpu, &batch->bursts.items[batch->submitted],
			     end - batch->submitted,
			     &batch->completions.items[batch->completions.count],
			     batch->completions.room - batch->completions.count);
	if (done < 0)
		return -1;
	batch->submitted = end;
	batch->completions.count += done;
	return 0;
}

int batch_build(struct worker *worker, const uint64_t *keys, size_t count)
{
	const struct fabric *fabric = worker->fabric;

	if (fabric->plain ? !fill_batch(worker, keys, count, TRAIN_PLAIN_FLAGS) :
			    !fill_batch(worker, keys, count, TRAIN_ALL_FLAGS))
		return error_no_memory(&worker->error);
	worker->batch.submitted = 0;
	worker->batch.completions.count = 0;
	return 0;
}
