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

bool label_names_a_flow(const char *label)
{
	static const char *const flows[] = { "flow", "f",    "transfer",   "message",
					     "msg",  "send", "connection", NULL };
	char stem[32];

	snprintf(stem, sizeof(stem), "%.*s", (int)stem_length(label), label);
	return text_is_one_of(stem, flows);
}

static const char *const senders[] = { "src", "source", "from", "sender", NULL };
static const char *const receivers[] = { "dst", "dest",	    "destination", "target",
					 "to",	"receiver", NULL };

/* Whether @name is one of @words, alone or as in "src_rank" and "source GPU". */
static bool starts_with_word(const char *name, const char *const *words)
{
	char word[32];

	snprintf(word, sizeof(word), "%.*s", (int)strcspn(name, " _-"), name);
	return text_is_one_of(word, words) && !text_has_digit(name);
}

bool header_names_a_list(const struct row *header)
{
	size_t sources = 0, destinations = 0;
	bool after_source = false, side_by_side = false;

	array_for_each(cell, &header->cells) {
		bool is_destination = starts_with_word(*cell, receivers);

		destinations += is_destination;
		side_by_side |= is_destination && after_source;
		after_source = starts_with_word(*cell, senders);
		sources += after_source;
	}
	/* Between spaces, "bytes by sender and receiver" may have a word for each column. */
	return sources && sources == destinations && (side_by_side || header->separator != ' ');
}

/* A corner such as "dst/src" names the rows first. */
static bool puts_receivers_in_rows(const char *corner)
{
	size_t length = strcspn(corner, "/\\");
	char rows[32];

	snprintf(rows, sizeof(rows), "%.*s", (int)length, corner);
	return corner[length] && starts_with_word(rows, receivers);
}

int labels_check_header(const struct row *header, struct error *error)
{
	char *const *cells = header->cells.items;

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
