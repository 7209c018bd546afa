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

struct lines {
	FILE *stream;
	char *text;
	size_t length;
};

struct sweep {
	struct grid grid;
	struct jobs jobs; /* the points that this process has to run */
	struct inputs inputs; /* as they were at the start */
	enum linkmmu_backend backend;
	bool is_nccl; /* sizes are rounded as in nccl-tests, and the table is theirs */
	const struct nccl_type *nccl_type;
	struct progress progress;
	uint32_t workers; /* threads, in all the points that run at once */
	size_t point; /* the one to describe */
	size_t nr_done;

	enum sweep_format format;
	struct destination destination;
	struct columns columns;
	bool has_header;
	bool has_states;
	struct nccl_table nccl_table;
	struct lines footnotes; /* below nccl-tests' tables; not open until there is one */
	uint64_t noted_gpus, noted_max_gpus; /* in the latest note on max_gpus */
};

/* point.c. For a child process, with up to so many @workers. NULL if it fails. */
json_t *point_run(const struct sweep *sweep, const struct sweep_job *job, uint32_t workers,
		  atomic_uint *progress, struct error *error);

/* The row as far as it is known before the run, or NULL. This and the next start a child. */
json_t *point_describe(struct sweep *sweep, size_t point, struct error *error);

/* Refuses what only a workload can judge, such as its file, if no point can do with it. */
int points_check(struct sweep *sweep, struct error *error);

/* resume/resume.c. Drops the jobs whose rows are in the destination, and makes it ready for more. */
int sweep_resume(struct sweep *sweep, struct error *error);

/* Adds the columns that an older CSV lacks, if @row would be misread without them. */
int sweep_make_room(struct sweep *sweep, const json_t *row, struct error *error);

/* table.c. The states are cold and steady, which differ if a point has several iterations. */
bool table_needs_states(const struct grid *grid);
void table_print_header(FILE *stream, const struct grid *grid, bool with_states);
void table_print_row(FILE *stream, const struct grid *grid, size_t point, const json_t *row,
		     bool with_states);

/* The same as a comment, for nccl-tests' table, whose columns are fixed. */
void table_print_states(FILE *stream, const struct grid *grid, size_t point, const json_t *row);

/* write.c. Each call writes whole lines or nothing. */
int write_header(struct sweep *sweep, struct error *error);
int write_row(struct sweep *sweep, size_t point, const json_t *row, struct error *error);
int write_footer(struct sweep *sweep, struct error *error);

/* Says so if @row has more GPUs than max_gpus, but once for a series of such rows. */
void note_max_gpus(struct sweep *sweep, const json_t *row);

#endif /* CLI_SWEEP_SWEEP_H */
