// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Config files and presets. inih cuts long lines in two, joins indented lines to
 * the one before and ignores text after a section's name, all in silence. So it
 * is handed each line already checked, and without indent or comment.
 */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <ini.h>

#include "pod/keys.h"
#include "pod/presets.h"
#include "util/suggest.h"

#define MAX_LINE 4096
#define BYTE_ORDER_MARK "\ufeff"
#define NO_BREAK_SPACE "\u00a0"

struct reader {
	FILE *file;
	struct settings settings;
	unsigned int line;
	unsigned int line_of_key[MAX_KEYS]; /* 0 while the key has not been set */
	bool failed; /* on @line, which is then the last to be read */
	struct error *error;
};

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Lines end in LF, CRLF or CR. Returns 1, or 0 at the end of the file, or -1. */
static int read_line(FILE *file, char line[MAX_LINE + 1], struct error *error)
{
	size_t length = 0;
	int c;

	while ((c = getc(file)) != EOF && c != '\n' && c != '\r') {
		if (!c)
			return error_bad_input(error, "a NUL byte; save the file as UTF-8 text");
		if (length == MAX_LINE)
			return error_bad_input(error, "the line is too long");
		line[length++] = (char)c;
	}
	line[length] = '\0';
	if (c == '\r') {
		int next = getc(file);

		if (next != '\n')
			ungetc(next, file);
	}
	if (ferror(file))
		return error_bad_input(error, "cannot read: %s", strerror(errno));
	return c != EOF || length;
}

/* For characters that editors add and do not show. */
static void blank_out(char *line, const char *character)
{
	for (line = strstr(line, character); line; line = strstr(line, character))
		memset(line, ' ', strlen(character));
}

static char *without_comment(char *line)
{
	for (char *c = line; *c; c++) {
		if ((*c == '#' || *c == ';') && (c == line || isspace((unsigned char)c[-1]))) {
			*c = '\0';
			break;
		}
	}
	return trim(line);
}

static int next_line(struct reader *reader, char *out, size_t room)
{
	char line[MAX_LINE + 1] = "", *text;
	int result = read_line(reader->file, line, reader->error);
	const char *bracket;

	if (result <= 0)
		return result;
	blank_out(line, BYTE_ORDER_MARK);
	blank_out(line, NO_BREAK_SPACE);
	text = without_comment(line);

	bracket = strchr(text, ']');
	if (text[0] == '[' && bracket && bracket[1])
		return error_bad_input(reader->error, "'%.64s' follows a section's name",
				       bracket + 1);
	if ((size_t)snprintf(out, room, "%s\n", text) >= room)
		return error_bad_input(reader->error, "the line is too long");
	return 1;
}

static char *feed_line(char *out, int room, void *context)
{
	struct reader *reader = context;
	int result;

	if (reader->failed)
		return NULL;
	reader->line++;
	result = next_line(reader, out, room);
	reader->failed = result < 0;
	return result > 0 ? out : NULL;
}

static const struct key *find_in_section(const char *section, const char *name, struct error *error)
{
	char copy[INI_MAX_LINE], full_name[2 * INI_MAX_LINE];
	const struct key *key;
	struct error unused;

	snprintf(copy, sizeof(copy), "%s", section);
	section = trim(copy);
	snprintf(full_name, sizeof(full_name), "%s%s%s", section, *section ? "." : "", name);
	key = key_find(full_name, error);
	if (!key && key_find(name, &unused))
		error_set(error, STATUS_BAD_INPUT,
			  "%s is not a key of [%s]; move it above the first section", name,
			  section);
	return key;
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || (text[0] != '"' && text[0] != '\'') || text[length - 1] != text[0])
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static int set_once(struct reader *reader, const char *section, const char *name, const char *value)
{
	const struct key *key = find_in_section(section, name, reader->error);
	char copy[INI_MAX_LINE];

	if (!key)
		return -1;
	if (reader->line_of_key[key - keys])
		return error_bad_input(reader->error, "%s is already set on line %u", key->name,
				       reader->line_of_key[key - keys]);
	reader->line_of_key[key - keys] = reader->line;
	snprintf(copy, sizeof(copy), "%s", value);
	return settings_set(&reader->settings, key->name, unquote(copy), reader->error);
}

static int take_pair(void *context, const char *section, const char *name, const char *value)
{
	struct reader *reader = context;

	reader->failed = set_once(reader, section, name, value);
	return 1;
}

static int read_and_close(struct settings *settings, FILE *file, const char *name,
			  struct error *error)
{
	struct reader reader = { .file = file, .settings = *settings, .error = error };
	int bad_line = ini_parse_stream(feed_line, &reader, take_pair, &reader);

	fclose(file);
	if (bad_line < 0)
		return error_no_memory(error);
	if (bad_line)
		return error_bad_input(error, "%s:%d: expected 'key = value' or '[section]'", name,
				       bad_line);
	if (reader.failed)
		return error_context(error, "%s:%u", name, reader.line);
	*settings = reader.settings;
	return 0;
}

int settings_read_file(struct settings *settings, const char *path, struct error *error)
{
	FILE *file = fopen(path, "re");

	if (!file)
		return error_bad_input(error, "cannot open %s: %s", path, strerror(errno));
	return read_and_close(settings, file, path, error);
}

int settings_read_preset(struct settings *settings, const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };
	const struct preset *preset = presets;
	FILE *file;

	for (; preset->name && strcasecmp(name, preset->name) != 0; preset++)
		suggest_offer(&suggestion, preset->name);
	if (!preset->name)
		return error_unknown(error, "preset", &suggestion);

	file = fmemopen((void *)preset->text, strlen(preset->text), "r");
	if (!file)
		return error_no_memory(error);
	return read_and_close(settings, file, preset->name, error);
}
