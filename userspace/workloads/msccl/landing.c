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

struct planner {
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
static bool ends_before(struct planner *planner, uint32_t earlier, uint32_t later)
{
	const struct step *steps = planner->program->steps.items;
	size_t count = 0;

	planner->search++;
	planner->stack[count++] = later;
	for (; count && planner->budget; planner->budget--) {
		const struct step *step = &steps[planner->stack[--count]];

		if (step->block == steps[earlier].block)
			return true;
		for (int edge = 0; edge < EDGE_COUNT; edge++) {
			uint32_t before = step->after[edge];

			if (before == NO_STEP || steps[before].depth < steps[earlier].depth ||
			    planner->last_search[before] == planner->search)
				continue;
			planner->last_search[before] = planner->search;
			planner->stack[count++] = before;
		}
	}
	return false;
}

static uint32_t *uses_of(struct planner *planner, const struct step *step, struct range range)
{
	uint32_t rank = step_block(planner->program, step)->rank;

	return &planner->latest_use[planner->first_chunk[rank * BUFFER_COUNT + range.buffer] +
				    range.first];
}

static bool can_land_directly(struct planner *planner, const struct step *step)
{
	uint32_t cleared = NO_STEP;
	const uint32_t *lists;

	if (step->type->reads)
		return false;

	lists = uses_of(planner, step, step->destination);
	for (uint32_t chunk = 0; chunk < step->chunks; chunk++) {
		for (uint32_t use = lists[chunk]; use; use = planner->uses[use].next) {
			uint32_t user = planner->uses[use].step;

			if (user != cleared &&
			    !ends_before(planner, user, step->after[EDGE_MESSAGE]))
				return false;
			cleared = user;
		}
	}
	return true;
}

static void note_use(struct planner *planner, uint32_t index, struct range range, bool stores)
{
	const struct step *step = &planner->program->steps.items[index];
	uint32_t *lists = uses_of(planner, step, range);

	for (uint32_t chunk = 0; chunk < step->chunks; chunk++) {
		planner->uses[++planner->use_count] = (struct use){
			.step = index,
			.next = stores ? 0 : lists[chunk],
		};
		lists[chunk] = planner->use_count;
	}
}

static void plan_step(struct planner *planner, uint32_t index)
{
	struct program *program = planner->program;
	struct step *step = &program->steps.items[index];
	uint32_t *lengths = program->ranks.items[step_block(program, step)->rank].chunks;

	step->landing = step->destination;
	if (step->type->receives && !can_land_directly(planner, step)) {
		step->landing = (struct range){ lengths[BUFFER_LANDING], BUFFER_LANDING };
		lengths[BUFFER_LANDING] += step->chunks;
	}
	if (step->type->reads)
		note_use(planner, index, step->source, false);
	if (step->type->stores)
		note_use(planner, index, step->destination, true);
}

static bool planner_init(struct planner *planner)
{
	const struct program *program = planner->program;
	size_t buffers = program->ranks.count * BUFFER_COUNT, chunks = 1, uses = 1;

	planner->first_chunk = calloc(buffers, sizeof(*planner->first_chunk));
	if (!planner->first_chunk)
		return false;
	for (size_t i = 0; i < buffers; i++) {
		planner->first_chunk[i] = chunks;
		chunks += program->ranks.items[i / BUFFER_COUNT].chunks[i % BUFFER_COUNT];
	}
	for (size_t i = 0; i < program->steps.count; i++) {
		const struct step *step = &program->steps.items[i];

		uses += (size_t)step->chunks * (step->type->reads + step->type->stores);
	}

	planner->latest_use = calloc(chunks, sizeof(*planner->latest_use));
	planner->uses = calloc(uses, sizeof(*planner->uses));
	planner->last_search = calloc(program->order.count, sizeof(*planner->last_search));
	planner->stack = calloc(program->order.count, sizeof(*planner->stack));
	return planner->latest_use && planner->uses && planner->last_search && planner->stack;
}

int program_choose_landings(struct program *program, struct error *error)
{
	struct planner planner = { .program = program, .budget = MAX_SEARCHED_STEPS };
	bool ready = planner_init(&planner);

	for (size_t i = 0; ready && i < program->order.count; i++)
		plan_step(&planner, program->order.items[i]);

	free(planner.first_chunk);
	free(planner.latest_use);
	free(planner.uses);
	free(planner.last_search);
	free(planner.stack);
	return ready ? 0 : error_no_memory(error);
}
