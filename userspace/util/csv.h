/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A table with named columns, as people and spreadsheets save it. The header is the
 * first line that names the key column, and it decides the separator. Titles above
 * it, comments and empty rows are passed over; anything doubtful is an error.
 */
#ifndef UTIL_CSV_H
#define UTIL_CSV_H

#include "util/csv_line.h"
#include "util/textfile.h"

#define CSV_MAX_COLUMNS 320

struct csv_column {
	const char *name;
	bool sparse; /* few rows use it, so a row may end before it */
};

struct csv_format {
	const struct csv_column *columns;
	unsigned int nr_columns;
	unsigned int key; /* the one column that is required */
};

struct csv {
	struct textfile file;
	const struct csv_format *format;
	char separator;

	struct csv_fields fields; /* of the current row, in the file's order */
	ARRAY(int) column_of_field; /* -1 where the header is empty */
	size_t least_fields;

	/* The current row, by column: trimmed and unquoted, or NULL if the file lacks the column. */
	const char *cells[CSV_MAX_COLUMNS];
};

/* Reads up to the header. Paths and errors are as for textfile_open(). */
int csv_open(struct csv *csv, const char *path, const struct csv_format *format,
	     struct error *error);

/* The same for a stream that is open already. A failure closes it. */
int csv_adopt(struct csv *csv, FILE *stream, const struct csv_format *format, struct error *error);
void csv_close(struct csv *csv);

/* Returns 1 with the next row in @csv, 0 at the end, or -1. */
int csv_next(struct csv *csv, struct error *error);

#endif /* UTIL_CSV_H */
