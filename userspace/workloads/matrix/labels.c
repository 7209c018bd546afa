// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/matrix/labels.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"

/* The length of @label without the number that it ends in. */
static size_t stem_length(const char *label)
{
	size_t length = strlen(label);

	while (length && isdigit((unsigned char)label[length - 1]))
		length--;
	return length;
}

int labels_check_next(const char *previous, const char *label, struct error *error)
{
	static const char *const summaries[] = { "total", "totals",  "grand total", "sum", "all",
						 "mean",  "average", "avg",	    "max", NULL };
	size_t stem = stem_length(label);

	if (text_is_one_of(label, summaries))
		return error_bad_input(error, "'%.64s' is not a GPU; remove the totals", label);
	if (label[stem] && stem == stem_length(previous) && previous[stem] &&
	    !strncasecmp(previous, label, stem) &&
	    strtoull(label + stem, NULL, 10) <= strtoull(previous + stem, NULL, 10))
		return error_bad_input(
			error, "'%.64s' follows '%.64s'; put the GPUs in the order of their ranks",
			label, previous);
	return 0;
}

int labels_check_place(const struct row *header, size_t columns, size_t gpu, const char *label,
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
		if (text_is_one_of(*cell, words))
			return true;
	return false;
}

/* A corner such as "dst/src" names the rows first. */
static bool puts_receivers_in_rows(const char *corner)
{
	size_t length = strcspn(corner, "/\\");
	char rows[32];

	snprintf(rows, sizeof(rows), "%.*s", (int)length, corner);
	return corner[length] && text_is_one_of(rows, receivers);
}

int labels_check_header(const struct row *header, struct error *error)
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
		if (text_has_digit(cells[i]) && labels_check_next(cells[i - 1], cells[i], error))
			return -1;
	return 0;
}
