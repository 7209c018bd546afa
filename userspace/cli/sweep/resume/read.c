// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Reads a sweep's CSV or JSON lines back. Only the last line may be broken, and only
 * in a file that is plainly a sweep's, since that line is then cut off.
 */
#include <string.h>
#include <strings.h>

#include "cli/sweep/resume/stored.h"
#include "util/format_version.h"

#define MAX_FILE_GIB 16
#define JSON_START "{\"format_version\": "
#define NOT_A_SWEEP "not the CSV or the JSON lines of a sweep"

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

/* Returns 1 with the next line that is not blank, 0 at the end, or -1. */
static int next_filled_line(struct textfile *file, struct error *error)
{
	int more;

	while ((more = textfile_next(file, error)) > 0 && !*skip_blanks(file->line))
		;
	return more;
}

static int not_whole(const struct textfile *file, struct error *error)
{
	error_set(error, STATUS_BAD_INPUT, "not a whole row of a sweep");
	return error_context(error, "line %u", file->line_number);
}

/* @error says what is wrong with the line in hand, which starts at @offset. */
static int drop_if_last(struct stored_reader *reader, struct textfile *file, off_t offset,
			struct error *error)
{
	uint32_t line = file->line_number;
	struct error later;

	if (next_filled_line(file, &later))
		return -1;
	reader->torn_line = line;
	reader->whole_bytes = offset;
	return 0;
}

static bool could_start(const char *line, const char *start)
{
	return !strncmp(line, start, min_u64(strlen(line), strlen(start)));
}

static int take_cells(struct stored_reader *reader, const char *const *cells, uint32_t line,
		      struct error *error)
{
	struct stored_row row;

	return stored_row_init(&row, &reader->file->columns, cells, error) ?:
		       reader->visit(reader->context, &row, line, error);
}

static int take_json_row(struct stored_reader *reader, const json_t *row, uint32_t line,
			 struct error *error)
{
	uint64_t version = json_integer_value(json_object_get(row, "format_version"));
	const char *cells[CSV_MAX_COLUMNS];
	char *packed = NULL;
	size_t length;
	FILE *stream;
	int result;

	if (version && check_format_version(version, error))
		return -1;
	if (!version || !json_object_get(row, "config") || !json_object_get(row, "slowdown"))
		return error_bad_input(error, "not a row of a sweep");
	stream = open_memstream(&packed, &length);
	if (!stream)
		return error_no_memory(error);
	cells_pack(stream, &reader->file->columns, row);
	if (fclose(stream)) {
		result = error_no_memory(error);
	} else {
		cells_unpack(cells, &reader->file->columns, packed);
		result = take_cells(reader, cells, line, error);
	}
	free(packed);
	return result;
}

/* A line that is cut inside a word or a number has a bad token, and no brace after it. */
static bool is_torn_json(const char *line, const json_error_t *fault)
{
	return json_error_code(fault) == json_error_premature_end_of_input ||
	       (fault->position && !strchr(line + fault->position - 1, '}'));
}

/* The first line is in hand. */
static int read_json(struct stored_reader *reader, struct textfile *file, struct error *error)
{
	off_t offset = 0;
	int more = 1;

	for (; more > 0; offset = ftello(file->stream), more = next_filled_line(file, error)) {
		json_error_t fault;
		json_t *row = json_loads(file->line, 0, &fault);
		int result;

		if (!row && json_error_code(&fault) == json_error_stack_overflow)
			return error_bad_input(error, "line %u: nested deeper than the limit of %u",
					       file->line_number, JSON_PARSER_MAX_DEPTH);
		if (!row) {
			not_whole(file, error);
			if (!could_start(file->line, offset ? "{" : JSON_START) ||
			    !is_torn_json(file->line, &fault))
				return -1;
			return drop_if_last(reader, file, offset, error);
		}
		result = take_json_row(reader, row, file->line_number, error);
		json_decref(row);
		if (result)
			return error_context(error, "line %u", file->line_number);
	}
	return more;
}

/* The first release wrote these, and no row can be read without them. */
static bool is_required(const struct columns *columns, unsigned int index)
{
	return index + 1 == columns->count || columns->items[index].role == COLUMN_ASKED;
}

static int adopt_layout(const struct csv *csv, struct columns *columns, struct error *error)
{
	if (csv->separator == ' ' || csv->column_of_field.count > CSV_MAX_COLUMNS)
		return error_bad_input(error, NOT_A_SWEEP);
	for (unsigned int i = 0; i < columns->count; i++) {
		columns->lacks[i] = !csv->cells[i];
		if (columns->lacks[i] && is_required(columns, i))
			return error_bad_input(error, "the header lacks the column %s",
					       columns->items[i].name);
	}
	columns->separator = csv->separator;
	columns->width = 0;
	array_for_each(column, &csv->column_of_field)
		columns->order[columns->width++] = *column;
	return 0;
}

/* Whether @cell is a backend's name, as far as its first @length characters go. */
static bool is_backend(const char *cell, size_t length)
{
	return !strncasecmp(cell, linkmmu_backend_name(LINKMMU_BACKEND_KERNEL), length) ||
	       !strncasecmp(cell, linkmmu_backend_name(LINKMMU_BACKEND_LOCAL), length);
}

