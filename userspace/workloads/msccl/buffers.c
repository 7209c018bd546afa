// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/msccl/buffers.h"

uint32_t share_chunks(const struct program *program)
{
	if (collective_has_shares(program->collective))
		return program->chunks / program->ranks.count;
	return program->chunks;
}

/* In place, the shorter buffer is the rank's own share of the longer. */
static struct range unalias(const struct program *program, uint32_t rank, struct range range)
{
	const struct collective *collective = program->collective;
	bool input_is_shorter = collective->gathers && !collective->scatters;

	if (!program->in_place || !collective->has_result ||
	    range.buffer != (input_is_shorter ? BUFFER_INPUT : BUFFER_OUTPUT))
		return range;
	range.buffer = input_is_shorter ? BUFFER_OUTPUT : BUFFER_INPUT;
	if (collective->gathers != collective->scatters)
		range.first += rank * share_chunks(program);
	return range;
}

/* Files give 0 for a buffer that is in place or unused, so the collective knows better. */
static int size_buffers(struct program *program, struct error *error)
{
	const struct collective *collective = program->collective;
	uint32_t share = share_chunks(program);
	uint64_t total = 0;

	if (collective_has_shares(collective) && program->chunks % program->ranks.count)
		return error_bad_input(error, "%s needs ngpus (%zu) to divide nchunksperloop (%u)",
				       collective->name, program->ranks.count, program->chunks);

	for (size_t rank = 0; rank < program->ranks.count; rank++) {
		uint32_t *chunks = program->ranks.items[rank].chunks;

		if (collective->has_result) {
			chunks[BUFFER_INPUT] = collective->scatters ? program->chunks : share;
			chunks[BUFFER_OUTPUT] = collective->gathers ? program->chunks : share;
		}
		total += chunks[BUFFER_INPUT] + chunks[BUFFER_OUTPUT] + chunks[BUFFER_SCRATCH];
	}
	if (total > MSCCL_MAX_CHUNKS)
		return error_bad_input(error, "the buffers hold over the limit of %u chunks",
				       MSCCL_MAX_CHUNKS);
	return 0;
}

static int resolve_range(const struct program *program, const struct step *step,
			 struct range *range, struct error *error)
{
	uint32_t rank = step_block(program, step)->rank;
	uint32_t length = program->ranks.items[rank].chunks[range->buffer];
	uint32_t last = range->first + step->chunks - 1;

	if (last >= length && program->collective->has_result && range->buffer != BUFFER_SCRATCH)
		return step_error(
			program, step, error,
			"chunk %u is outside the %s buffer, which has %u in coll=\"%s\"; if the program does something else, say coll=\"custom\"",
			last, buffer_name(range->buffer), length, program->collective->name);
	if (last >= length)
		return step_error(program, step, error,
				  "chunk %u is outside the %s buffer, which has %u", last,
				  buffer_name(range->buffer), length);
	*range = unalias(program, rank, *range);
	return 0;
}

static bool overlaps_in_part(const struct step *step)
{
	uint32_t from = step->source.first, to = step->destination.first;

	return step->source.buffer == step->destination.buffer && from != to &&
	       from < to + step->chunks && to < from + step->chunks;
}

int program_resolve_ranges(struct program *program, struct error *error)
{
	if (size_buffers(program, error))
		return -1;

	for (size_t i = 0; i < program->steps.count; i++) {
		struct step *step = &program->steps.items[i];

		if (step->type->reads && resolve_range(program, step, &step->source, error))
			return -1;
		if (step->type->stores && resolve_range(program, step, &step->destination, error))
			return -1;
		if (step->type->reads && step->type->stores && overlaps_in_part(step))
			return step_error(program, step, error,
					  "its source and its destination overlap in part");
	}
	return 0;
}

/* A file does not name its root, but as a rule data only leaves it, or only reaches it. */
static int find_root(const struct program *program, uint32_t *root, struct error *error)
{
	bool root_sends = program->collective->root == ROOT_SENDS, is_other[POD_MAX_GPUS] = {};
	uint32_t candidates = 0;

	array_for_each(step, &program->steps)
		if (root_sends ? step->type->receives : step->type->sends)
			is_other[step_block(program, step)->rank] = true;
	for (uint32_t rank = 0; rank < program->ranks.count; rank++) {
		if (!is_other[rank]) {
			*root = rank;
			candidates++;
		}
	}
	if (candidates != 1)
		return error_bad_input(error, "cannot verify: the root of this %s is not clear",
				       program->collective->name);
	return 0;
}

struct range share_source(const struct program *program, uint32_t sender, uint32_t receiver)
{
	uint32_t first = program->collective->scatters ? receiver * share_chunks(program) : 0;

	return unalias(program, sender, (struct range){ first, BUFFER_INPUT });
}

struct range share_destination(const struct program *program, uint32_t sender, uint32_t receiver)
{
	uint32_t first = program->collective->gathers ? sender * share_chunks(program) : 0;

	return unalias(program, receiver, (struct range){ first, BUFFER_OUTPUT });
}

static void expect_share(const struct program *program, uint32_t sender, uint32_t receiver,
			 uint64_t chunk_bytes, struct graph *graph)
{
	struct range from = share_source(program, sender, receiver);
	struct range at = share_destination(program, sender, receiver);

	graph_expect(graph, range_location(receiver, at, chunk_bytes),
		     range_location(sender, from, chunk_bytes),
		     share_chunks(program) * chunk_bytes);
}

int program_expect(const struct program *program, uint64_t chunk_bytes, struct graph *graph,
		   struct error *error)
{
	const struct collective *collective = program->collective;
	uint32_t root = 0;

	if (!collective->has_result)
		return error_bad_input(error, "cannot verify: coll=\"%s\" has no result to check",
				       collective->name);
	if (collective->root != ROOT_NONE && find_root(program, &root, error))
		return -1;

	for (uint32_t receiver = 0; receiver < program->ranks.count; receiver++)
		for (uint32_t sender = 0; sender < program->ranks.count; sender++)
			if (collective_connects(collective, root, sender, receiver))
				expect_share(program, sender, receiver, chunk_bytes, graph);
	return 0;
}
