// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Titles and a header may come before the numbers, and a label before each row. The table must
 * then be square, which is what shows that no row or column was mistaken for one of those.
 */
#include <string.h>

#include "workloads/matrix/margins.h"
#include "workloads/matrix/row.h"

#define DIGITS "0123456789"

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

static int add_title(struct reader *reader, struct error *error)
{
	if (++reader->titles > MATRIX_MAX_TITLE_LINES)
		return error_bad_input(error,
				       "no row of numbers yet, after the limit of %u title lines",
				       MATRIX_MAX_TITLE_LINES);
	memcpy(reader->header, reader->file.line, strlen(reader->file.line) + 1);
	reader->header_line = reader->file.line_number;
	return 0;
}

static int add_numbers(struct reader *reader, struct error *error)
{
	const struct row *row = &reader->row;

	/* One more of each may be the GPUs' numbers. */
	if (reader->rows > MATRIX_MAX_GPUS || row->cells.count > MATRIX_MAX_GPUS + 1)
		return error_bad_input(error, "over the limit of %u rows and columns",
				       MATRIX_MAX_GPUS);
	for (size_t i = row->has_corner; i < row->cells.count; i++) {
		double *slot = array_push(&reader->matrix->cells);

		if (!slot)
			return error_no_memory(error);
		if (row_number(row, i, slot, error))
			return error_context(error, "cell %zu", i + 1);
	}
	return 0;
}

static const char *label_of(const struct row *row)
{
	return row->has_corner ? row->cells.items[0] : "";
}

static char family_of(char separator)
{
	return separator == '\t' ? ' ' : separator;
}

static int check_form(const struct reader *reader, struct error *error)
{
	const struct row *row = &reader->row;
	size_t columns = row->cells.count - row->has_corner;
	bool labelled = *label_of(row);

	if (family_of(row->separator) != family_of(reader->separator))
		return error_bad_input(error, "the cells are not separated as in line %u",
				       reader->first_line);
	if (labelled && !reader->labelled)
		return error_bad_input(error, "'%.64s' is not a number, and line %u has no label",
				       label_of(row), reader->first_line);
	if (!labelled && reader->labelled)
		return error_bad_input(error,
				       "the row has no label, but line %u starts with '%.64s'",
				       reader->first_line, reader->last_label);
	if (columns == reader->columns)
		return 0;
	return error_bad_input(error, "the row has %zu numbers, but line %u has %u%s", columns,
			       reader->first_line, reader->columns,
			       counts_up(reader->matrix->cells.items, reader->columns, 1) ?
				       "; if that is a header, start it with #" :
			       row->separator == ',' ? "; no number may have a comma in it" :
						       "");
}

/* A last title with a cell for each column is a header. */
static void split_header(struct reader *reader)
{
	struct csv_fields *cells = &reader->names.cells;

	if (!reader->titles || !row_split(&reader->names, reader->header, reader->separator) ||
	    cells->count < reader->columns || cells->count > reader->columns + 1)
		cells->count = 0;
}

static int add_row(struct reader *reader, struct error *error)
{
	const struct row *row = &reader->row;
	struct matrix *matrix = reader->matrix;

	if (add_numbers(reader, error))
		return -1;
	if (!reader->rows) {
		/* As in ",0,1,2" or "from/to 0 1 2". */
		if (row->has_corner && !strpbrk(label_of(row), DIGITS) &&
		    counts_up(matrix->cells.items, matrix->cells.count, 1)) {
			matrix->cells.count = 0;
			return add_title(reader, error);
		}
		reader->first_line = reader->file.line_number;
		reader->columns = matrix->cells.count;
		reader->separator = row->separator;
		reader->labelled = *label_of(row);
		split_header(reader);
	}
	if (check_form(reader, error) ||
	    row_check_label(reader->last_label, label_of(row), error) ||
	    row_check_place(&reader->names, reader->columns, reader->rows, label_of(row), error))
		return -1;
	snprintf(reader->last_label, sizeof(reader->last_label), "%s", label_of(row));
	reader->last_line = reader->file.line_number;
	reader->rows++;
	return 0;
}

static int add_line(struct reader *reader, struct error *error)
{
	enum row_kind kind = row_classify(&reader->row, reader->file.line);

	if (kind == ROW_EMPTY)
		return 0;
	if (kind == ROW_WORDS && !reader->rows)
		return add_title(reader, error);
	/* Among the numbers it is a bad row, and adding it finds out why. */
	if (kind == ROW_WORDS && !row_split(&reader->row, reader->file.line, reader->separator))
		return error_bad_input(error, "a quote is out of place");
	return reader->row.cells.count ? add_row(reader, error) : 0;
}

static int read_lines(struct reader *reader, struct error *error)
{
	int more;

	reader->file.max_lines = MATRIX_MAX_LINES;
	reader->file.max_bytes = MATRIX_MAX_FILE_BYTES;
	while ((more = textfile_next(&reader->file, error)) > 0)
		if (add_line(reader, error))
			return error_context(error, "line %u", reader->file.line_number);
	return more;
}

static bool names_rank_column(const struct reader *reader)
{
	const struct csv_fields *cells = &reader->names.cells;

	return cells->count == reader->columns && !reader->labelled &&
	       !strpbrk(cells->items[0], DIGITS) && strpbrk(cells->items[1], DIGITS);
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

static int check_shape(struct reader *reader, struct error *error)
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

static int check_margins(const struct reader *reader, struct error *error)
{
	const char *remedy =
		"remove them, or if they are data, label the rows gpu0, gpu1 and so on";

	if (!reader->labelled && has_ranks_in_margins(reader->matrix))
		return error_bad_input(
			error,
			"line %u: this row and the first column look like the GPUs' numbers; %s",
			reader->first_line, remedy);
	if (!strpbrk(reader->last_label, DIGITS) && has_totals_in_margins(reader->matrix))
		return error_bad_input(error,
				       "line %u: this row and the last column look like totals; %s",
				       reader->last_line, remedy);
	return 0;
}

static int read_file(struct reader *reader, const char *path, struct error *error)
{
	int result;

	if (textfile_open(&reader->file, path, error))
		return -1;
	result = read_lines(reader, error);
	textfile_close(&reader->file);
	if (result)
		return -1;
	if (!reader->rows && reader->titles)
		return error_bad_input(
			error, "line %u: not a row of two or more numbers, and none follows",
			reader->header_line);
	if (!reader->rows)
		return error_bad_input(error, "the file is empty; it needs a row for each GPU");
	if (row_check_header(&reader->names, error))
		return error_context(error, "line %u", reader->header_line);
	return check_shape(reader, error) || check_margins(reader, error) ? -1 : 0;
}

int matrix_read(const char *path, struct matrix *matrix, struct error *error)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	int result;

	*matrix = (struct matrix){};
	if (!reader)
		return error_no_memory(error);
	reader->matrix = matrix;
	result = read_file(reader, path, error);
	array_free(&reader->row.cells);
	array_free(&reader->names.cells);
	free(reader);
	if (!result)
		return 0;
	matrix_free(matrix);
	return error_context(error, "%s", textfile_name(path));
}

void matrix_free(struct matrix *matrix)
{
	array_free(&matrix->cells);
}
