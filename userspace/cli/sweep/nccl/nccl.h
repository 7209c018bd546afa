/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The flags of nccl-tests, the sizes that it runs, and its table. */
#ifndef CLI_SWEEP_NCCL_NCCL_H
#define CLI_SWEEP_NCCL_NCCL_H

#include <stdio.h>

#include "cli/sweep/grid.h"

/* An element. It decides how sizes are rounded and counted, and never a time. */
struct nccl_type {
	const char *name;
	uint32_t bytes;
};

/* The table under way. There is one for each combination of all but the size. */
struct nccl_table {
	size_t number;
	size_t rows;
	double busbw_sum;
	bool verified;
	char test[64];
};

/* Turns the flags into the options that they stand for, @sizes and @type. */
int nccl_read_flags(struct options *options, struct values *sizes, const struct nccl_type **type,
		    struct error *error);

/* Says what to do instead, if @typed is a flag of nccl-tests that is not taken here. */
int nccl_refuse_flag(const char *typed, struct error *error);

/* Down to 16 bytes for each GPU where it splits the size, and to whole elements in each share. */
uint64_t nccl_round_size(const struct workload *workload, const struct nccl_type *type,
			 uint64_t size);

/* The table that has only the row of @point. */
struct nccl_table nccl_table_of(const struct grid *grid, size_t point,
				const struct experiment *experiment);

void nccl_print_start(FILE *stream, const struct grid *grid, const struct experiment *experiment);

/* Leaves the line open. */
void nccl_print_row(FILE *stream, const struct nccl_type *type,
		    const struct experiment *experiment);

/* Prints nothing if no table is under way. */
void nccl_print_end(FILE *stream, struct nccl_table *table);

#endif /* CLI_SWEEP_NCCL_NCCL_H */
