// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/exchange.h"

#include "workloads/nccl/nccl.h"

void transfer_on_channels(const struct settings *settings, struct workload *workload,
			  struct location from, struct location to, uint64_t bytes)
{
	/* NCCL cuts a message up by itself. */
	if (settings->runtime == RUNTIME_NCCL)
		workload->channels = 1;
	for (uint32_t channel = 0; channel < workload->channels; channel++) {
		struct span piece = span_part(settings, (struct span){ 0, bytes }, channel,
					      workload->channels);

		if (piece.bytes)
			graph_transfer(&workload->graph, location_after(from, piece.offset),
				       location_after(to, piece.offset), piece.bytes, channel);
	}
}

void transfer_packed(const struct settings *settings, struct workload *workload,
		     uint64_t (*bytes_between)(const void *context, uint32_t source, uint32_t peer),
		     const void *context)
{
	uint64_t received[POD_MAX_GPUS] = {};

	for (uint32_t source = 0; source < workload->ranks; source++) {
		uint64_t sent = 0;

		for (uint32_t peer = 0; peer < workload->ranks; peer++) {
			struct location from = location_at(source, BUFFER_INPUT, sent);
			struct location to = location_at(peer, BUFFER_OUTPUT, received[peer]);
			uint64_t bytes = bytes_between(context, source, peer);

			if (!bytes)
				continue;
			if (peer == source)
				graph_copy(&workload->graph, from, to, bytes);
			else
				transfer_on_channels(settings, workload, from, to, bytes);
			graph_expect(&workload->graph, to, from, bytes);
			sent += bytes;
			received[peer] += bytes;
		}
	}
}

int workload_finish_exchange(const struct workload_request *request, struct workload *workload,
			     struct error *error)
{
	if (request->settings->runtime == RUNTIME_NONE || !nccl_exchange(request, workload, error))
		return workload_finish(workload, error);
	workload_free(workload);
	return -1;
}

/* Every GPU stores one share of its input straight into each GPU's output, all at once. */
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

/* Every GPU stores its input into the next one's output, as in nccl-tests. */
int workload_sendrecv(const struct workload_request *request, struct workload *workload,
		      struct error *error)
{
	if (workload_init(workload, request, "sendrecv", request->gpus, 1, error))
		return -1;
	workload->channels = channels_for_hop(request->settings, workload->size);

	for (uint32_t gpu = 0; gpu < request->gpus; gpu++) {
		struct location from = location_at(gpu, BUFFER_INPUT, 0);
		struct location to = location_at((gpu + 1) % request->gpus, BUFFER_OUTPUT, 0);

		transfer_on_channels(request->settings, workload, from, to, workload->size);
		graph_expect(&workload->graph, to, from, workload->size);
	}
	return workload_finish_exchange(request, workload, error);
}
