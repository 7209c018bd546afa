/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One line of a matrix file, in cells. */
#ifndef MATRIX_ROW_H
#define MATRIX_ROW_H

#include "util/csv.h"

enum row_kind {
	ROW_EMPTY,
	ROW_WORDS, /* a title or a header, if it comes before the numbers */
	ROW_NUMBERS, /* mostly, at least */
};

struct row {
	struct csv_fields cells; /* without the empty ones at the end */
	char separator;
	bool has_corner; /* the first cell is a label, or empty */
	char text[TEXTFILE_LINE_ROOM];
};

/* False if @line does not split at @separator. */
bool row_split(struct row *row, const char *line, char separator);

/* Splits @line at the separator that leaves the fewest cells that are not numbers. */
enum row_kind row_classify(struct row *row, const char *line);

int row_number(const struct row *row, size_t cell, double *number, struct error *error);

/* Refuses a label that shows a table to be other than GPUs in the order of their ranks. */
int row_check_label(const char *previous, const char *label, struct error *error);

/* Refuses the row of number @gpu if @header gives its label to another of the @columns. */
int row_check_place(const struct row *header, size_t columns, size_t gpu, const char *label,
		    struct error *error);

/* Refuses a header that shows the columns to be other than the receivers, in order. */
int row_check_header(const struct row *header, struct error *error);

#endif /* MATRIX_ROW_H */
