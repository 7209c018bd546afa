/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the parts of 'linkmmu sweep' share. */
#ifndef CLI_SWEEP_SWEEP_H
#define CLI_SWEEP_SWEEP_H

#include "cli/output/inputs.h"
#include "cli/output/progress.h"
#include "cli/sweep/columns.h"
#include "cli/sweep/destination.h"
#include "cli/sweep/grid.h"
#include "cli/sweep/nccl/nccl.h"
#include "cli/sweep/row.h"
#include "cli/sweep/shard.h"

enum sweep_option {
	OPTION_CSV = EXPERIMENT_OPTIONS,
	OPTION_OUTPUT,
	OPTION_RESUME,
	OPTION_SHARD,

	/* Those of nccl-tests. */
	OPTION_MINBYTES,
	OPTION_MAXBYTES,
	OPTION_STEPFACTOR,
	OPTION_STEPBYTES,
	OPTION_NGPUS,
	OPTION_WARMUP_ITERS,
	OPTION_CHECK,
	OPTION_DATATYPE,
	SWEEP_OPTIONS,
};

enum sweep_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
};

struct sweep {
	struct grid grid;
	struct jobs jobs; /* the points that this process has to run */
	struct inputs inputs; /* as they were at the start */
	enum linkmmu_backend backend;
	bool is_nccl; /* sizes are rounded as in nccl-tests, and the table is theirs */
	const struct nccl_type *nccl_type;
	struct progress progress;
	size_t point; /* the one in hand */

	enum sweep_format format;
	struct destination destination;
	struct columns columns;
	bool has_header;
	struct nccl_table nccl_table;
};

/* point.c. Each works in a child process. The first two return NULL if they fail. */
json_t *point_run(struct sweep *sweep, size_t point, struct error *error);

/* The row as far as it is known before the run. */
json_t *point_describe(struct sweep *sweep, size_t point, struct error *error);

/* Refuses what only a workload can judge, such as its file, if no point can do with it. */
int points_check(struct sweep *sweep, struct error *error);

/* resume/resume.c. Drops the jobs whose rows are in the destination, and makes it ready for more. */
int sweep_resume(struct sweep *sweep, struct error *error);

/* table.c */
void table_print_header(FILE *stream, const struct grid *grid);
void table_print_row(FILE *stream, const struct grid *grid, size_t point, const json_t *row);

/* write.c. Each call writes whole lines or nothing. */
int write_header(struct sweep *sweep, struct error *error);
int write_row(struct sweep *sweep, size_t point, const json_t *row, struct error *error);
int write_footer(struct sweep *sweep, struct error *error);

#endif /* CLI_SWEEP_SWEEP_H */
