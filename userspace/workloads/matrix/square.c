// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "util/text.h"
#include "workloads/matrix/labels.h"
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

static int refuse_oblong(const struct reader *reader, struct error *error)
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

static int settle_gpus(struct reader *reader, struct error *error)
{
	const double *cells = reader->matrix->cells.items;
	uint32_t rows = reader->rows;

	if (names_rank_column(reader) && reader->columns == rows + 1 &&
	    counts_up(cells, rows, reader->columns))
		drop_first_column(reader);
	if (reader_refuse_list(reader, error))
		return -1;
	if (rows != reader->columns)
		return refuse_oblong(reader, error);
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

	if (!cells->count)
		return false;
	for (size_t i = cells->count - reader->columns; i < cells->count; i++)
		if (!text_has_digit(cells->items[i]))
			return false;
	return true;
}

static bool names_the_gpus(const struct reader *reader)
{
	return (reader->labelled && !reader->labels_are_flows) || reader->rows_are_numbered ||
	       header_numbers_columns(reader);
}

int reader_refuse_list(const struct reader *reader, struct error *error)
{
	struct numbers table = { reader->matrix->cells.items, reader->rows, reader->columns };

	if (header_names_a_list(&reader->names))
		return error_bad_input(error,
				       "line %u: this heads a list of transfers; " WHAT_A_MATRIX_IS
				       ", under a header such as gpu0, gpu1 or none",
				       reader->header_line);
	if (names_the_gpus(reader) || !is_like_a_list(&table))
		return 0;
	if (table.rows != table.columns)
		return error_bad_input(
			error,
			"line %u: this is not a square table, and looks like a list of transfers; " WHAT_A_MATRIX_IS,
			reader->first_line);
	return error_bad_input(
		error,
		"line %u: the table is ambiguous: it looks like a list of transfers (source, destination, size). Write it as a matrix, or if it is one, label the rows gpu0, gpu1 and so on, or put a header of those names above it",
		reader->first_line);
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
	return 0;
}

int reader_make_square(struct reader *reader, struct error *error)
{
	return settle_gpus(reader, error) ?: refuse_lookalikes(reader, error);
}
