/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What is known of a file while read.c takes its lines, for shape.c to judge at the end. */
#ifndef MATRIX_READER_H
#define MATRIX_READER_H

#include "workloads/matrix/matrix.h"
#include "workloads/matrix/row.h"

struct reader {
	struct textfile file;
	struct matrix *matrix;
	struct row row;

	uint32_t titles;
	uint32_t header_line; /* the last of the titles */
	char header[TEXTFILE_LINE_ROOM];
	struct row names; /* its cells, if it has one for each column; else none */

	/* The first row of numbers sets the form for the others. */
	uint32_t first_line;
	uint32_t columns;
	char separator;
	bool labelled;

	uint32_t rows;
	uint32_t last_line;
	char last_label[128];
};

/* Makes the numbers that were read a square of traffic, or says why they are none. */
int reader_check_shape(struct reader *reader, struct error *error);

#endif /* MATRIX_READER_H */
