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
#include "workloads/msccl/collective.h"

#define set_flaw(program, ...) snprintf((program)->flaw, sizeof((program)->flaw), __VA_ARGS__)

struct rehearsal {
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

static void fill_buffers(struct rehearsal *rehearsal)
{
	const struct program *program = rehearsal->program;
	uint64_t *next = rehearsal->chunks;

	for (uint32_t rank = 0; rank < program->ranks.count; rank++) {
		rehearsal->all_ranks += rank_factor(rank);
		for (int buffer = 0; buffer < BUFFER_COUNT; buffer++) {
			rehearsal->buffers[rank][buffer] = next;
			for (uint32_t i = 0; i < program->ranks.items[rank].chunks[buffer]; i++)
				*next++ = rank_factor(rank) * place_factor(buffer, i);
		}
	}
	rehearsal->next_message = next;
}

static void run_step(struct rehearsal *rehearsal, uint32_t index)
{
	const struct step *step = &rehearsal->program->steps.items[index];
	uint64_t **buffers = rehearsal->buffers[step_block(rehearsal->program, step)->rank];
	const uint64_t *source = buffers[step->source.buffer] + step->source.first;
	uint64_t *destination = buffers[step->destination.buffer] + step->destination.first;
	const struct step_type *type = step->type;

	if (type->sends)
		rehearsal->inbox[step->receiver] = rehearsal->next_message;
	for (uint32_t i = 0; i < step->chunks; i++) {
		uint64_t value = (type->receives ? rehearsal->inbox[index][i] : 0) +
				 (type->reads ? source[i] : 0) +
				 (type->accumulates ? destination[i] : 0);

		if (type->stores)
			destination[i] = value;
		if (type->sends)
			*rehearsal->next_message++ = value;
	}
}

/*
 * Only messages take time, so steps that nothing else orders go by how many they wait for.
 * A turn is that number, above the step's place in the program's order.
 */
static void plan_turns(const struct program *program, uint64_t *turns)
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

static bool holds_share(const struct rehearsal *rehearsal, uint32_t sender, uint32_t receiver)
{
	const struct program *program = rehearsal->program;
	uint64_t factor = program->collective->sums ? rehearsal->all_ranks : rank_factor(sender);
	struct range from = share_source(program, sender, receiver);
	struct range at = share_destination(program, sender, receiver);
	const uint64_t *held = rehearsal->buffers[receiver][at.buffer] + at.first;

	for (uint32_t i = 0; i < share_chunks(program); i++)
		if (held[i] != factor * place_factor(from.buffer, from.first + i))
			return false;
	return true;
}

/* A rank's own share is no traffic, and some runtimes copy it outside the program. */
static bool has_result(const struct rehearsal *rehearsal, uint32_t receiver)
{
	if (rehearsal->program->collective->sums)
		return holds_share(rehearsal, receiver, receiver);
	for (uint32_t sender = 0; sender < rehearsal->program->ranks.count; sender++)
		if (sender != receiver && !holds_share(rehearsal, sender, receiver))
			return false;
	return true;
}

static bool reaches_all(const struct rehearsal *rehearsal, uint32_t sender)
{
	for (uint32_t receiver = 0; receiver < rehearsal->program->ranks.count; receiver++)
		if (receiver != sender && !holds_share(rehearsal, sender, receiver))
			return false;
	return true;
}

static void check_outputs(const struct rehearsal *rehearsal)
{
	struct program *program = rehearsal->program;
	enum root root = program->collective->root;
	uint32_t served = 0, unserved = 0;

	for (uint32_t rank = program->ranks.count; rank--;) {
		if (root == ROOT_SENDS ? reaches_all(rehearsal, rank) : has_result(rehearsal, rank))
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

static int rehearse(struct program *program, struct error *error)
{
	uint64_t *turns = calloc(program->steps.count, sizeof(*turns));
	struct rehearsal rehearsal = {
		.program = program,
		.chunks = calloc(count_chunks(program) ?: 1, sizeof(*rehearsal.chunks)),
		.inbox = calloc(program->steps.count, sizeof(*rehearsal.inbox)),
	};
	int result = turns && rehearsal.chunks && rehearsal.inbox ? 0 : error_no_memory(error);

	if (!result) {
		fill_buffers(&rehearsal);
		plan_turns(program, turns);
		for (size_t i = 0; i < program->order.count; i++)
			run_step(&rehearsal, program->order.items[(uint32_t)turns[i]]);
		check_outputs(&rehearsal);
	}
	free(turns);
	free(rehearsal.chunks);
	free(rehearsal.inbox);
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
		return rehearse(program, error);
	return 0;
}
