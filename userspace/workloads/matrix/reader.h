/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What is known of a file while read.c takes its lines, for square.c to judge at the end. */
#ifndef MATRIX_READER_H
#define MATRIX_READER_H

#include "workloads/matrix/brackets.h"
#include "workloads/matrix/matrix.h"
#include "workloads/matrix/row.h"

#define WHAT_A_MATRIX_IS "a matrix has a row for each sender and a column for each receiver"

enum outer_list {
	OUTER_NONE,
	OUTER_OPEN,
	OUTER_CLOSED,
};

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
	bool labels_are_flows;

	/* For rows in brackets. */
	bool is_printed;
	struct brackets brackets;
	enum outer_list outer_list;
	unsigned int outer_depth;
	long long last_number; /* before a loose row */
	bool rows_are_numbered;
};

/* Fails if the rows so far are rather a list of transfers. */
int reader_refuse_list(const struct reader *reader, struct error *error);

/* Makes the numbers that were read a square of traffic, or says why they are none. */
int reader_make_square(struct reader *reader, struct error *error);

#endif /* MATRIX_READER_H */
