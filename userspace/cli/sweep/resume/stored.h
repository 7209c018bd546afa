/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The rows that an earlier sweep left in a file. */
#ifndef CLI_SWEEP_RESUME_STORED_H
#define CLI_SWEEP_RESUME_STORED_H

#include "cli/sweep/sweep.h"

struct stored {
	const struct columns *columns;
	struct settings defaults; /* for keys that are newer than the file */
	bool lacks[CSV_MAX_COLUMNS]; /* the columns that a CSV has no room for */
	json_t *identities; /* a set: true once stored_find() has found it */
	size_t nr_rows, nr_found, bytes;
	off_t whole_bytes; /* all of the file, or what comes before its torn line */
	uint32_t torn_line; /* or 0 */
};

/*
 * Reads the sweep's destination, and sets the sweep's format and layout to the file's.
 * The caller releases the identities, even if it fails.
 */
int stored_read(struct stored *stored, struct sweep *sweep, struct error *error);

/* @cells are by column, and NULL where the file has none. */
int stored_add_cells(struct stored *stored, const char *const *cells, struct error *error);
int stored_add_row(struct stored *stored, const json_t *row, struct error *error);

/* Returns whether the file has the point of @row, or -1, also if it could not hold it. */
int stored_find(struct stored *stored, const json_t *row, struct error *error);

#endif /* CLI_SWEEP_RESUME_STORED_H */
