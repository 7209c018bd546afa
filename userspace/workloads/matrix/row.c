// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/matrix/row.h"

#include <string.h>

#include "util/text.h"
#include "util/units.h"

/* A tie goes to the first, since a comma may be part of a number, and a space of a label. */
#define SEPARATORS ";|,\t "

static bool starts_as_number(const char *cell)
{
	return *cell && strchr(DIGITS "+-.", *cell);
}

/* Loosely, so that a bad number is an error, and does not turn its row into a title. */
static bool is_meant_as_number(const char *cell)
{
	if (strchr(cell, ',') && cell[strspn(cell, DIGITS "+-.,eE")])
		return false;
	return starts_as_number(cell) && text_has_digit(cell) && !strpbrk(cell, " \t;|:/");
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
	if (row->separator == ',' && text[0] == '0' && strspn(text, DIGITS) == 3)
		return error_bad_input(
			error,
			"the comma before '%.64s' may group thousands; write numbers as 1024, without leading zeros",
			text);
	if (csv_check_point(text, row->separator, error))
		return -1;
	return parse_amount(text, number, error);
}
