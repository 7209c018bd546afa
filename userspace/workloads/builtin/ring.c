// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each GPU owns a shard, and each channel a piece of every shard. A piece goes once round the
 * ring towards its owner to be summed, and once round from its owner to be handed out.
 * Its way is a strand of the graph.
 */
#include "util/macros.h"
#include "workloads/builtin/algorithms.h"
#include "workloads/channels.h"

struct piece {
	struct span span; /* in the larger buffer */
	uint64_t offset_in_share;
	uint32_t owner;
	uint32_t channel;
};

struct ring {
	uint32_t gpus;
	bool sums;
	bool hands_out;
	bool with_data; /* A reduction takes no time, so a run without data leaves it out. */
	struct piece pieces[];
};

static struct location piece_at(const struct ring *ring, const struct piece *piece, uint32_t hops,
				enum buffer buffer)
{
	uint32_t gpu = piece->owner + hops;

	return location_at(gpu < ring->gpus ? gpu : gpu - ring->gpus, buffer, piece->span.offset);
}

/* In an all-reduce the whole sum overwrites each partial one, which it has read by then. */
static enum buffer landing_buffer(const struct ring *ring)
{
	return ring->hands_out ? BUFFER_OUTPUT : BUFFER_LANDING;
}

/* Where the sum of the terms of the GPUs from 1 up to @hops after the owner is. */
static struct location sum_at(const struct ring *ring, const struct piece *piece, uint32_t hops)
{
	if (hops == 1)
		return piece_at(ring, piece, hops, BUFFER_INPUT);
	if (hops == ring->gpus && !ring->hands_out)
		return location_at(piece->owner, BUFFER_OUTPUT, piece->offset_in_share);
	return piece_at(ring, piece, hops, landing_buffer(ring));
}

static void make_sum_op(const struct ring *ring, const struct piece *piece, uint32_t index,
			struct op *op)
{
	uint32_t hops = 2 + (index >> ring->with_data);

	op->from = sum_at(ring, piece, hops - 1);
	op->to = sum_at(ring, piece, hops);
	if (ring->with_data && index % 2) {
		op->kind = OP_REDUCE;
		op->from = piece_at(ring, piece, hops, BUFFER_INPUT);
	}
}

static bool make_op(const void *state, uint32_t strand, uint32_t index, struct op *op)
{
	const struct ring *ring = state;
	const struct piece *piece = &ring->pieces[strand];
	uint32_t until_owned = ring->sums ? (ring->gpus - 1) << ring->with_data : 1;

	*op = (struct op){ .bytes = piece->span.bytes,
			   .channel = piece->channel,
			   .kind = OP_TRANSFER };
	if (index >= until_owned) {
		index -= until_owned;
		op->from = piece_at(ring, piece, index, BUFFER_OUTPUT);
		op->to = piece_at(ring, piece, index + 1, BUFFER_OUTPUT);
		return ring->hands_out && index + 1 < ring->gpus;
	}
	if (ring->sums) {
		make_sum_op(ring, piece, index, op);
	} else {
		op->kind = OP_COPY;
		op->from = location_at(piece->owner, BUFFER_INPUT, piece->offset_in_share);
		op->to = piece_at(ring, piece, 0, BUFFER_OUTPUT);
	}
	return true;
}

/* Returns how many are not empty. */
static uint32_t cut_pieces(const struct settings *settings, const struct workload *workload,
			   struct piece *pieces)
{
	uint32_t count = 0;

	for (uint32_t owner = 0; owner < workload->graph.gpus; owner++) {
		struct span shard = span_of_gpu(settings, workload, owner);

		for (uint32_t channel = 0; channel < workload->channels; channel++) {
			struct span span = span_part(settings, shard, channel, workload->channels);

			if (span.bytes)
				pieces[count++] = (struct piece){ span, span.offset - shard.offset,
								  owner, channel };
		}
	}
	return count;
}

static void import_neighbours(const struct ring *ring, struct workload *workload)
{
	for (uint32_t gpu = 0; gpu < ring->gpus; gpu++) {
		uint32_t next = (gpu + 1) % ring->gpus;

		if (ring->hands_out || ring->gpus > 2)
			graph_import(&workload->graph, gpu,
				     location_at(next, landing_buffer(ring), 0), workload->size);
		if (!ring->hands_out)
			graph_import(&workload->graph, gpu, location_at(next, BUFFER_OUTPUT, 0),
				     workload->size / workload->shares);
	}
}

int ring_collective(const struct collective *collective, const struct workload_request *request,
		    struct workload *workload, struct error *error)
{
	uint64_t gpus = request->gpus, hops = collective->rounds * (gpus - 1);
	struct strands *strands = &workload->graph.strands;
	struct ring *ring;

	workload->channels = channels_for_hop(request->settings, workload->size / gpus);
	ring = malloc(sizeof(*ring) + gpus * workload->channels * sizeof(*ring->pieces));
	if (!ring)
		return error_no_memory(error);
	*ring = (struct ring){ gpus, collective->sums, !collective->scatters, request->verify };

	*strands = (struct strands){ .make_op = make_op,
				     .state = ring,
				     .bytes_sent = workload->size * hops };
	strands->count = cut_pieces(request->settings, workload, ring->pieces);
	strands->transfers = strands->count * hops;
	import_neighbours(ring, workload);
	return 0;
}
