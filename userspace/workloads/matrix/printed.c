// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Chooses the rows among the lists that brackets.c finds. They either share an outer list, or
 * stand loose, one after another. Loose lists beside an outer one are its shape, or the like.
 */
#include "workloads/matrix/reader.h"

static int add_loose_row(struct reader *reader, struct error *error)
{
	long long label = reader->brackets.label;

	/* Ranks that each print their own row do so in any order. */
	if (reader->rows && label != NO_LABEL && label < reader->last_number)
		return error_bad_input(
			error,
			"the row of %lld follows that of %lld; put the GPUs in the order of their ranks",
			label, reader->last_number);
	reader->rows_are_numbered = reader->rows && label - 1 == reader->last_number &&
				    reader->last_number != NO_LABEL;
	reader->last_number = label;
	return reader_add_text(reader, reader->brackets.row, error);
}

static int add_list(struct reader *reader, struct error *error)
{
	const struct brackets *brackets = &reader->brackets;
	bool has_numbers = row_classify(&reader->row, brackets->row) == ROW_NUMBERS;

	if (reader->outer_list == OUTER_OPEN)
		return reader_add_text(reader, brackets->row, error);
	if (!has_numbers)
		return 0;
	if (!brackets->lists)
		return reader->outer_list == OUTER_NONE ? add_loose_row(reader, error) : 0;
	if (reader->outer_list == OUTER_CLOSED)
		return error_bad_input(error, "a second table starts here; give one matrix");

	reader_drop_rows(reader);
	reader->outer_list = OUTER_OPEN;
	reader->outer_depth = brackets->lists;
	return reader_add_text(reader, brackets->row, error);
}

int reader_add_printed(struct reader *reader, struct error *error)
{
	struct brackets *brackets = &reader->brackets;
	int more;

	brackets_feed(brackets, reader->file.line);
	do {
		more = brackets_next(brackets, error);
		if (more < 0)
			return -1;
		if (reader->outer_list == OUTER_OPEN &&
		    brackets->fewest_lists < reader->outer_depth)
			reader->outer_list = OUTER_CLOSED;
		if (more && add_list(reader, error))
			return -1;
	} while (more);
	return 0;
}
