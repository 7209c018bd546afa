/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The points that a sweep's file has, and which of its rows are out of date. */
#ifndef CLI_SWEEP_RESUME_STORED_H
#define CLI_SWEEP_RESUME_STORED_H

#include "cli/sweep/resume/stored_row.h"

struct stored_input {
	char *name; /* as a cell */
	char *cause; /* for a row of what it held before */
};

struct stored {
	const struct columns *columns;
	const struct inputs *inputs;
	struct stored_input files[INPUTS];
	json_t *identities; /* a set: true once stored_find() has found it */
	size_t nr_rows, nr_found, bytes;
	bool has_outdated;
	json_t *causes; /* how many rows each has superseded */
};

/* Call stored_free() even if it fails. That is also safe on a struct of zeros. */
int stored_init(struct stored *stored, const struct columns *columns, const struct inputs *inputs,
		struct error *error);
void stored_free(struct stored *stored);

/* Their context is a struct stored. The second fills its causes. */
stored_visitor stored_add_row, stored_count_superseded;

/* Returns whether the file has a row that stands for the point of @run, or -1. */
int stored_find(struct stored *stored, const json_t *run, struct error *error);

/* Why @row must go, or NULL. */
const char *stored_fault_of(const struct stored *stored, const struct stored_row *row);

/* Returns whether @run would stand for its point without the columns that the file lacks, or -1. */
int stored_would_hold(const struct columns *columns, const json_t *run, struct error *error);

#endif /* CLI_SWEEP_RESUME_STORED_H */
