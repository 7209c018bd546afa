// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/matrix/brackets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"
#include "util/text.h"

#define BLANKS " \t"

static bool is_in_name(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '.';
}

/* The length of the "np.int64(" at @text, or 0. */
static size_t call_length(const char *text)
{
	size_t length = 0;

	if (!isalpha((unsigned char)*text))
		return 0;
	while (is_in_name(text[length]))
		length++;
	return text[length] == '(' ? length + 1 : 0;
}

/* @text follows a bracket. It has two numbers, or as many as there is room for on its line. */
static bool starts_with_numbers(const char *text)
{
	if (call_length(text))
		return true;
	text += *text == '"';
	if (!strchr(DIGITS "+-.", *text))
		return false;
	text += strspn(text, DIGITS "+-.eEkKMGTiB\"");
	if (*text && !strchr(BLANKS ",", *text))
		return false;
	return strchr(DIGITS "+-.", text[strspn(text, BLANKS ",\"")]);
}

bool brackets_start_in(const char *line)
{
	line += strspn(line, BLANKS);
	if (!strncmp(line, "//", 2))
		return false;
	if (*line == '(' && starts_with_numbers(line + strspn(line, BLANKS "([")))
		return true;
	for (line = strpbrk(line, "[#"); line && *line == '['; line = strpbrk(line, "[#")) {
		line += strspn(line, BLANKS "([");
		if (starts_with_numbers(line))
			return true;
	}
	return false;
}

int refuse_abbreviation(struct error *error)
{
	return error_bad_input(
		error,
		"the print is abbreviated with '...', so cells are missing; save all of them, as with print(x.tolist()) or to_csv()");
}

static int append(struct brackets *brackets, const char *text, size_t length, struct error *error)
{
	if (!brackets->in_row)
		return 0;
	if (brackets->length + length > TEXTFILE_MAX_LINE_BYTES)
		return error_bad_input(error, "a row is over the limit of %u bytes",
				       TEXTFILE_MAX_LINE_BYTES);
	memcpy(brackets->row + brackets->length, text, length);
	brackets->length += length;
	return 0;
}

static int append_space(struct brackets *brackets, struct error *error)
{
	if (!brackets->length || brackets->row[brackets->length - 1] == ' ')
		return 0;
	return append(brackets, " ", 1, error);
}

static int open_bracket(struct brackets *brackets, bool is_list, struct error *error)
{
	if (brackets->depth == BRACKETS_MAX_DEPTH)
		return error_bad_input(error, "brackets nest over the limit of %u deep",
				       BRACKETS_MAX_DEPTH);
	brackets->is_list[brackets->depth++] = is_list;
	if (!is_list)
		return 0;
	brackets->label = brackets->lists++ ? NO_LABEL : brackets->last_number;
	brackets->in_row = true;
	brackets->length = 0;
	return 0;
}

/* Returns whether that ends a row. */
static bool close_bracket(struct brackets *brackets)
{
	bool ends_row = brackets->in_row;

	if (!brackets->depth || !brackets->is_list[--brackets->depth])
		return false;
	brackets->fewest_lists = min_u64(brackets->fewest_lists, --brackets->lists);
	brackets->in_row = false;
	brackets->row[brackets->length] = '\0';
	brackets->last_number = NO_LABEL;
	return ends_row;
}

/* A number or a name, whole, or else one character. */
static int take_text(struct brackets *brackets, const char *text, struct error *error)
{
	size_t length = 0, stem;

	while (is_in_name(text[length]))
		length++;
	for (stem = length; stem && isdigit((unsigned char)text[stem - 1]);)
		stem--;
	if (stem < length && !brackets->lists)
		brackets->last_number = strtoll(text + stem, NULL, 10);
	if (brackets->lists && !brackets->quoted && !strncmp(text, "...", 3))
		return refuse_abbreviation(error);
	brackets->next = text + (length ?: 1);
	return append(brackets, text, length ?: 1, error);
}

/* Returns 1 at the end of a row. */
static int take_token(struct brackets *brackets, struct error *error)
{
	const char *text = brackets->next++;
	size_t call = call_length(text);

	brackets->quoted ^= *text == '"';
	if (brackets->quoted)
		return take_text(brackets, text, error);
	if (call) {
		brackets->next = text + call;
		return open_bracket(brackets, false, error);
	}
	switch (*text) {
	case '[':
	case '(':
		return open_bracket(brackets, true, error);
	case '{':
		brackets->in_row = false;
		return open_bracket(brackets, false, error);
	case ']':
	case ')':
	case '}':
		return close_bracket(brackets);
	case ' ':
	case '\t':
		return append_space(brackets, error);
	case '#':
		brackets->next = strchr(text, '\0');
		return 0;
	default:
		return take_text(brackets, text, error);
	}
}

void brackets_feed(struct brackets *brackets, const char *line)
{
	brackets->next = line;
	brackets->quoted = false;
	brackets->last_number = NO_LABEL;
}

int brackets_next(struct brackets *brackets, struct error *error)
{
	brackets->fewest_lists = brackets->lists;
	while (*brackets->next) {
		int result = take_token(brackets, error);

		if (result)
			return result;
	}
	return append_space(brackets, error);
}
