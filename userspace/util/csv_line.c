// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/csv_line.h"

#include <ctype.h>
#include <string.h>

#include <csv.h>

#include "util/text.h"

struct splitter {
	struct csv_fields *fields;
	char *end; /* of the fields so far, which replace the part of the line that has been read */
	bool any_filled;
	bool lacks_memory;
};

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

/* A comment is a whole line, or starts with "# " outside quotes. */
static void cut_comment(char *line)
{
	const char *start = line + strspn(line, " \t");
	bool quoted = false;

	if (is_comment(start + (*start == '"')))
		*line = '\0';
	for (char *c = strpbrk(line, "\"#"); c; c = strpbrk(c + 1, "\"#")) {
		quoted ^= *c == '"';
		if (*c == '#' && !quoted && isblank((unsigned char)c[1])) {
			*c = '\0';
			return;
		}
	}
}

static int is_blank(unsigned char character)
{
	return isblank(character);
}

static int is_nothing(unsigned char character)
{
	return false;
}

static void take_field(void *text, size_t length, void *context)
{
	struct splitter *splitter = context;
	char *field = splitter->end;

	splitter->end = mempcpy(field, text, length);
	*splitter->end++ = '\0';
	field = text_trim(field);
	splitter->any_filled |= *field != '\0';
	splitter->lacks_memory |= !array_append(splitter->fields, field);
}

static int parse(struct csv_parser *parser, char *line, struct splitter *splitter,
		 struct error *error)
{
	size_t length = strlen(line), parsed;

	csv_set_blk_size(parser, length + 1);
	parsed = csv_parse(parser, line, length, take_field, NULL, splitter);
	if (csv_error(parser) == CSV_EPARSE)
		return error_bad_input(error, "a quote is out of place at '%.64s'", line + parsed);
	if (csv_error(parser))
		return error_no_memory(error);
	if (csv_fini(parser, take_field, NULL, splitter))
		return error_bad_input(error, "a quote is not closed");
	return splitter->lacks_memory ? error_no_memory(error) : 0;
}

int csv_split(char *line, char separator, struct csv_fields *fields, struct error *error)
{
	struct splitter splitter = { .fields = fields, .end = line };
	struct csv_parser parser;
	int result;

	fields->count = 0;
	cut_comment(line);
	csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
	csv_set_delim(&parser, separator);
	if (separator == ' ') {
		/* libcsv skips empty records, so a run of blanks is one break if each ends a record. */
		csv_set_delim(&parser, '\0');
		csv_set_term_func(&parser, is_blank);
		csv_set_space_func(&parser, is_nothing);
	}
	result = parse(&parser, line, &splitter, error);
	csv_free(&parser);
	if (!splitter.any_filled)
		fields->count = 0;
	return result;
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
