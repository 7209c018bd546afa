// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/csv.h"

#include <ctype.h>
#include <string.h>

#include "util/suggest.h"
#include "util/text.h"

#define SEPARATORS ",;\t| "
#define MAX_TITLE_LINES 32
#define MAX_GAP_MIB 4

static int split(struct csv *csv, char *line, struct error *error)
{
	return csv_split(line, csv->separator, &csv->fields, error);
}

static int find_column(const struct csv_format *format, const char *name)
{
	for (unsigned int column = 0; column < format->nr_columns; column++)
		if (text_same_word(name, format->columns[column].name))
			return column;
	return -1;
}

static int add_column(struct csv *csv, const char *name, struct error *error)
{
	const struct csv_format *format = csv->format;
	int *slot = array_push(&csv->column_of_field), column = find_column(format, name);
	struct suggestion suggestion = { .typed = name };

	if (!slot)
		return error_no_memory(error);
	*slot = column;
	if (!*name)
		return 0;
	if (column < 0) {
		for (unsigned int i = 0; i < format->nr_columns; i++)
			suggest_offer(&suggestion, format->columns[i].name);
		return error_unknown(error, "column", &suggestion);
	}
	if (csv->cells[column])
		return error_bad_input(error, "there are two columns named %s",
				       format->columns[column].name);
	csv->cells[column] = "";

	/* Between spaces an empty cell cannot be seen, so none may be left out. */
	if (!format->columns[column].sparse || csv->separator == ' ')
		csv->least_fields = csv->column_of_field.count;
	return 0;
}

static int use_header(struct csv *csv, struct error *error)
{
	memset(csv->cells, 0, sizeof(csv->cells));
	csv->column_of_field.count = 0;
	for (size_t i = 0; i < csv->fields.count; i++)
		if (add_column(csv, csv->fields.items[i], error))
			return error_context(error, "line %u", csv->file.line_number);
	return 0;
}

enum line_kind {
	LINE_EMPTY,
	LINE_TITLE,
	LINE_DATA,
	LINE_HEADER,
};

static bool is_number(const char *text)
{
	char *end;

	strtod(text, &end);
	return isdigit((unsigned char)*text) && !*end;
}

static enum line_kind classify_fields(const struct csv *csv)
{
	enum line_kind kind = csv->fields.count ? LINE_TITLE : LINE_EMPTY;
	size_t names = 0, others = 0;
	bool has_key = false;

	for (size_t i = 0; i < csv->fields.count; i++) {
		const char *field = csv->fields.items[i];
		int column = find_column(csv->format, field);

		has_key |= column == (int)csv->format->key;
		names += column >= 0;
		others += column < 0;
		if (is_number(field) && (csv->separator != ' ' || !strncasecmp(field, "0x", 2)))
			kind = LINE_DATA;
	}

	/* Between spaces, the key may as well be one word of a title. */
	if (csv->separator == ' ' && others && names <= others + 1)
		return kind;
	return has_key ? LINE_HEADER : kind;
}

/* Tries each separator on a copy. For the header, leaves its separator and its fields. */
static enum line_kind classify_line(struct csv *csv, char *copy)
{
	enum line_kind kind = LINE_EMPTY;
	struct error ignored;

	for (const char *separator = SEPARATORS; *separator && kind != LINE_HEADER; separator++) {
		enum line_kind found = LINE_TITLE;

		csv->separator = *separator;
		memcpy(copy, csv->file.line, strlen(csv->file.line) + 1);
		if (!split(csv, copy, &ignored))
			found = classify_fields(csv);
		if (found == LINE_EMPTY)
			return LINE_EMPTY;
		if (found > kind)
			kind = found;
	}
	return kind;
}

/* If no header follows, this title was meant as one. Says what is wrong with it. */
static void explain_title(struct csv *csv, struct error *error)
{
	const char *separator = strpbrk(csv->file.line, SEPARATORS);
	const char *key = csv->format->columns[csv->format->key].name;

	csv->separator = separator ? *separator : ',';
	if (split(csv, csv->file.line, error) || !use_header(csv, error))
		error_set(error, STATUS_BAD_INPUT, "line %u: the header lacks the column %s",
			  csv->file.line_number, key);
}

