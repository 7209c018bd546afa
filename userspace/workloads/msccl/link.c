// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds what each step waits for: the step before it, its dependency and its message. */
#include "util/macros.h"
#include "workloads/msccl/program.h"

/* One block's use of a connection, which is a queue from one rank to another on one channel. */
struct connection_end {
	uint32_t sender;
	uint32_t receiver;
	uint32_t channel;
	bool receives;
	uint32_t first_step;
};

struct linker {
	struct program *program;
	struct error *error;

	ARRAY(const struct block *) blocks_by_id; /* of one rank */
	ARRAY(struct connection_end) ends;
};

/* Returns the last step that has ended once the block has. */
static uint32_t chain_block(struct program *program, const struct block *block, uint32_t previous)
{
	uint32_t end = block->first_step + block->steps, publisher = NO_STEP;
	struct step *steps = program->steps.items;

	for (uint32_t i = block->first_step; i < end; previous = i++) {
		steps[i].after[EDGE_PREVIOUS] = previous;
		steps[i].after[EDGE_DEPENDENCY] = NO_STEP;
		steps[i].after[EDGE_MESSAGE] = NO_STEP;
		steps[i].receiver = NO_STEP;
	}
	for (uint32_t i = end; i-- > block->first_step;) {
		if (steps[i].published_by != NO_STEP)
			publisher = i;
		steps[i].published_by = publisher;
	}
	return previous;
}

static void chain_rank(struct program *program, const struct rank *rank)
{
	uint32_t end = rank->first_block + rank->blocks, last_copy = NO_STEP;
	const struct block *blocks = program->blocks.items;

	for (uint32_t i = rank->first_block; i < end; i++)
		if (blocks[i].id == COPY_BLOCK)
			last_copy = chain_block(program, &blocks[i], last_copy);
	for (uint32_t i = rank->first_block; i < end; i++)
		if (blocks[i].id != COPY_BLOCK)
			chain_block(program, &blocks[i], last_copy);
}

static int index_blocks(struct linker *linker, const struct rank *rank)
{
	const struct block *blocks = linker->program->blocks.items;
	uint32_t end = rank->first_block + rank->blocks;

	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	if (!array_reserve(&linker->blocks_by_id, rank->blocks))
		return error_no_memory(linker->error);
	linker->blocks_by_id.count = 0;
	for (uint32_t i = rank->first_block; i < end; i++)
		if (blocks[i].id != COPY_BLOCK)
			linker->blocks_by_id.items[linker->blocks_by_id.count++] = NULL;

	for (uint32_t i = rank->first_block; i < end; i++) {
		const struct block *block = &blocks[i];

		if (block->id == COPY_BLOCK)
			continue;
		if ((size_t)block->id >= linker->blocks_by_id.count ||
		    linker->blocks_by_id.items[block->id])
			return error_bad_input(
				linker->error,
				"line %u: rank %u, block %d: ids must run from 0, each used once",
				block->line, block->rank, block->id);
		linker->blocks_by_id.items[block->id] = block;
	}
	return 0;
}

static int link_dependency(struct linker *linker, struct step *step)
{
	const struct program *program = linker->program;
	const struct block *awaited = NULL;
	const struct step *target;

	if (step->awaited_block < 0)
		return 0;
	if ((size_t)step->awaited_block < linker->blocks_by_id.count)
		awaited = linker->blocks_by_id.items[step->awaited_block];
	if (!awaited || (uint32_t)step->awaited_step >= awaited->steps)
		return step_error(program, step, linker->error,
				  "it waits for block %d, step %d, which does not exist",
				  step->awaited_block, step->awaited_step);

	target = &program->steps.items[awaited->first_step + step->awaited_step];
	step->after[EDGE_DEPENDENCY] = target->published_by;
	if (step->after[EDGE_DEPENDENCY] == NO_STEP)
		return step_error(program, step, linker->error,
				  "deadlock: it waits for block %d, step %d, which %s",
				  step->awaited_block, step->awaited_step,
				  target->chunks ? "lacks hasdep=\"1\"" :
						   "is a nop, and so never tells of its end");
	return 0;
}

/* The first step of @block, from step number @from on, that receives or that sends. */
static uint32_t next_use(const struct program *program, const struct block *block, uint32_t from,
			 bool receives)
{
	for (uint32_t i = from; i < block->first_step + block->steps; i++) {
		const struct step_type *type = program->steps.items[i].type;

		if (receives ? type->receives : type->sends)
			return i;
	}
	return NO_STEP;
}

