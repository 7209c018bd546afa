// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/matrix/row.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"
#include "util/units.h"

/* A tie goes to the first, since a comma may be part of a number, and a space of a label. */
#define SEPARATORS ";|,\t "

static bool starts_as_number(const char *cell)
{
	return *cell && strchr("0123456789+-.", *cell);
}

/* Loosely, so that a bad number is an error, and does not turn its row into a title. */
static bool is_meant_as_number(const char *cell)
{
	if (strchr(cell, ',') && cell[strspn(cell, "0123456789+-.,eE")])
		return false;
	return starts_as_number(cell) && strpbrk(cell, "0123456789") && !strpbrk(cell, " \t;|:/");
}

bool row_split(struct row *row, const char *line, char separator)
{
	struct csv_fields *cells = &row->cells;
	struct error ignored;

	memcpy(row->text, line, strlen(line) + 1);
	row->separator = separator;
	if (csv_split(row->text, separator, cells, &ignored))
		return false;
	while (cells->count && !*cells->items[cells->count - 1])
		cells->count--;
	row->has_corner = cells->count && !starts_as_number(cells->items[0]);
	return true;
}

/* Returns how many cells are no numbers, or SIZE_MAX if this is no row of numbers at all. */
static size_t count_strays(const struct row *row)
{
	size_t numbers = 0, strays;

	array_for_each(cell, &row->cells)
		numbers += is_meant_as_number(*cell);
	strays = row->cells.count - row->has_corner - numbers;
	return numbers >= 2 && numbers > 2 * strays ? strays : SIZE_MAX;
}

enum row_kind row_classify(struct row *row, const char *line)
{
	size_t fewest = SIZE_MAX;
	char best = '\0';

	for (const char *separator = SEPARATORS; *separator; separator++) {
		size_t strays;

		if (!row_split(row, line, *separator))
			continue;
		if (!row->cells.count)
			return ROW_EMPTY;
		strays = count_strays(row);
		if (!strays)
			return ROW_NUMBERS;
		if (strays < fewest) {
			fewest = strays;
			best = *separator;
		}
	}
	return best && row_split(row, line, best) ? ROW_NUMBERS : ROW_WORDS;
}

int row_number(const struct row *row, size_t cell, double *number, struct error *error)
{
	char *text = row->cells.items[cell];

	if (!*text)
		return error_bad_input(error, "it is empty; write 0 where nothing is sent");
	if (strchr(text, ',') && starts_as_number(text))
		return error_bad_input(
			error,
			"the comma in '%.64s' may be a decimal point, group thousands or separate cells; write numbers as 1.5 or 1024",
			text);
	if (row->separator == ',' && text[0] == '0' && strspn(text, "0123456789") == 3)
		return error_bad_input(
			error,
			"the comma before '%.64s' may group thousands; write numbers as 1024, without leading zeros",
			text);
	if (csv_check_point(text, row->separator, error))
		return -1;
	return parse_amount(text, number, error);
}

/* The length of @label without the number that it ends in. */
static size_t stem_length(const char *label)
{
	size_t length = strlen(label);

	while (length && isdigit((unsigned char)label[length - 1]))
		length--;
	return length;
}

static bool is_one_of(const char *text, const char *const *words)
{
	while (*words && !text_same_word(text, *words))
		words++;
	return *words;
}

int row_check_label(const char *previous, const char *label, struct error *error)
{
	static const char *const summaries[] = { "total", "totals",  "grand total", "sum", "all",
						 "mean",  "average", "avg",	    "max", NULL };
	size_t stem = stem_length(label);

	if (is_one_of(label, summaries))
		return error_bad_input(error, "'%.64s' is not a GPU; remove the totals", label);
	if (label[stem] && stem == stem_length(previous) && previous[stem] &&
	    !strncasecmp(previous, label, stem) &&
	    strtoull(label + stem, NULL, 10) <= strtoull(previous + stem, NULL, 10))
		return error_bad_input(
			error, "'%.64s' follows '%.64s'; put the GPUs in the order of their ranks",
			label, previous);
	return 0;
}

int row_check_place(const struct row *header, size_t columns, size_t gpu, const char *label,
		    struct error *error)
{
	char *const *names;

	if (!header->cells.count || !*label || gpu >= columns)
		return 0;
	names = &header->cells.items[header->cells.count - columns];
	if (!strcasecmp(label, names[gpu]))
		return 0;
	for (size_t column = 0; column < columns; column++)
		if (!strcasecmp(label, names[column]))
			return error_bad_input(
				error,
				"'%.64s' is row %zu, but column %zu of the header; put both in the same order",
				label, gpu + 1, column + 1);
	return 0;
}

static const char *const senders[] = { "src",	   "source",  "from", "sender",
				       "src rank", "src gpu", NULL };
static const char *const receivers[] = { "dst",	     "dest",	 "destination", "to",
					 "receiver", "dst rank", "dst gpu",	NULL };

static bool has_cell(const struct row *row, const char *const *words)
{
	array_for_each(cell, &row->cells)
		if (is_one_of(*cell, words))
			return true;
	return false;
}

/* A corner such as "dst/src" names the rows first. */
static bool puts_receivers_in_rows(const char *corner)
{
	size_t length = strcspn(corner, "/\\");
	char rows[32];

	snprintf(rows, sizeof(rows), "%.*s", (int)length, corner);
	return corner[length] && is_one_of(rows, receivers);
}

int row_check_header(const struct row *header, struct error *error)
{
	char *const *cells = header->cells.items;

	if (has_cell(header, senders) && has_cell(header, receivers))
		return error_bad_input(
			error,
			"this heads a list of transfers; a matrix has a row for each sender and a column for each receiver");
	if (header->cells.count && puts_receivers_in_rows(cells[0]))
		return error_bad_input(
			error,
			"'%.64s' makes the rows the receivers; transpose the table, so that they are the senders",
			cells[0]);
	for (size_t i = 1; i < header->cells.count; i++)
		if (strpbrk(cells[i], "0123456789") &&
		    row_check_label(cells[i - 1], cells[i], error))
			return -1;
	return 0;
}
