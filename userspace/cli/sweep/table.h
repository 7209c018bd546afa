/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A sweep for people: a column for each list, and the main results. */
#ifndef CLI_SWEEP_TABLE_H
#define CLI_SWEEP_TABLE_H

#include <stdio.h>

#include "cli/sweep/grid.h"

/* The states are cold and steady, which differ if a point has several iterations. */
bool table_needs_states(const struct grid *grid);
void table_print_header(FILE *stream, const struct grid *grid, bool with_states);
void table_print_row(FILE *stream, const struct grid *grid, size_t point,
		     const struct experiment *experiment, bool with_states);

/* The states as a comment, for nccl-tests' table, whose columns are fixed. */
void table_print_states(FILE *stream, const struct grid *grid, size_t point,
			const struct experiment *experiment);

#endif /* CLI_SWEEP_TABLE_H */
