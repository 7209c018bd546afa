/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One line of a matrix file, in cells. */
#ifndef MATRIX_ROW_H
#define MATRIX_ROW_H

#include "util/csv_line.h"
#include "util/textfile.h"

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

#endif /* MATRIX_ROW_H */
