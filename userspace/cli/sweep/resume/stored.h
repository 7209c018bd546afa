/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The rows that an earlier sweep left in a file, for --resume. */
#ifndef CLI_SWEEP_RESUME_STORED_H
#define CLI_SWEEP_RESUME_STORED_H

#include <limits.h>

#include "cli/output/inputs.h"
#include "cli/sweep/destination.h"
#include "config/keys.h"

#define MAX_JSON_LINE_BYTES (8 << 20)

/* As cells, whether it was CSV or JSON. */
struct stored_row {
	const struct columns *columns;
	const char *cells[CSV_MAX_COLUMNS]; /* by column, and never NULL */
	struct key_text presets[MAX_KEYS]; /* each key's value in the row's preset */
	uint64_t model_version;
};

/*
 * row.c. Borrows @cells, which are NULL where the file has none. A key that is missing has the
 * value of the row's preset. Refuses a row of a later model than this one.
 */
int stored_row_init(struct stored_row *row, const struct columns *columns, const char *const *cells,
		    struct error *error);

/* By its column's name. */
const char *stored_cell(const struct stored_row *row, const char *name);

/* What the row calls that file; for a routing it may be a word. */
const char *stored_input_name(const struct stored_row *row, enum input input);

/* The same text for all rows of a point, or NULL without memory. The caller frees it. */
char *stored_identity(const struct stored_row *row);

/* corrections.c. Why today's model might give another result, or NULL if @row stands. */
const char *stored_correction(const struct stored_row *row);

/* @row is NULL for a CSV's header. */
typedef int stored_visitor(void *context, const struct stored_row *row, uint32_t line,
			   struct error *error);

struct stored_reader {
	struct sweep_file *file;
	stored_visitor *visit;
	void *context;

	off_t whole_bytes; /* all of the file, or what comes before its torn line */
	uint32_t torn_line; /* or 0 */
};

/* read.c. Also sets the file's format and columns to what it finds. */
int stored_read(struct stored_reader *reader, struct error *error);

/* The points that a file has, and why some of its rows are out of date. */
struct stored {
	const struct columns *columns;
	const struct inputs *inputs;
	char *input_cells[INPUTS]; /* their names, as a row has them */
	char *input_causes[INPUTS]; /* for a row of what one held before */
	json_t *identities; /* a set: true once stored_find() has found it */
	json_t *causes; /* the number of rows for each */
	size_t nr_rows, nr_found, bytes;
};

/* index.c. Call stored_free() even if it fails. That is also safe on a struct of zeros. */
int stored_init(struct stored *stored, const struct columns *columns, const struct inputs *inputs,
		struct error *error);
void stored_free(struct stored *stored);

/* Its context is a struct stored. */
stored_visitor stored_add_row;

/* Returns whether the file has a row that stands for the point with @cells, or -1. */
int stored_find(struct stored *stored, const char *const *cells, struct error *error);

/* Why @row must go, or NULL. */
const char *stored_fault_of(const struct stored *stored, const struct stored_row *row);

/* Returns whether @cells would stand for their point without the file's missing columns, or -1. */
int stored_would_hold(const struct columns *columns, const char *const *cells, struct error *error);

/*
 * rewrite.c. Replaces @file with one that has today's columns. Moves the rows that @stored finds
 * out of date to a new file beside it, and names that in @side_name. If those two are NULL, all
 * rows stay. After a failure the sweep cannot go on.
 */
int stored_rewrite(struct sweep_file *file, struct stored *stored, char *side_name,
		   struct error *error);

/* Fails if that cannot be done, and says that it is needed for @fault, which has that @cause. */
int stored_check_rewritable(const struct sweep_file *file, const char *fault, const char *cause,
			    struct error *error);

/* Adds the columns that an older CSV lacks, if a row with @cells would be misread without them. */
int stored_make_room(struct sweep_file *file, const char *const *cells, struct error *error);

#endif /* CLI_SWEEP_RESUME_STORED_H */
