// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Executes a program without data or time. To run a step, first run what it waits
 * for; to come back to a step that is still waiting is to find a deadlock.
 */
#include "util/macros.h"
#include "workloads/msccl/program.h"

/* Values of a step's depth before it has run. */
#define UNSEEN 0
#define WAITING UINT32_MAX

static int report_deadlock(const struct program *program, const uint32_t *waiting, size_t count,
			   uint32_t awaited, struct error *error)
{
	const struct step *steps = program->steps.items;
	size_t start = 0;

	while (start + 1 < count && waiting[start] != awaited)
		start++;
	if (start + 1 == count)
		return step_error(program, &steps[awaited], error, "deadlock: it waits for itself");
	return step_error(program, &steps[awaited], error,
			  "deadlock: it waits for %s (line %u), in a cycle of %zu steps",
			  STEP_NAME(program, &steps[waiting[start + 1]]),
			  steps[waiting[start + 1]].line, count - start);
}

/* Runs @step if it can. If not, returns a step that has to run first. */
static uint32_t try_step(struct program *program, uint32_t step)
{
	struct step *steps = program->steps.items;
	uint32_t depth = 0;

	steps[step].depth = WAITING;
	for (int edge = 0; edge < EDGE_COUNT; edge++) {
		uint32_t before = steps[step].after[edge];

		if (before == NO_STEP)
			continue;
		if (steps[before].depth == UNSEEN || steps[before].depth == WAITING)
			return before;
		depth = max_u64(depth, steps[before].depth);
	}
	steps[step].depth = depth + 1;
	program->order.items[program->order.count++] = step;
	return NO_STEP;
}

static int run_step(struct program *program, uint32_t step, uint32_t *waiting, struct error *error)
{
	size_t count = 0;

	waiting[count++] = step;
	while (count) {
		uint32_t awaited = try_step(program, waiting[count - 1]);

		if (awaited == NO_STEP) {
			count--;
			continue;
		}
		if (program->steps.items[awaited].depth == WAITING)
			return report_deadlock(program, waiting, count, awaited, error);
		waiting[count++] = awaited;
	}
	return 0;
}

int program_order(struct program *program, struct error *error)
{
	uint32_t *waiting = calloc(program->steps.count, sizeof(*waiting));
	int result = 0;

	if (!waiting || !array_reserve(&program->order, program->steps.count))
		result = error_no_memory(error);
	for (uint32_t step = 0; step < program->steps.count && !result; step++)
		if (program->steps.items[step].depth == UNSEEN)
			result = run_step(program, step, waiting, error);
	free(waiting);
	return result;
}
