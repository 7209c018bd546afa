// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Every GPU stores one share of its input straight into each GPU's output, all at once. */
#include "workloads/workload.h"

int workload_alltoall(const struct workload_request *request, struct workload *workload,
		      struct error *error)
{
	struct graph *graph = &workload->graph;
	uint32_t gpus = request->gpus;
	uint64_t share;

	if (workload_init(workload, request, "alltoall", gpus, gpus, error))
		return -1;
	share = workload->size / gpus;

	for (uint32_t source = 0; source < gpus; source++) {
		for (uint32_t peer = 0; peer < gpus; peer++) {
			struct location from = location_at(source, BUFFER_INPUT, peer * share);
			struct location to = location_at(peer, BUFFER_OUTPUT, source * share);

			if (peer == source)
				graph_copy(graph, from, to, share);
			else
				graph_transfer(graph, from, to, share, 0);
			graph_expect(graph, to, from, share);
		}
	}
	return workload_finish_exchange(request, workload, error);
}
