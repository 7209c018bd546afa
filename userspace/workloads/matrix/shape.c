// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "util/text.h"
#include "workloads/matrix/lookalikes.h"
#include "workloads/matrix/reader.h"

/* As in "rank,gpu0,gpu1". */
static bool names_rank_column(const struct reader *reader)
{
	const struct csv_fields *cells = &reader->names.cells;

	return cells->count == reader->columns && !reader->labelled &&
	       !text_has_digit(cells->items[0]) && text_has_digit(cells->items[1]);
}

static void drop_first_column(struct reader *reader)
{
	double *cells = reader->matrix->cells.items;
	size_t columns = --reader->columns;

	for (size_t row = 0; row < reader->rows; row++)
		memmove(&cells[row * columns], &cells[row * (columns + 1) + 1],
			columns * sizeof(*cells));
	reader->matrix->cells.count = reader->rows * columns;
}

static int explain_shape(const struct reader *reader, struct error *error)
{
	const double *cells = reader->matrix->cells.items;
	uint32_t rows = reader->rows, columns = reader->columns, line = reader->first_line;
	const char *cause = "";

	if (rows == columns + 1 && counts_up(cells, columns, 1)) {
		cause = "; if this line is a header, start it with #";
	} else if (columns == rows + 1 && counts_up(cells, rows, columns)) {
		cause = "; if the first column numbers the GPUs, remove it, or name it in a header";
	} else if (columns == rows + 1 && reader->titles) {
		cause = "; this line was taken for a title, since it is not all numbers";
		line = reader->header_line;
	} else if (columns > rows && reader->separator == ',') {
		cause = "; rows are missing, or numbers have commas in them";
	}
	return error_bad_input(
		error, "line %u: the matrix must be square, but it has %u rows of %u numbers%s",
		line, rows, columns, cause);
}

static int make_square(struct reader *reader, struct error *error)
{
	const double *cells = reader->matrix->cells.items;
	uint32_t rows = reader->rows;

	if (names_rank_column(reader) && reader->columns == rows + 1 &&
	    counts_up(cells, rows, reader->columns))
		drop_first_column(reader);
	if (rows != reader->columns)
		return explain_shape(reader, error);
	if (rows > MATRIX_MAX_GPUS)
		return error_bad_input(error, "over the limit of %u rows and columns",
				       MATRIX_MAX_GPUS);
	reader->matrix->gpus = rows;
	return 0;
}

/* As in "gpu0 gpu1 gpu2". */
static bool header_numbers_columns(const struct reader *reader)
{
	const struct csv_fields *cells = &reader->names.cells;

	return cells->count && text_has_digit(cells->items[cells->count - 1]);
}

static int refuse_lookalikes(const struct reader *reader, struct error *error)
{
	const char *remedy =
		"remove them, or if they are data, label the rows gpu0, gpu1 and so on";

	if (!reader->labelled && has_ranks_in_margins(reader->matrix))
		return error_bad_input(
			error,
			"line %u: this row and the first column look like the GPUs' numbers; %s",
			reader->first_line, remedy);
	if (!text_has_digit(reader->last_label) && has_totals_in_margins(reader->matrix))
		return error_bad_input(error,
				       "line %u: this row and the last column look like totals; %s",
				       reader->last_line, remedy);
	if (!reader->labelled && !header_numbers_columns(reader) && is_like_a_list(reader->matrix))
		return error_bad_input(
			error,
			"line %u: this looks like a list of three transfers (source, destination, bytes); write it as a matrix, or if it is one, label the rows gpu0, gpu1 and gpu2",
			reader->first_line);
	return 0;
}

int reader_check_shape(struct reader *reader, struct error *error)
{
	return make_square(reader, error) ?: refuse_lookalikes(reader, error);
}
