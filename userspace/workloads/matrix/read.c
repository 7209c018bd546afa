// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Titles and a header may come before the numbers, and a label before each row. The table must
 * then be square, which is what shows that no row or column was mistaken for one of those.
 */
#include <string.h>

#include "util/text.h"
#include "workloads/matrix/labels.h"
#include "workloads/matrix/lookalikes.h"
#include "workloads/matrix/reader.h"

/* As htsim lists them: "0->1 id 1 start 0 size 65536". */
static bool is_connection(const char *text)
{
	size_t source = strspn(text, DIGITS);

	return source && !strncmp(text + source, "->", 2) && strspn(text + source + 2, DIGITS);
}

static int add_title(struct reader *reader, struct error *error)
{
	if (++reader->titles > MATRIX_MAX_TITLE_LINES)
		return error_bad_input(
			error,
			"this is not a table: no row of numbers yet, after the limit of %u title lines",
			MATRIX_MAX_TITLE_LINES);
	snprintf(reader->header, sizeof(reader->header), "%s", reader->file.line);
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

/* Tabs and spaces may be mixed. */
static char family_of(char separator)
{
	return separator == '\t' ? ' ' : separator;
}

static const char *why_widths_differ(const struct reader *reader, size_t columns)
{
	if (counts_up(reader->matrix->cells.items, reader->columns, 1))
		return "; if that is a header, start it with #";
	if (reader->row.separator == ',' && columns)
		return "; no cell may be empty, and no number may have a comma in it";
	return "";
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
			       why_widths_differ(reader, columns));
}

static bool splits_into_names(struct reader *reader, char separator)
{
	const struct csv_fields *cells = &reader->names.cells;

	return row_split(&reader->names, reader->header, separator) &&
	       cells->count >= reader->columns && cells->count <= reader->columns + 1;
}

/* A last title with a cell for each column is a header. "gpu0 gpu1" is one above any separator. */
static void split_header(struct reader *reader)
{
	if (reader->titles && splits_into_names(reader, reader->separator))
		return;
	if (strncasecmp(reader->header, "gpu0", strlen("gpu0")) != 0 ||
	    !(splits_into_names(reader, ',') || splits_into_names(reader, ' ')))
		reader->names.cells.count = 0;
}

static int add_row(struct reader *reader, struct error *error)
{
	const struct row *row = &reader->row;
	struct matrix *matrix = reader->matrix;

	if (add_numbers(reader, error))
		return -1;
	if (!reader->rows) {
		/* As in ",0,1,2" or "from/to 0 1 2". */
		if (row->has_corner && !text_has_digit(label_of(row)) &&
		    counts_up(matrix->cells.items, matrix->cells.count, 1)) {
			matrix->cells.count = 0;
			return add_title(reader, error);
		}
		reader->first_line = reader->file.line_number;
		reader->columns = matrix->cells.count;
		reader->separator = row->separator;
		reader->labelled = *label_of(row);
		reader->labels_are_flows = label_names_a_flow(label_of(row));
		split_header(reader);
	}
	if (check_form(reader, error) ||
	    labels_check_next(reader->last_label, label_of(row), error) ||
	    labels_check_place(&reader->names, reader->columns, reader->rows, label_of(row), error))
		return -1;
	snprintf(reader->last_label, sizeof(reader->last_label), "%s", label_of(row));
	reader->last_line = reader->file.line_number;
	reader->rows++;
	return 0;
}

static bool is_abbreviated(const struct row *row)
{
	array_for_each(cell, &row->cells)
		if (!strcmp(*cell, "...") || !strcmp(*cell, ".."))
			return true;
	return false;
}

/* Takes a line of a plain table, or the inside of a list. */
static int add_text(struct reader *reader, const char *text, struct error *error)
{
	enum row_kind kind = row_classify(&reader->row, text);

	if (kind == ROW_EMPTY)
		return 0;
	if (is_connection(text))
		return error_bad_input(
			error,
			"this is not a table, but a list of connections, as for htsim; " WHAT_A_MATRIX_IS);
	if (kind == ROW_WORDS && !reader->rows)
		return add_title(reader, error);
	/* Among the numbers it is a bad row, and adding it finds out why. */
	if (kind == ROW_WORDS && !row_split(&reader->row, text, reader->separator))
		return error_bad_input(error, "a quote is out of place");
	if (is_abbreviated(&reader->row))
		return refuse_abbreviation(error);
	return reader->row.cells.count ? add_row(reader, error) : 0;
}

