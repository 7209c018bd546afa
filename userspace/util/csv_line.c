// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/csv_line.h"

#include <ctype.h>
#include <string.h>

/* "#N/A" or "#REF!" is a spreadsheet's failed formula, and its row must not vanish. */
static bool is_comment(const char *text)
{
	size_t capitals;

	if (text[0] != '#')
		return text[0] == '/' && text[1] == '/';
	capitals = strspn(++text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
	return strncmp(text, "N/A", 3) &&
	       !(capitals && (text[capitals] == '!' || text[capitals] == '?'));
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

static char *skip_padding(char *text, char separator)
{
	while (*text == ' ' || (*text == '\t' && separator != '\t'))
		text++;
	return text;
}

static bool ends_field(const char *text, char separator)
{
	if (*text == '#')
		return is_blank(text[1]);
	return !*text || *text == separator || (separator == ' ' && *text == '\t');
}

/* Unquotes in place. Returns what follows the closing quote, or NULL if there is none. */
static char *unquote(char *field, char **end)
{
	char *from = field + 1;

	for (*end = field; *from; *(*end)++ = *from++)
		if (*from == '"' && *++from != '"')
			return from;
	return NULL;
}

/* Ends the field at @field. Sets @next to the one after it, or to NULL. */
static int cut_field(char *field, char separator, char **next, struct error *error)
{
	char *end, *rest = field;

	if (*field == '"') {
		rest = unquote(field, &end);
		if (!rest)
			return error_bad_input(error, "a quote is not closed");
		if (separator != ' ')
			rest = skip_padding(rest, separator);
		if (!ends_field(rest, separator))
			return error_bad_input(error, "'%.64s' follows a closing quote", rest);
	} else {
		while (!ends_field(rest, separator))
			rest++;
		end = rest;
	}

	*next = *rest && *rest != '#' ? skip_padding(rest + 1, separator) : NULL;
	if (*next && separator == ' ' && ends_field(*next, separator))
		*next = NULL;
	while (end > field && is_blank(end[-1]))
		end--;
	*end = '\0';
	return 0;
}

int csv_split(char *line, char separator, struct csv_fields *fields, struct error *error)
{
	const char *start = skip_padding(line, ' ');
	char *next = skip_padding(line, separator);
	bool empty = true;

	fields->count = 0;
	if (is_comment(start + (*start == '"')))
		return 0;

	while (next) {
		char **slot = array_push(fields), *field = next;

		if (!slot)
			return error_no_memory(error);
		if (cut_field(field, separator, &next, error))
			return -1;
		*slot = skip_padding(field, ' ');
		empty &= !**slot;
	}
	if (empty)
		fields->count = 0;
	return 0;
}

int csv_check_point(char *field, char separator, struct error *error)
{
	char *point = field;

	while (isdigit((unsigned char)*point))
		point++;
	if (point == field || *point != '.')
		return 0;

	if (!strcmp(point, ".0"))
		*point = '\0';
	else if (separator == ';' && *field != '0' && point - field <= 3 && strlen(point) == 4)
		return error_bad_input(
			error,
			"between semicolons, the point in '%s' may group thousands; remove it, or separate the cells with commas",
			field);
	return 0;
}
