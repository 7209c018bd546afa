// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Config files. inih cuts long lines in two, joins indented lines to
 * the one before and ignores text after a section's name, all in silence. So it
 * is handed each line already checked, and without indent or comment.
 */
#include "config/file.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include <ini.h>

#include "config/rules.h"
#include "util/text.h"
#include "util/textfile.h"

#define MAX_FILE_MIB 1
#define NO_BREAK_SPACE "\u00a0"

struct reader {
	struct textfile file;
	const char *name;
	struct settings settings;
	unsigned int line_of_key[MAX_KEYS]; /* 0 while the key has not been set */
	const char *comment; /* on the current line */
	comment_taker *take_comment;
	void *context;
	bool failed; /* and then no further line is read */
	struct error *error;
};

/* For characters that editors add and do not show. */
static void blank_out(char *line, const char *character)
{
	for (line = strstr(line, character); line; line = strstr(line, character))
		memset(line, ' ', strlen(character));
}

/* Ends @line before its comment, and returns that. */
static const char *cut_comment(char *line)
{
	for (char *c = line; *c; c++) {
		if ((*c == '#' || *c == ';') && (c == line || isspace((unsigned char)c[-1]))) {
			*c = '\0';
			return text_trim(c + 1);
		}
	}
	return "";
}

static int check_text(const char *text, struct error *error)
{
	const char *bracket = strchr(text, ']');

	if (text_markup(text))
		return error_bad_input(
			error, "this is not a config of 'key = value' lines; it looks like %s",
			text_markup(text));
	if (text[0] == '[' && bracket && bracket[1])
		return error_bad_input(error, "'%.64s' follows a section's name", bracket + 1);
	return 0;
}

char *config_clean_line(char *line, const char **comment, struct error *error)
{
	blank_out(line, NO_BREAK_SPACE);
	*comment = cut_comment(line);
	line = text_trim(line);
	return check_text(line, error) ? NULL : line;
}

static int clean_line(struct reader *reader, char *out, size_t room, struct error *error)
{
	const char *text = config_clean_line(reader->file.line, &reader->comment, error);

	if (!text)
		return -1;
	if ((size_t)snprintf(out, room, "%s\n", text) >= room)
		return error_bad_input(error,
				       "the line is too long: the limit is %zu bytes and a comment",
				       room - sizeof("\n"));
	return 0;
}

static void fail_at_line(struct reader *reader)
{
	error_prefix(reader->error, "%s:%u", reader->name, reader->file.line_number);
	reader->failed = true;
}

static char *feed_line(char *out, int room, void *context)
{
	struct reader *reader = context;
	int more = reader->failed ? 0 : textfile_next(&reader->file, reader->error);

	if (more < 0) {
		error_prefix(reader->error, "%s", reader->name);
		reader->failed = true;
	} else if (more && clean_line(reader, out, room, reader->error)) {
		fail_at_line(reader);
	}
	return more && !reader->failed ? out : NULL;
}

static const struct key *find_in_section(const char *section, const char *name, struct error *error)
{
	char copy[INI_MAX_LINE], full_name[2 * INI_MAX_LINE];
	const struct key *key;
	struct error unused;

	snprintf(copy, sizeof(copy), "%s", section);
	section = text_trim(copy);
	snprintf(full_name, sizeof(full_name), "%s%s%s", section, *section ? "." : "", name);
	key = key_find(full_name, error);
	if (!key && key_find(name, &unused))
		error_set(error, STATUS_BAD_INPUT,
			  "%s is not a key of [%s]; move it above the first section", name,
			  section);
	return key;
}

char *config_unquote(char *text)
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
	reader->line_of_key[key - keys] = reader->file.line_number;
	snprintf(copy, sizeof(copy), "%s", value);
	if (settings_set(&reader->settings, key->name, config_unquote(copy), reader->error))
		return -1;
	if (!reader->take_comment)
		return 0;
	return reader->take_comment(reader->context, key, reader->comment, reader->error);
}

static int take_pair(void *context, const char *section, const char *name, const char *value)
{
	struct reader *reader = context;

	if (set_once(reader, section, name, value))
		fail_at_line(reader);
	return 1;
}

int settings_read_stream(struct settings *settings, FILE *file, const char *name,
			 comment_taker *take, void *context, struct error *error)
{
	struct reader reader = {
		.name = name,
		.settings = *settings,
		.take_comment = take,
		.context = context,
		.error = error,
	};
	int bad_line;

	if (textfile_adopt(&reader.file, file, error))
		return error_context(error, "%s", name);
	reader.file.max_bytes = MAX_FILE_MIB << 20;
	bad_line = ini_parse_stream(feed_line, &reader, take_pair, &reader);
	textfile_close(&reader.file);
	if (bad_line < 0)
		return error_no_memory(error);
	if (bad_line)
		return error_bad_input(error, "%s:%d: expected 'key = value' or '[section]'", name,
				       bad_line);
	if (reader.failed)
		return -1;
	*settings = reader.settings;
	return 0;
}

int settings_read_file(struct settings *settings, const char *path, struct error *error)
{
	FILE *file = fopen(path, "re");

	if (!file)
		return error_bad_input(error, "cannot open %s: %s", path, strerror(errno));
	return settings_read_stream(settings, file, path, NULL, NULL, error);
}
