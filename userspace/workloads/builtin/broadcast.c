// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The root's input goes down the ring in a pipeline, as in NCCL. */
#include "workloads/builtin/algorithms.h"
#include "workloads/builtin/pipeline.h"

static void pass_down(const struct pipeline *pipeline, uint32_t root, uint32_t last,
		      struct span span, uint32_t channel)
{
	uint32_t gpus = pipeline->graph->gpus;

	for (uint32_t hops = 2; hops < gpus; hops++)
		last = pipeline_forward(
			pipeline, last,
			location_at((root + hops - 1) % gpus, BUFFER_OUTPUT, span.offset),
			location_at((root + hops) % gpus, BUFFER_OUTPUT, span.offset), span.bytes,
			channel);
}

int ring_broadcast(const struct collective *collective, const struct workload_request *request,
		   struct workload *workload, struct error *error)
{
	uint32_t root = request->root, hops = request->gpus - 1, first;
	struct pipeline_paths paths = { workload->size, .edges = hops, .hops = hops, .load = 1 };
	struct span whole = { 0, workload->size };
	struct pipeline pipeline;

	if (pipeline_init(&pipeline, &paths, request->settings, workload, error))
		return -1;
	graph_copy(pipeline.graph, location_at(root, BUFFER_INPUT, 0),
		   location_at(root, BUFFER_OUTPUT, 0), whole.bytes);
	first = pipeline_feed(&pipeline, whole, root,
			      location_at((root + 1) % request->gpus, BUFFER_OUTPUT, 0));

	for (uint32_t channel = 0; channel < pipeline.channels; channel++)
		for (uint32_t chunk = 0; chunk < pipeline.chunks; chunk++)
			pass_down(&pipeline, root, pipeline_fed(&pipeline, first, channel, chunk),
				  pipeline_chunk(&pipeline, whole, channel, chunk), channel);
	return 0;
}