static int add_end(struct linker *linker, const struct block *block, bool receives)
{
	const struct program *program = linker->program;
	uint32_t first = next_use(program, block, block->first_step, receives);
	int32_t peer = receives ? block->receive_peer : block->send_peer;
	struct connection_end end = {
		.sender = receives ? (uint32_t)peer : block->rank,
		.receiver = receives ? block->rank : (uint32_t)peer,
		.channel = block->channel,
		.receives = receives,
		.first_step = first,
	};

	if (first == NO_STEP)
		return 0;
	if (peer < 0)
		return step_error(program, &program->steps.items[first], linker->error,
				  "its block names no peer in \"%s\"", receives ? "recv" : "send");
	return array_append(&linker->ends, end) ? 0 : error_no_memory(linker->error);
}

static int link_rank(struct linker *linker, const struct rank *rank)
{
	struct program *program = linker->program;

	chain_rank(program, rank);
	if (index_blocks(linker, rank))
		return -1;

	for (uint32_t i = 0; i < rank->blocks; i++) {
		const struct block *block = &program->blocks.items[rank->first_block + i];

		for (uint32_t j = 0; j < block->steps; j++)
			if (link_dependency(linker, &program->steps.items[block->first_step + j]))
				return -1;
		if (add_end(linker, block, false) || add_end(linker, block, true))
			return -1;
	}
	return 0;
}

static uint64_t connection_key(const struct connection_end *end)
{
	return (uint64_t)end->sender << 48 | (uint64_t)end->receiver << 32 | end->channel;
}

/* By connection, and its sending end first. */
static int compare_ends(const void *left, const void *right)
{
	const struct connection_end *a = left, *b = right;

	if (connection_key(a) != connection_key(b))
		return compare_u64(connection_key(a), connection_key(b));
	return compare_u64(a->receives, b->receives) ?: compare_u64(a->first_step, b->first_step);
}

static int check_sharing(struct linker *linker)
{
	const struct program *program = linker->program;

	for (size_t i = 1; i < linker->ends.count; i++) {
		const struct connection_end *end = &linker->ends.items[i], *other = end - 1;

		if (connection_key(end) == connection_key(other) &&
		    end->receives == other->receives)
			return step_error(
				program, &program->steps.items[end->first_step], linker->error,
				"shared connection: %s also uses the one from rank %u to rank %u on channel %u",
				STEP_NAME(program, &program->steps.items[other->first_step]),
				end->sender, end->receiver, end->channel);
	}
	return 0;
}

/* The n-th send on a connection meets its n-th receive. */
static int pair_steps(struct linker *linker, const struct connection_end *connection, uint32_t send,
		      uint32_t receive)
{
	const struct program *program = linker->program;
	struct step *steps = program->steps.items;

	while (send != NO_STEP && receive != NO_STEP) {
		if (steps[send].chunks != steps[receive].chunks)
			return step_error(program, &steps[send], linker->error,
					  "it sends cnt=\"%u\", but %s receives cnt=\"%u\"",
					  steps[send].chunks, STEP_NAME(program, &steps[receive]),
					  steps[receive].chunks);
		steps[send].receiver = receive;
		steps[receive].after[EDGE_MESSAGE] = send;
		send = next_use(program, step_block(program, &steps[send]), send + 1, false);
		receive = next_use(program, step_block(program, &steps[receive]), receive + 1,
				   true);
	}
	if (receive != NO_STEP)
		return step_error(program, &steps[receive], linker->error,
				  "deadlock: rank %u never sends this message on channel %u",
				  connection->sender, connection->channel);
	if (send != NO_STEP)
		return step_error(program, &steps[send], linker->error,
				  "rank %u never receives this message on channel %u",
				  connection->receiver, connection->channel);
	return 0;
}

static int link_messages(struct linker *linker)
{
	struct connection_end *ends = linker->ends.items;
	size_t count = linker->ends.count;

	if (!count)
		return error_bad_input(linker->error, "no step sends anything");
	array_sort(&linker->ends, compare_ends);
	if (check_sharing(linker))
		return -1;

	for (size_t i = 0; i < count;) {
		const struct connection_end *connection = &ends[i];
		uint32_t send = NO_STEP, receive = NO_STEP;

		if (!ends[i].receives)
			send = ends[i++].first_step;
		if (i < count && connection_key(&ends[i]) == connection_key(connection))
			receive = ends[i++].first_step;
		if (pair_steps(linker, connection, send, receive))
			return -1;
	}
	return 0;
}

int program_link(struct program *program, struct error *error)
{
	struct linker linker = { .program = program, .error = error };
	int result = 0;

	for (size_t rank = 0; rank < program->ranks.count && !result; rank++)
		result = link_rank(&linker, &program->ranks.items[rank]);
	if (!result)
		result = link_messages(&linker);
	array_free(&linker.blocks_by_id);
	array_free(&linker.ends);
	return result;
}
