/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Finds the rows of a matrix as Python, numpy, torch or JSON print it. A row is a list with no
 * other list in it, on any number of lines. What stands around, such as "dtype=int32", is skipped.
 */
#ifndef MATRIX_BRACKETS_H
#define MATRIX_BRACKETS_H

#include "util/textfile.h"

#define BRACKETS_MAX_DEPTH 32
#define NO_LABEL (-1)

struct brackets {
	const char *next; /* in the current line */
	bool quoted;
	unsigned int depth; /* of all open brackets */
	bool is_list[BRACKETS_MAX_DEPTH]; /* and not a call or an object */
	unsigned int lists; /* that are open */
	unsigned int fewest_lists; /* during the last brackets_next() */
	bool in_row; /* no list has started within the innermost one */
	long long last_number; /* outside any list, since the line or the last row began */

	long long label; /* the 3 in "rank 3: [0, 1]", or NO_LABEL */
	size_t length;
	char row[TEXTFILE_LINE_ROOM];
};

/* Whether a list of numbers starts in @line, as opposed to a title such as "Traffic [MB]". */
bool brackets_start_in(const char *line);

/* @line must last until brackets_next() has returned 0. */
void brackets_feed(struct brackets *brackets, const char *line);

/* Returns 1 with the inside of the next list in @row, 0 at the end of the line, or -1. */
int brackets_next(struct brackets *brackets, struct error *error);

/* For the "..." with which numpy, torch and pandas leave out most of a large table. */
int refuse_abbreviation(struct error *error);

#endif /* MATRIX_BRACKETS_H */
