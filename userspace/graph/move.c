// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "graph/move.h"

struct place {
	uint64_t offset;
	uint32_t gpu;
};

struct move {
	struct strands strands; /* as they were */
	enum buffer buffer; /* that the offsets are for */
	struct place places[]; /* by rank */
};

static void move_location(const struct move *move, struct location *at)
{
	const struct place *place = &move->places[at->gpu];

	at->gpu = place->gpu;
	if (at->buffer == move->buffer)
		at->offset += place->offset;
}

static bool make_moved_op(const void *state, uint32_t strand, uint32_t index, struct op *op)
{
	const struct move *move = state;

	if (!move->strands.make_op(move->strands.state, strand, index, op))
		return false;
	move_location(move, &op->from);
	move_location(move, &op->to);
	return true;
}

static void free_move(void *state)
{
	struct move *move = state;

	strands_free(&move->strands);
	free(move);
}

static struct move *start_move(struct graph *graph, enum buffer buffer)
{
	struct move *move;

	if (graph->error.status)
		return NULL;
	move = calloc(1, sizeof(*move) + graph->gpus * sizeof(*move->places));
	if (move)
		move->buffer = buffer;
	else
		(void)error_no_memory(&graph->error);
	return move;
}

/* Takes @move over. */
static void apply_move(struct graph *graph, struct move *move)
{
	array_for_each(op, &graph->ops) {
		move_location(move, &op->from);
		move_location(move, &op->to);
	}
	array_for_each(expectation, &graph->expectations) {
		move_location(move, &expectation->at);
		move_location(move, &expectation->from);
	}
	if (!graph->strands.count) {
		free(move);
		return;
	}
	move->strands = graph->strands;
	graph->strands.make_op = make_moved_op;
	graph->strands.free = free_move;
	graph->strands.state = move;
}

void graph_map_ranks(struct graph *graph, const uint32_t *rank_gpus, uint32_t pod_gpus)
{
	bool is_first = !graph->members.count;
	struct move *move = start_move(graph, BUFFER_INPUT);

	if (!move)
		return;
	for (uint32_t rank = 0; rank < graph->gpus; rank++) {
		move->places[rank].gpu = rank_gpus[rank];
		if (is_first && !array_append(&graph->members, rank))
			(void)error_no_memory(&graph->error);
	}
	array_for_each(member, &graph->members)
		*member = rank_gpus[*member];
	apply_move(graph, move);
	graph->gpus = pod_gpus;
}

void graph_shift(struct graph *graph, enum buffer buffer, const uint64_t *offsets)
{
	struct move *move = start_move(graph, buffer);

	if (!move)
		return;
	for (uint32_t rank = 0; rank < graph->gpus; rank++) {
		move->places[rank] = (struct place){ offsets[rank], rank };
		if (offsets[rank] >= GRAPH_MAX_BUFFER_BYTES)
			error_set(&graph->error, STATUS_BAD_INPUT,
				  "the %s buffer of GPU %u is larger than %llu TiB",
				  buffer_name(buffer), rank, GRAPH_MAX_BUFFER_BYTES >> 40);
	}
	apply_move(graph, move);
}
