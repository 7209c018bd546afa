// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Decides where each message is stored. A send never waits for its receive, so it
 * may go straight to the receiver's destination only if every earlier use of those
 * chunks is sure to have ended when the send starts. Any other message, and any
 * that has to be reduced, gets room of its own in the landing buffer.
 */
#include "workloads/msccl/program.h"

/* Bounds the time that a program can cost. Past it all get such room, which is always safe. */
#define MAX_SEARCHED_STEPS (1U << 28)

/* In a chunk's list of uses: its last store, and the reads since. Entry 0 ends a list. */
struct use {
	uint32_t step;
	uint32_t next;
};

struct chooser {
	struct program *program;
	uint32_t *first_chunk; /* by rank and buffer: where its chunks start in @latest_use */
	uint32_t *latest_use;
	struct use *uses;
	uint32_t use_count;

	uint32_t *last_search; /* by step: the last search that reached it */
	uint32_t *stack;
	uint32_t search;
	uint32_t budget;
};

/* Searches backwards from @later, along messages first, as they lead to other ranks. */
static bool ends_before(struct chooser *chooser, uint32_t earlier, uint32_t later)
{
	const struct step *steps = chooser->program->steps.items;
	size_t count = 0;

	chooser->search++;
	chooser->stack[count++] = later;
	for (; count && chooser->budget; chooser->budget--) {
		const struct step *step = &steps[chooser->stack[--count]];

		if (step->block == steps[earlier].block)
			return true;
		for (int edge = 0; edge < EDGE_COUNT; edge++) {
			uint32_t before = step->after[edge];

			if (before == NO_STEP || steps[before].depth < steps[earlier].depth ||
			    chooser->last_search[before] == chooser->search)
				continue;
			chooser->last_search[before] = chooser->search;
			chooser->stack[count++] = before;
		}
	}
	return false;
}

static uint32_t *uses_of(struct chooser *chooser, const struct step *step, struct range range)
{
	uint32_t rank = step_block(chooser->program, step)->rank;

	return &chooser->latest_use[chooser->first_chunk[rank * BUFFER_COUNT + range.buffer] +
				    range.first];
}

static bool can_land_directly(struct chooser *chooser, const struct step *step)
{
	uint32_t cleared = NO_STEP;
	const uint32_t *lists;

	if (step->type->reads)
		return false;

	lists = uses_of(chooser, step, step->destination);
	for (uint32_t chunk = 0; chunk < step->chunks; chunk++) {
		for (uint32_t use = lists[chunk]; use; use = chooser->uses[use].next) {
			uint32_t user = chooser->uses[use].step;

			if (user != cleared &&
			    !ends_before(chooser, user, step->after[EDGE_MESSAGE]))
				return false;
			cleared = user;
		}
	}
	return true;
}

static void note_use(struct chooser *chooser, uint32_t index, struct range range, bool stores)
{
	const struct step *step = &chooser->program->steps.items[index];
	uint32_t *lists = uses_of(chooser, step, range);

	for (uint32_t chunk = 0; chunk < step->chunks; chunk++) {
		chooser->uses[++chooser->use_count] = (struct use){
			.step = index,
			.next = stores ? 0 : lists[chunk],
		};
		lists[chunk] = chooser->use_count;
	}
}

static void choose_landing(struct chooser *chooser, uint32_t index)
{
	struct program *program = chooser->program;
	struct step *step = &program->steps.items[index];
	uint32_t *lengths = program->ranks.items[step_block(program, step)->rank].chunks;

	step->landing = step->destination;
	if (step->type->receives && !can_land_directly(chooser, step)) {
		step->landing = (struct range){ lengths[BUFFER_LANDING], BUFFER_LANDING };
		lengths[BUFFER_LANDING] += step->chunks;
	}
	if (step->type->reads)
		note_use(chooser, index, step->source, false);
	if (step->type->stores)
		note_use(chooser, index, step->destination, true);
}

static bool chooser_init(struct chooser *chooser)
{
	const struct program *program = chooser->program;
	size_t buffers = program->ranks.count * BUFFER_COUNT, chunks = 1, uses = 1;

	chooser->first_chunk = calloc(buffers, sizeof(*chooser->first_chunk));
	if (!chooser->first_chunk)
		return false;
	for (size_t i = 0; i < buffers; i++) {
		chooser->first_chunk[i] = chunks;
		chunks += program->ranks.items[i / BUFFER_COUNT].chunks[i % BUFFER_COUNT];
	}
	for (size_t i = 0; i < program->steps.count; i++) {
		const struct step *step = &program->steps.items[i];

		uses += (size_t)step->chunks * (step->type->reads + step->type->stores);
	}

	chooser->latest_use = calloc(chunks, sizeof(*chooser->latest_use));
	chooser->uses = calloc(uses, sizeof(*chooser->uses));
	chooser->last_search = calloc(program->order.count, sizeof(*chooser->last_search));
	chooser->stack = calloc(program->order.count, sizeof(*chooser->stack));
	return chooser->latest_use && chooser->uses && chooser->last_search && chooser->stack;
}

int program_choose_landings(struct program *program, struct error *error)
{
	struct chooser chooser = { .program = program, .budget = MAX_SEARCHED_STEPS };
	bool ready = chooser_init(&chooser);

	for (size_t i = 0; ready && i < program->order.count; i++)
		choose_landing(&chooser, program->order.items[i]);

	free(chooser.first_chunk);
	free(chooser.latest_use);
	free(chooser.uses);
	free(chooser.last_search);
	free(chooser.stack);
	return ready ? 0 : error_no_memory(error);
}
