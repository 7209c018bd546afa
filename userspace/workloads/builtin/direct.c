// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each GPU owns a slice. All the others store their terms of it there, or get it from there. */
#include "util/macros.h"
#include "workloads/builtin/algorithms.h"
#include "workloads/channels.h"

struct slice {
	const struct settings *settings;
	struct graph *graph;
	uint32_t channels;
	uint32_t owner;
	struct span span; /* in the larger buffer */
};

/* The peers spread the load already, so take the fewest channels that leave it nearly even. */
static uint32_t count_channels(const struct settings *settings, uint32_t peers, uint64_t bytes)
{
	uint32_t stations = settings->mmu.stations, channels = 1;

	for (;; channels++) {
		uint32_t pieces = peers * channels;
		uint32_t idle = (stations - pieces % stations) % stations;

		if (idle * NEGLIGIBLE_PART <= pieces)
			break;
	}
	return choose_channels(settings, bytes,
			       min_u64(channels, bytes / settings->fabric.request));
}

/* Pieces take the stations in turn, by the peer's distance, which is the same at both ends. */
static void send_slice(const struct slice *slice, uint32_t after, struct location from,
		       struct location to)
{
	uint32_t gpus = slice->graph->gpus, distance = (to.gpu + gpus - from.gpu) % gpus;
	struct span whole = { 0, slice->span.bytes };

	for (uint32_t i = 0; i < slice->channels; i++) {
		struct span piece = span_part(slice->settings, whole, i, slice->channels);
		uint32_t channel = channel_by_station(slice->settings, from.gpu, to.gpu,
						      distance * slice->channels + i);

		if (piece.bytes)
			transfer_after(slice->graph, after, location_after(from, piece.offset),
				       location_after(to, piece.offset), piece.bytes, channel);
	}
}

static struct location slice_at(const struct slice *slice, uint32_t gpu, enum buffer buffer)
{
	return location_at(gpu, buffer, slice->span.offset);
}

static struct location term_from(const struct slice *slice, uint32_t peer)
{
	return location_at(slice->owner, BUFFER_STAGING,
			   (peer - (peer > slice->owner)) * slice->span.bytes);
}

/* Returns the last step. */
static uint32_t sum_slice(const struct slice *slice, struct location result)
{
	struct graph *graph = slice->graph;
	uint32_t first, last;

	first = graph_copy(graph, slice_at(slice, slice->owner, BUFFER_INPUT), result,
			   slice->span.bytes);
	for (uint32_t peer = 0; peer < graph->gpus; peer++)
		if (peer != slice->owner)
			send_slice(slice, NO_OP, slice_at(slice, peer, BUFFER_INPUT),
				   term_from(slice, peer));

	last = graph_wait(graph, slice->owner, 0);
	for (uint32_t op = first; op < last; op++)
		graph_depend(graph, op, last);
	for (uint32_t peer = 0; peer < graph->gpus; peer++)
		if (peer != slice->owner)
			last = reduce_after(graph, last, term_from(slice, peer), result,
					    slice->span.bytes);
	return last;
}

static void hand_out(const struct slice *slice, uint32_t after, struct location from)
{
	for (uint32_t peer = 0; peer < slice->graph->gpus; peer++)
		if (peer != slice->owner)
			send_slice(slice, after, from, slice_at(slice, peer, BUFFER_OUTPUT));
}

static void allreduce_slice(const struct slice *slice)
{
	struct location result = slice_at(slice, slice->owner, BUFFER_OUTPUT);

	hand_out(slice, sum_slice(slice, result), result);
}

static void allgather_slice(const struct slice *slice)
{
	struct location input = location_at(slice->owner, BUFFER_INPUT, 0);

	graph_copy(slice->graph, input, slice_at(slice, slice->owner, BUFFER_OUTPUT),
		   slice->span.bytes);
	hand_out(slice, NO_OP, input);
}

static void reducescatter_slice(const struct slice *slice)
{
	sum_slice(slice, location_at(slice->owner, BUFFER_OUTPUT, 0));
}

static int build_direct(const struct workload_request *request, struct workload *workload,
			void (*add_slice)(const struct slice *slice), uint32_t rounds,
			struct error *error)
{
	struct slice slice = { .settings = request->settings, .graph = &workload->graph };
	uint64_t gpus = request->gpus, pieces;

	slice.channels = count_channels(slice.settings, gpus - 1, workload->size / gpus);
	workload->channels = slice.channels;
	pieces = min_u64(gpus * slice.channels, workload->size);
	if (workload_check_transfers(workload, pieces * rounds * (gpus - 1), error))
		return -1;

	workload->graph.goes_in_waves = true;
	for (slice.owner = 0; slice.owner < gpus; slice.owner++) {
		slice.span = span_of_gpu(slice.settings, workload, slice.owner);
		if (slice.span.bytes)
			add_slice(&slice);
	}
	return 0;
}

int direct_allreduce(const struct workload_request *request, struct workload *workload,
		     struct error *error)
{
	return build_direct(request, workload, allreduce_slice, 2, error);
}

int direct_allgather(const struct workload_request *request, struct workload *workload,
		     struct error *error)
{
	return build_direct(request, workload, allgather_slice, 1, error);
}

int direct_reducescatter(const struct workload_request *request, struct workload *workload,
			 struct error *error)
{
	return build_direct(request, workload, reducescatter_slice, 1, error);
}
