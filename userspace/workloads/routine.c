// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/routine.h"

#include "util/units.h"

#define MAX_WAITS (1U << 30)

static bool has_room(struct routine *routine, size_t count, size_t limit, const char *noun)
{
	if (!routine->error.status && count >= limit)
		error_set(&routine->error, STATUS_BAD_INPUT, "the workload has over %s %s",
			  format_grouped(limit).text, noun);
	return !routine->error.status;
}

uint32_t routine_add_shape(struct routine *routine, uint32_t buffers)
{
	if (!has_room(routine, routine->shapes.count, ROUTINE_MAX_PHASES, "different operations") ||
	    !has_room(routine, buffers, ROUTINE_MAX_BUFFER_SETS, "sets of buffers"))
		return 0;
	if (!array_append(&routine->shapes, (struct routine_shape){ buffers }))
		(void)error_no_memory(&routine->error);
	routine->buffer_sets = max_u64(routine->buffer_sets, buffers);
	return routine->shapes.count - 1;
}

uint32_t routine_add_phase(struct routine *routine, uint64_t compute_ps, uint32_t shape)
{
	struct routine_phase phase = { compute_ps, shape, routine->waits.count };

	if (!has_room(routine, routine->phases.count, ROUTINE_MAX_PHASES, "phases"))
		return 0;
	if (!array_append(&routine->phases, phase))
		(void)error_no_memory(&routine->error);
	return routine->phases.count - 1;
}

void routine_wait(struct routine *routine, uint32_t earlier)
{
	if (!has_room(routine, routine->waits.count, MAX_WAITS, "dependencies"))
		return;
	if (earlier + 1UL >= routine->phases.count)
		error_set(&routine->error, STATUS_FAILED, "a phase cannot wait for phase %u",
			  earlier);
	else if (array_append(&routine->waits, earlier))
		routine->phases.items[routine->phases.count - 1].end_wait++;
	else
		(void)error_no_memory(&routine->error);
}

void routine_append(struct routine *routine, uint64_t compute_ps, uint32_t shape)
{
	uint32_t phase = routine_add_phase(routine, compute_ps, shape);

	if (phase)
		routine_wait(routine, phase - 1);
}

int routine_finish(const struct routine *routine, struct error *error)
{
	return error_pass_on(&routine->error, error);
}

void routine_free(struct routine *routine)
{
	if (routine->ops)
		routine->ops->free(routine->state);
	array_free(&routine->phases);
	array_free(&routine->waits);
	array_free(&routine->shapes);
}
