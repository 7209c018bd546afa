// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Finds out whether a program does what its label says, since the label decides its busbw. It is
 * run with one number for each chunk, and the outputs are compared with the collective's.
 */
#include <stdio.h>
#include <string.h>

#include "config/settings.h"
#include "util/macros.h"
#include "util/mix.h"
#include "workloads/msccl/buffers.h"

#define set_flaw(program, ...) snprintf((program)->flaw, sizeof((program)->flaw), __VA_ARGS__)

struct dry_run {
	struct program *program;
	uint64_t *chunks; /* all buffers, and then all messages */
	uint64_t *buffers[POD_MAX_GPUS][BUFFER_COUNT];
	uint64_t *next_message;
	uint64_t **inbox; /* by step */
	uint64_t all_ranks; /* the sum of their factors */
};

/* A chunk starts as its rank's factor times its place's, so that a sum over ranks is a product. */
static uint64_t rank_factor(uint32_t rank)
{
	return splitmix64(0, rank) | 1;
}

static uint64_t place_factor(enum buffer buffer, uint32_t chunk)
{
	return splitmix64(1 + buffer, chunk) | 1;
}

static size_t count_chunks(const struct program *program)
{
	size_t count = 0;

	array_for_each(rank, &program->ranks)
		for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
			count += rank->chunks[buffer];
	array_for_each(step, &program->steps)
		count += step->type->sends ? step->chunks : 0;
	return count;
}

static void fill_buffers(struct dry_run *dry_run)
{
	const struct program *program = dry_run->program;
	uint64_t *next = dry_run->chunks;

	for (uint32_t rank = 0; rank < program->ranks.count; rank++) {
		dry_run->all_ranks += rank_factor(rank);
		for (int buffer = 0; buffer < BUFFER_COUNT; buffer++) {
			dry_run->buffers[rank][buffer] = next;
			for (uint32_t i = 0; i < program->ranks.items[rank].chunks[buffer]; i++)
				*next++ = rank_factor(rank) * place_factor(buffer, i);
		}
	}
	dry_run->next_message = next;
}

static void run_step(struct dry_run *dry_run, uint32_t index)
{
	const struct step *step = &dry_run->program->steps.items[index];
	uint64_t **buffers = dry_run->buffers[step_block(dry_run->program, step)->rank];
	const uint64_t *source = buffers[step->source.buffer] + step->source.first;
	uint64_t *destination = buffers[step->destination.buffer] + step->destination.first;
	const struct step_type *type = step->type;

	if (type->sends)
		dry_run->inbox[step->receiver] = dry_run->next_message;
	for (uint32_t i = 0; i < step->chunks; i++) {
		uint64_t value = (type->receives ? dry_run->inbox[index][i] : 0) +
				 (type->reads ? source[i] : 0) +
				 (type->accumulates ? destination[i] : 0);

		if (type->stores)
			destination[i] = value;
		if (type->sends)
			*dry_run->next_message++ = value;
	}
}

/*
 * Only messages take time, so steps that nothing else orders go by how many they wait for.
 * A turn is that number, above the step's place in the program's order.
 */
static void sort_turns(const struct program *program, uint64_t *turns)
{
	for (uint32_t place = 0; place < program->order.count; place++) {
		uint32_t index = program->order.items[place];
		const struct step *step = &program->steps.items[index];
		uint64_t messages = 0;

		for (int edge = 0; edge < EDGE_COUNT; edge++) {
			uint32_t before = step->after[edge];

			if (before != NO_STEP)
				messages = max_u64(messages,
						   (turns[before] >>
						    32) + program->steps.items[before].type->sends);
		}
		turns[index] = messages << 32 | place;
	}
	sort_items(turns, program->order.count, sizeof(*turns), compare_u64_items);
}

static bool holds_share(const struct dry_run *dry_run, uint32_t sender, uint32_t receiver)
{
	const struct program *program = dry_run->program;
	uint64_t factor = program->collective->sums ? dry_run->all_ranks : rank_factor(sender);
	struct range from = share_source(program, sender, receiver);
	struct range at = share_destination(program, sender, receiver);
	const uint64_t *held = dry_run->buffers[receiver][at.buffer] + at.first;

	for (uint32_t i = 0; i < share_chunks(program); i++)
		if (held[i] != factor * place_factor(from.buffer, from.first + i))
			return false;
	return true;
}

/* A rank's own share is no traffic, and some runtimes copy it outside the program. */
static bool has_result(const struct dry_run *dry_run, uint32_t receiver)
{
	if (dry_run->program->collective->sums)
		return holds_share(dry_run, receiver, receiver);
	for (uint32_t sender = 0; sender < dry_run->program->ranks.count; sender++)
		if (sender != receiver && !holds_share(dry_run, sender, receiver))
			return false;
	return true;
}

static bool reaches_all(const struct dry_run *dry_run, uint32_t sender)
{
	for (uint32_t receiver = 0; receiver < dry_run->program->ranks.count; receiver++)
		if (receiver != sender && !holds_share(dry_run, sender, receiver))
			return false;
	return true;
}

static void check_outputs(const struct dry_run *dry_run)
{
	struct program *program = dry_run->program;
	enum root root = program->collective->root;
	uint32_t served = 0, unserved = 0;

	for (uint32_t rank = program->ranks.count; rank--;) {
		if (root == ROOT_SENDS ? reaches_all(dry_run, rank) : has_result(dry_run, rank))
			served++;
		else
			unserved = rank;
	}
	if (root == ROOT_NONE && served < program->ranks.count)
		set_flaw(program, "rank %u does not end with the result of one", unserved);
	else if (root != ROOT_NONE && !served)
		set_flaw(program, "its result is wrong whichever rank is the root");
	else if (root == ROOT_RECEIVES && served == program->ranks.count)
		set_flaw(program, "every rank ends with the result");
	else if (root == ROOT_SENDS && served > 1)
		set_flaw(program, "more than one rank sends to all");
}

static int run_dry(struct program *program, struct error *error)
{
	uint64_t *turns = calloc(program->steps.count, sizeof(*turns));
	struct dry_run dry_run = {
		.program = program,
		.chunks = calloc(count_chunks(program) ?: 1, sizeof(*dry_run.chunks)),
		.inbox = calloc(program->steps.count, sizeof(*dry_run.inbox)),
	};
	int result = turns && dry_run.chunks && dry_run.inbox ? 0 : error_no_memory(error);

	if (!result) {
		fill_buffers(&dry_run);
		sort_turns(program, turns);
		for (size_t i = 0; i < program->order.count; i++)
			run_step(&dry_run, program->order.items[(uint32_t)turns[i]]);
		check_outputs(&dry_run);
	}
	free(turns);
	free(dry_run.chunks);
	free(dry_run.inbox);
	return result;
}

static bool any_step_sums(const struct program *program)
{
	array_for_each(step, &program->steps)
		if (step->type->accumulates || (step->type->receives && step->type->reads))
			return true;
	return false;
}

int program_check_label(struct program *program, struct error *error)
{
	const struct collective *collective = program->collective;

	if (!strcmp(collective->name, CUSTOM_COLLECTIVE))
		return 0;
	if (any_step_sums(program) != collective->sums)
		set_flaw(program, collective->sums ? "it sums nothing" : "it sums");
	else if (collective->has_result)
		return run_dry(program, error);
	return 0;
}
