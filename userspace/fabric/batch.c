// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "fabric/engine.h"

void batch_release(struct batch *batch)
{
	array_free(&batch->bursts);
	array_free(&batch->completions);
	array_free(&batch->data);
}

struct linkmmu *entrance_mmu(const struct worker *worker, const struct entrance *entrance)
{
	return placement_mmu_of(worker->fabric->config.placement, entrance->site->gpu,
				entrance->network->number);
}

int batch_show(struct worker *worker, const struct entrance *entrance, struct observed_batch shown)
{
	const struct observer *observer = worker->fabric->config.observer;

	shown.gpu = entrance->site->gpu;
	shown.network = entrance->network->number;
	if (!observer || (shown.network == NETWORK_SCALE_OUT && !observer->sees_nics))
		return 0;
	return observer->translated(observer->context, &shown, &worker->error);
}

/* Returns the number of completions, or -1. */
static ssize_t submit(struct worker *worker, const struct entrance *entrance,
		      const struct linkmmu_burst *bursts, size_t count,
		      struct linkmmu_completion *completions, size_t room)
{
	struct linkmmu_submit args = {
		.size = sizeof(args),
		.burst_size = sizeof(*bursts),
		.completion_size = sizeof(*completions),
		.bursts = (uintptr_t)bursts,
		.completions = (uintptr_t)completions,
		.nr_bursts = count,
		.nr_completions = min_u64(room, UINT32_MAX),
	};
	int cause = linkmmu_submit(entrance_mmu(worker, entrance), &args);
	struct observed_batch shown = {
		.bursts = bursts,
		.nr_bursts = count,
		.completions = completions,
		.nr_completions = args.completions_done,
	};

	if (cause)
		return error_failed(&worker->error, "the Link MMU of GPU %u refused a burst: %s",
				    entrance->site->gpu,
				    args.reason ? linkmmu_reason_text(args.reason) :
						  strerror(-cause));
	return batch_show(worker, entrance, shown) ?: (ssize_t)args.completions_done;
}

int batch_submit_aside(struct worker *worker, const struct entrance *entrance,
		       const struct linkmmu_burst *burst)
{
	struct linkmmu_completion done;

	return submit(worker, entrance, burst, 1, &done, 1) < 0 ? -1 : 0;
}

int batch_flush(struct worker *worker, const struct entrance *entrance)
{
	struct batch *batch = &worker->batch;

	while (batch->submitted < batch->bursts.count) {
		size_t count = min_u64(batch->bursts.count - batch->submitted,
				       worker->fabric->max_batch);
		ssize_t done = submit(worker, entrance, &batch->bursts.items[batch->submitted],
				      count, &batch->completions.items[batch->completions.count],
				      batch->completions.room - batch->completions.count);

		if (done < 0)
			return -1;
		batch->submitted += count;
		batch->completions.count += done;
	}
	return 0;
}
