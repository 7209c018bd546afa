/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the parts of 'linkmmu sweep' share. Each point runs in a child process, which formats
 * its own row. The parent only puts the rows in order.
 */
#ifndef CLI_SWEEP_SWEEP_H
#define CLI_SWEEP_SWEEP_H

#include "cli/output/inputs.h"
#include "cli/sweep/child.h"
#include "cli/sweep/destination.h"
#include "cli/sweep/grid.h"
#include "cli/sweep/nccl/nccl.h"
#include "cli/sweep/shard.h"

struct lines {
	FILE *stream;
	char *text;
	size_t length;
};

struct sweep {
	struct grid grid;
	struct points points; /* those that this process has to run */
	struct inputs inputs; /* as they were at the start */
	enum linkmmu_backend backend;
	const struct nccl_type *nccl_type; /* NULL without the flags of nccl-tests */
	uint32_t workers; /* threads, in all the points that run at once */
	size_t nr_done;

	struct sweep_file file;
	bool has_states; /* the table has columns for cold and steady iterations */
	struct nccl_table nccl_table;
	struct lines footnotes; /* below nccl-tests' tables */
	uint32_t noted_gpus, noted_max_gpus; /* in the latest note on max_gpus */
};

/* A child's reply. */
struct row {
	bool is_empty; /* a size of nccl-tests' has rounded down to nothing, so there was no run */
	bool is_approximate;
	uint32_t gpus;
	uint32_t exceeded_max_gpus; /* or 0 */
	unsigned long long outside_changes;
	char mislabelled[256];
	struct nccl_table nccl_table; /* of this row alone */

	/*
	 * Strings, each with its NUL. For CSV they are the cells, since the parent may yet change
	 * the file's columns. For nccl-tests' table they are a heading, in case the row begins one,
	 * its line and its footnote. Any other format has just the row's text.
	 */
	char text[];
};

static inline bool prints_nccl_table(const struct sweep *sweep)
{
	return sweep->nccl_type && sweep->file.format == FORMAT_TABLE;
}

/* point.c. For a child process, with up to so many @workers. Writes a struct row. */
int point_run(const struct sweep *sweep, size_t point, uint32_t workers,
	      _Atomic unsigned int *progress, FILE *reply, struct error *error);

/* As child_run(). The row has the cells that are known before the run, whatever the format. */
int point_describe(const struct sweep *sweep, size_t point, struct child *child,
		   struct error *error);

/* Refuses what only a workload can judge, such as its file, if no point can do with it. */
int points_check(struct sweep *sweep, struct error *error);

/* Takes a point's row, or NULL with the cause in @error. A failure of its own ends the sweep. */
typedef int row_taker(struct sweep *sweep, size_t point, const struct row *row,
		      struct error *error);

/* schedule.c. After a stop signal it hands back the points that have ended, and drops the rest. */
int schedule_run(struct sweep *sweep, row_taker *take, struct error *error);

/* resume.c. Drops the points whose rows are in the file, and makes it ready for more. */
int sweep_resume(struct sweep *sweep, struct error *error);

/* write.c. Each call writes whole lines or nothing. */
int write_header(struct sweep *sweep, struct error *error);
int write_row(struct sweep *sweep, size_t point, const struct row *row, struct error *error);
int write_footer(struct sweep *sweep, struct error *error);

/* Says so if @row has more GPUs than max_gpus, but once for a series of such rows. */
void note_max_gpus(struct sweep *sweep, const struct row *row);

#endif /* CLI_SWEEP_SWEEP_H */
