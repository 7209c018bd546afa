// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each GPU owns a slice, and each channel a piece of every slice. A piece goes once round the
 * ring towards its owner to be summed, and once round from its owner to be handed out.
 */
#include "util/macros.h"
#include "workloads/builtin/algorithms.h"
#include "workloads/channels.h"

struct piece {
	struct graph *graph;
	uint32_t owner;
	uint32_t channel;
	struct span span; /* in the larger buffer */
	uint64_t offset_in_share;
};

static struct location piece_at(const struct piece *piece, uint32_t hops, enum buffer buffer)
{
	return location_at((piece->owner + hops) % piece->graph->gpus, buffer, piece->span.offset);
}

/* The partial sums land in @on_the_way, and the whole one at @result. Returns its last step. */
static uint32_t sum_round(const struct piece *piece, enum buffer on_the_way, struct location result)
{
	struct graph *graph = piece->graph;
	struct location from = piece_at(piece, 1, BUFFER_INPUT);
	uint64_t bytes = piece->span.bytes;
	uint32_t last = NO_OP;

	for (uint32_t hops = 2; hops <= graph->gpus; hops++) {
		struct location to = hops < graph->gpus ? piece_at(piece, hops, on_the_way) :
							  result;

		last = transfer_after(graph, last, from, to, bytes, piece->channel);
		last = reduce_after(graph, last, piece_at(piece, hops, BUFFER_INPUT), to, bytes);
		from = to;
	}
	return last;
}

static void hand_round(const struct piece *piece, uint32_t last)
{
	for (uint32_t hops = 1; hops < piece->graph->gpus; hops++)
		last = transfer_after(piece->graph, last, piece_at(piece, hops - 1, BUFFER_OUTPUT),
				      piece_at(piece, hops, BUFFER_OUTPUT), piece->span.bytes,
				      piece->channel);
}

/* The whole sum overwrites each partial one, which it could not exist without having read. */
static void allreduce_piece(const struct piece *piece)
{
	hand_round(piece, sum_round(piece, BUFFER_OUTPUT, piece_at(piece, 0, BUFFER_OUTPUT)));
}

static void allgather_piece(const struct piece *piece)
{
	struct location from = location_at(piece->owner, BUFFER_INPUT, piece->offset_in_share);

	hand_round(piece, graph_copy(piece->graph, from, piece_at(piece, 0, BUFFER_OUTPUT),
				     piece->span.bytes));
}

static void reducescatter_piece(const struct piece *piece)
{
	sum_round(piece, BUFFER_STAGING,
		  location_at(piece->owner, BUFFER_OUTPUT, piece->offset_in_share));
}

static int build_ring(const struct workload_request *request, struct workload *workload,
		      void (*add_piece)(const struct piece *piece), uint32_t rounds,
		      struct error *error)
{
	const struct settings *settings = request->settings;
	struct piece piece = { .graph = &workload->graph };
	uint64_t gpus = request->gpus, pieces;

	workload->channels = channels_for_step(settings, workload->size / gpus);
	pieces = min_u64(gpus * workload->channels, workload->size);
	if (workload_check_transfers(workload, pieces * rounds * (gpus - 1), error))
		return -1;

	for (piece.owner = 0; piece.owner < gpus; piece.owner++) {
		struct span slice = span_of_gpu(settings, workload, piece.owner);

		for (piece.channel = 0; piece.channel < workload->channels; piece.channel++) {
			piece.span = span_part(settings, slice, piece.channel, workload->channels);
			piece.offset_in_share = piece.span.offset - slice.offset;
			if (piece.span.bytes)
				add_piece(&piece);
		}
	}
	return 0;
}

int ring_allreduce(const struct workload_request *request, struct workload *workload,
		   struct error *error)
{
	return build_ring(request, workload, allreduce_piece, 2, error);
}

int ring_allgather(const struct workload_request *request, struct workload *workload,
		   struct error *error)
{
	return build_ring(request, workload, allgather_piece, 1, error);
}

int ring_reducescatter(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	return build_ring(request, workload, reducescatter_piece, 1, error);
}
