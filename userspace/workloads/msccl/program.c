// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/msccl/program.h"

#include <stdio.h>

struct step_name step_name(const struct program *program, const struct step *step)
{
	const struct block *block = step_block(program, step);
	size_t position = step - &program->steps.items[block->first_step];
	struct step_name name;

	if (block->id == COPY_BLOCK)
		snprintf(name.text, sizeof(name.text), "rank %u, <copy>", block->rank);
	else
		snprintf(name.text, sizeof(name.text), "rank %u, block %d, step %zu", block->rank,
			 block->id, position);
	return name;
}

void program_free(struct program *program)
{
	array_free(&program->ranks);
	array_free(&program->blocks);
	array_free(&program->steps);
	array_free(&program->order);
}