/* @gap_start is where the search for a row began. */
static int next_line(struct csv *csv, uint64_t gap_start, struct error *error)
{
	if (csv->file.bytes - gap_start > MAX_GAP_MIB << 20)
		return error_bad_input(error, "line %u: over the limit of %u MiB without a row",
				       csv->file.line_number, MAX_GAP_MIB);
	return textfile_next(&csv->file, error);
}

static int find_header(struct csv *csv, char *copy, struct error *error)
{
	const char *key = csv->format->columns[csv->format->key].name;
	const char *markup = NULL;
	unsigned int titles = 0;
	int more = 0;

	while (titles <= MAX_TITLE_LINES && (more = next_line(csv, 0, error)) > 0) {
		enum line_kind kind = classify_line(csv, copy);

		if (kind == LINE_HEADER)
			return use_header(csv, error);
		if (!titles)
			markup = text_markup(csv->file.line);
		if (kind == LINE_DATA)
			break;
		if (kind == LINE_TITLE) {
			explain_title(csv, error);
			titles++;
		}
	}
	if (markup)
		return error_bad_input(
			error, "this is not a CSV table whose header names %s; it looks like %s",
			key, markup);
	if (titles > MAX_TITLE_LINES)
		return error_context(error, "no header within the limit of %u title lines",
				     MAX_TITLE_LINES);
	if (more < 0)
		return -1;
	if (titles) {
		struct error cause = *error;

		return error_bad_input(error, "%s; so this is not a table whose header names %s",
				       cause.message, key);
	}
	if (!more)
		return error_bad_input(error, "the file is empty; it needs a header that names %s",
				       key);
	return error_bad_input(error, "line %u: data comes before a header that names %s",
			       csv->file.line_number, key);
}

static int start_reading(struct csv *csv, struct error *error)
{
	char *copy = malloc(TEXTFILE_LINE_ROOM);
	struct error failure;
	int result;

	result = copy ? find_header(csv, copy, &failure) : error_no_memory(&failure);
	free(copy);
	if (result) {
		*error = failure;
		csv_close(csv);
	}
	return result;
}

int csv_open(struct csv *csv, const char *path, const struct csv_format *format,
	     struct error *error)
{
	*csv = (struct csv){ .format = format };
	return textfile_open(&csv->file, path, error) ?: start_reading(csv, error);
}

int csv_adopt(struct csv *csv, FILE *stream, const struct csv_format *format, struct error *error)
{
	*csv = (struct csv){ .format = format };
	return textfile_adopt(&csv->file, stream, error) ?: start_reading(csv, error);
}

void csv_close(struct csv *csv)
{
	textfile_close(&csv->file);
	array_free(&csv->fields);
	array_free(&csv->column_of_field);
}

static int assign_cells(struct csv *csv, struct error *error)
{
	size_t fields = csv->fields.count, named = csv->column_of_field.count;

	if (fields < csv->least_fields)
		return error_bad_input(error, "the row has %zu of the header's %zu cells", fields,
				       named);

	for (size_t i = 0; i < fields || i < named; i++) {
		const char *text = i < fields ? csv->fields.items[i] : "";

		if (i < fields && csv_check_point(csv->fields.items[i], csv->separator, error))
			return -1;
		if (i < named && csv->column_of_field.items[i] >= 0)
			csv->cells[csv->column_of_field.items[i]] = text;
		else if (*text)
			return error_bad_input(error,
					       "cell %zu, '%.64s', has no name in the header",
					       i + 1, text);
	}
	return 0;
}

int csv_next(struct csv *csv, struct error *error)
{
	uint64_t gap_start = csv->file.bytes;
	int more;

	/* If the next line cannot be read, the fields of the one before are gone all the same. */
	csv->fields.count = 0;
	while ((more = next_line(csv, gap_start, error)) > 0) {
		if (split(csv, csv->file.line, error) ||
		    (csv->fields.count && assign_cells(csv, error)))
			return error_context(error, "line %u", csv->file.line_number);
		if (csv->fields.count)
			break;
	}
	return more;
}
