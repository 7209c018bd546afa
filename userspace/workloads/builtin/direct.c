// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each GPU owns a shard. All the others store their terms of it there, or get it from there. */
#include "util/macros.h"
#include "workloads/builtin/algorithms.h"
#include "workloads/channels.h"

struct shard {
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
static void send_shard(const struct shard *shard, uint32_t after, struct location from,
		       struct location to)
{
	uint32_t gpus = shard->graph->gpus, distance = (to.gpu + gpus - from.gpu) % gpus;
	struct span whole = { 0, shard->span.bytes };

	for (uint32_t i = 0; i < shard->channels; i++) {
		struct span piece = span_part(shard->settings, whole, i, shard->channels);
		uint32_t channel = channel_by_station(shard->settings, from.gpu, to.gpu,
						      distance * shard->channels + i);

		if (piece.bytes)
			transfer_after(shard->graph, after, location_after(from, piece.offset),
				       location_after(to, piece.offset), piece.bytes, channel);
	}
}

static struct location shard_at(const struct shard *shard, uint32_t gpu, enum buffer buffer)
{
	return location_at(gpu, buffer, shard->span.offset);
}

static struct location term_from(const struct shard *shard, uint32_t peer)
{
	return location_at(shard->owner, BUFFER_LANDING,
			   (peer - (peer > shard->owner)) * shard->span.bytes);
}

/* Returns the last operation. */
static uint32_t sum_shard(const struct shard *shard, struct location result)
{
	struct graph *graph = shard->graph;
	uint32_t first, last;

	first = graph_copy(graph, shard_at(shard, shard->owner, BUFFER_INPUT), result,
			   shard->span.bytes);
	for (uint32_t peer = 0; peer < graph->gpus; peer++)
		if (peer != shard->owner)
			send_shard(shard, NO_OP, shard_at(shard, peer, BUFFER_INPUT),
				   term_from(shard, peer));

	last = graph_wait(graph, shard->owner, 0);
	for (uint32_t op = first; op < last; op++)
		graph_depend(graph, op, last);
	for (uint32_t peer = 0; peer < graph->gpus; peer++)
		if (peer != shard->owner)
			last = reduce_after(graph, last, term_from(shard, peer), result,
					    shard->span.bytes);
	return last;
}

static void hand_out(const struct shard *shard, uint32_t after, struct location from)
{
	for (uint32_t peer = 0; peer < shard->graph->gpus; peer++)
		if (peer != shard->owner)
			send_shard(shard, after, from, shard_at(shard, peer, BUFFER_OUTPUT));
}

static void add_shard(const struct shard *shard, const struct collective *collective)
{
	struct location input = location_at(shard->owner, BUFFER_INPUT, 0);
	struct location result = shard_at(shard, shard->owner, BUFFER_OUTPUT);

	if (collective->scatters) {
		sum_shard(shard, location_at(shard->owner, BUFFER_OUTPUT, 0));
	} else if (collective->sums) {
		hand_out(shard, sum_shard(shard, result), result);
	} else {
		graph_copy(shard->graph, input, result, shard->span.bytes);
		hand_out(shard, NO_OP, input);
	}
}

int direct_collective(const struct collective *collective, const struct workload_request *request,
		      struct workload *workload, struct error *error)
{
	struct shard shard = { .settings = request->settings, .graph = &workload->graph };
	uint64_t gpus = request->gpus, pieces;

	shard.channels = count_channels(shard.settings, gpus - 1, workload->size / gpus);
	workload->channels = shard.channels;
	pieces = min_u64(gpus * shard.channels, workload->size);
	if (workload_check_transfers(workload, pieces * collective->rounds * (gpus - 1), error))
		return -1;

	workload->graph.goes_in_waves = true;
	for (shard.owner = 0; shard.owner < gpus; shard.owner++) {
		shard.span = span_of_gpu(shard.settings, workload, shard.owner);
		if (shard.span.bytes)
			add_shard(&shard, collective);
	}
	return 0;
}
