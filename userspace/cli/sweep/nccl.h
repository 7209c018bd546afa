/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The flags of nccl-tests, the sizes that it runs, and its table. */
#ifndef CLI_SWEEP_NCCL_H
#define CLI_SWEEP_NCCL_H

#include <jansson.h>

#include "cli/sweep/grid.h"

/* The table under way. There is one for each combination of all but the size. */
struct nccl_table {
	size_t number;
	size_t rows;
	double busbw_sum;
	bool verified;
	char test[64];
};

/* Turns the flags into the options that they stand for, and into @sizes. */
int nccl_read_flags(struct options *options, struct values *sizes, struct error *error);

/* Down to whole elements, or to 16 bytes for each GPU where it splits the size. */
uint64_t nccl_round_size(const char *collective, uint32_t gpus, uint64_t size);

/* Leaves the row's line open. Begins a table, and ends the one before, where it has to. */
void nccl_print_row(FILE *stream, struct nccl_table *table, const struct grid *grid, size_t point,
		    const json_t *row);

/* Prints nothing if no table is under way. */
void nccl_print_end(FILE *stream, struct nccl_table *table);

#endif /* CLI_SWEEP_NCCL_H */