/* For numbers that turn out to have been part of a title. */
static void drop_rows(struct reader *reader)
{
	reader->matrix->cells.count = 0;
	reader->rows = 0;
	reader->rows_are_numbered = false;
	*reader->last_label = '\0';
}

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
	return add_text(reader, reader->brackets.row, error);
}

/*
 * The rows either share an outer list, or stand loose, one after another. Loose lists beside an
 * outer one are its dimensions, or the like.
 */
static int add_list(struct reader *reader, struct error *error)
{
	const struct brackets *brackets = &reader->brackets;
	bool has_numbers = row_classify(&reader->row, brackets->row) == ROW_NUMBERS;

	if (reader->outer_list == OUTER_OPEN)
		return add_text(reader, brackets->row, error);
	if (!has_numbers)
		return 0;
	if (!brackets->lists)
		return reader->outer_list == OUTER_NONE ? add_loose_row(reader, error) : 0;
	if (reader->outer_list == OUTER_CLOSED)
		return error_bad_input(error, "a second table starts here; give one matrix");

	drop_rows(reader);
	reader->outer_list = OUTER_OPEN;
	reader->outer_depth = brackets->lists;
	return add_text(reader, brackets->row, error);
}

/* Takes the current line, of a matrix in brackets. */
static int add_printed(struct reader *reader, struct error *error)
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

/* Between lists, a line of words may be a header, and after "shape [3, 3]" a plain table may come. */
static int add_between_lists(struct reader *reader, struct error *error)
{
	const char *line = reader->file.line;

	if (row_classify(&reader->row, line) != ROW_NUMBERS)
		return reader->rows ? 0 : add_text(reader, line, error);
	if (reader->rows > 1)
		return error_bad_input(error, "the row has no brackets, but line %u has",
				       reader->first_line);
	drop_rows(reader);
	reader->outer_list = OUTER_NONE;
	reader->is_printed = false;
	return add_text(reader, line, error);
}

static int add_line(struct reader *reader, struct error *error)
{
	const char *line = reader->file.line;

	if (reader->brackets.depth ||
	    ((reader->is_printed || !reader->rows) && brackets_start_in(line))) {
		reader->is_printed = true;
		reader->file.max_lines = MATRIX_MAX_PRINTED_LINES;
		return add_printed(reader, error);
	}
	if (strlen(line) > TEXTFILE_MAX_LINE_BYTES)
		return error_bad_input(error, "over the limit of %u bytes for a row of a table",
				       TEXTFILE_MAX_LINE_BYTES);
	return reader->is_printed ? add_between_lists(reader, error) :
				    add_text(reader, line, error);
}

static int read_lines(struct reader *reader, struct error *error)
{
	int more;

	reader->file.max_lines = MATRIX_MAX_LINES;
	reader->file.max_bytes = MATRIX_MAX_FILE_BYTES;
	reader->file.max_line_bytes = MATRIX_MAX_PRINTED_LINE_BYTES;
	while ((more = textfile_next(&reader->file, error)) > 0) {
		if (!add_line(reader, error))
			continue;
		if (reader->rows > MATRIX_MAX_GPUS && reader_refuse_list(reader, error))
			return -1;
		return error_context(error, "line %u", reader->file.line_number);
	}
	if (!more && reader->brackets.lists)
		return error_bad_input(error,
				       "line %u: the file is cut short: a bracket is not closed",
				       reader->file.line_number);
	return more;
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
	if (!reader->rows && reader->titles) {
		error_set(error, STATUS_BAD_INPUT,
			  "this is not a table: it has no row of two or more numbers");
		return error_context(error, "line %u", reader->header_line);
	}
	if (!reader->rows && reader->is_printed)
		return error_bad_input(
			error, "this is not a table: no list in it has two or more numbers");
	if (!reader->rows)
		return error_bad_input(error, "the file is empty; it needs a row for each GPU");
	if (labels_check_header(&reader->names, error))
		return error_context(error, "line %u", reader->header_line);
	return reader_make_square(reader, error);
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
	return error_context(error, "%s", input_name(path));
}

void matrix_free(struct matrix *matrix)
{
	array_free(&matrix->cells);
}
