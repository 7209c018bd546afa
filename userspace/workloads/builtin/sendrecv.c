// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Every GPU stores its input into the next one's output, as in nccl-tests. */
#include "workloads/channels.h"

int workload_sendrecv(const struct workload_request *request, struct workload *workload,
		      struct error *error)
{
	if (workload_init(workload, request, "sendrecv", request->gpus, 1, error))
		return -1;
	workload->channels = channels_for_step(request->settings, workload->size);

	for (uint32_t gpu = 0; gpu < request->gpus; gpu++) {
		struct location from = location_at(gpu, BUFFER_INPUT, 0);
		struct location to = location_at((gpu + 1) % request->gpus, BUFFER_OUTPUT, 0);

		transfer_on_channels(request->settings, workload, from, to, workload->size);
		graph_expect(&workload->graph, to, from, workload->size);
	}
	return workload_finish_exchange(request, workload, error);
}