/* Shards that were joined with cat repeat the header. */
static bool is_header(const struct csv *csv)
{
	for (unsigned int i = 0; i < csv->format->nr_columns; i++) {
		if (csv->cells[i] && strcasecmp(csv->cells[i], csv->format->columns[i].name) != 0)
			return false;
	}
	return true;
}

/* For a row that is not whole. One that has all its cells can be torn only in the last. */
static bool is_torn_row(const struct csv *csv)
{
	long version = csv->fields.count ? strtol(csv->fields.items[0], NULL, 10) : 0;
	const char *last;

	/* Something else that is last, such as a user's note or sum, is not ours to drop. */
	if (version < 1 || version > FORMAT_VERSION ||
	    csv->fields.count > csv->column_of_field.count)
		return false;
	last = csv->fields.items[csv->fields.count - 1];
	return csv->fields.count < csv->column_of_field.count || is_backend(last, strlen(last));
}

static int check_whole(const struct csv *csv, struct error *error)
{
	if (is_backend(csv->cells[csv->format->nr_columns - 1], TEXTFILE_LINE_ROOM))
		return 0;
	return not_whole(&csv->file, error);
}

static int read_csv_rows(struct stored_reader *reader, struct csv *csv, struct error *error)
{
	for (;;) {
		off_t offset = ftello(csv->file.stream);
		int more = csv_next(csv, error);
		uint64_t version;

		if (!more)
			return 0;
		if (more > 0 && is_header(csv)) {
			if (reader->visit(reader->context, NULL, csv->file.line_number, error))
				return -1;
			continue;
		}
		if (more < 0 || check_whole(csv, error))
			return is_torn_row(csv) ? drop_if_last(reader, &csv->file, offset, error) :
						  -1;
		if (parse_count(csv->cells[0], &version, error) ||
		    check_format_version(version, error) ||
		    take_cells(reader, csv->cells, csv->file.line_number, error))
			return error_context(error, "line %u", csv->file.line_number);
	}
}

static int read_csv(struct stored_reader *reader, struct error *error)
{
	struct sweep_file *output = reader->file;
	struct csv_column names[CSV_MAX_COLUMNS] = {};
	struct csv_format format = { .columns = names, .nr_columns = output->columns.count };
	struct csv csv;
	bool failed;

	for (unsigned int i = 0; i < format.nr_columns; i++)
		names[i].name = output->columns.items[i].name;
	if (csv_open(&csv, output->destination.reread_path, &format, error))
		return error_context(error, NOT_A_SWEEP ", or from a later linkmmu");
	failed = adopt_layout(&csv, &output->columns, error) ||
		 reader->visit(reader->context, NULL, csv.file.line_number, error) ||
		 read_csv_rows(reader, &csv, error);
	csv_close(&csv);
	return failed ? -1 : 0;
}

/* Whether @line is the start of the header that would be written now, and not all of it. */
static bool is_torn_header(const struct columns *columns, const char *line)
{
	for (unsigned int i = 0; i < columns->count; i++) {
		const char *name = columns->items[i].name;

		if (!could_start(line, name))
			return false;
		if (strlen(line) <= strlen(name))
			return strlen(line) < strlen(name) || i + 1 < columns->count;
		line += strlen(name) + 1;
	}
	return false;
}

static int adopt_format(struct sweep_file *output, enum sweep_format found, struct error *error)
{
	static const char *const names[] = { [FORMAT_CSV] = "CSV", [FORMAT_JSON] = "JSON lines" };

	if (output->format != FORMAT_TABLE && output->format != found)
		return error_bad_input(error, "it does not hold %s, which is what is asked for",
				       names[output->format]);
	output->format = found;
	return 0;
}

static int read_file(struct stored_reader *reader, struct textfile *file, struct error *error)
{
	struct sweep_file *output = reader->file;
	int more;

	file->max_line_bytes = MAX_JSON_LINE_BYTES;
	more = next_filled_line(file, error);
	if (more <= 0) {
		reader->whole_bytes = 0;
		return more;
	}
	if (*skip_blanks(file->line) == '{')
		return adopt_format(output, FORMAT_JSON, error) ?: read_json(reader, file, error);
	if (adopt_format(output, FORMAT_CSV, error))
		return -1;
	if (is_torn_header(&output->columns, file->line) && !drop_if_last(reader, file, 0, error))
		return 0;
	return read_csv(reader, error);
}

int stored_read(struct stored_reader *reader, struct error *error)
{
	const struct destination *destination = &reader->file->destination;
	struct textfile file;
	int result;

	reader->whole_bytes = destination->size;
	reader->torn_line = 0;
	if (destination->size > (off_t)MAX_FILE_GIB << 30)
		return error_bad_input(error, "over the limit of %u GiB", MAX_FILE_GIB);
	if (textfile_open(&file, destination->reread_path, error))
		return -1;
	result = read_file(reader, &file, error);
	textfile_close(&file);
	return result;
}
