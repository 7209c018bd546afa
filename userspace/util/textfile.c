// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/textfile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"

const char *textfile_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

/* No UTF-8 text has the bytes of a UTF-16 byte-order mark, so the first is enough to go by. */
static int detect_encoding(struct textfile *file, struct error *error)
{
	int first = getc(file->stream);

	if (ferror(file->stream))
		return error_bad_input(error, "cannot read: %s", strerror(errno));
	if (first != 0xff && first != 0xfe) {
		ungetc(first, file->stream);
		return 0;
	}
	if (getc(file->stream) != (first ^ 1))
		return error_bad_input(error, "not a text file");
	file->encoding = first == 0xff ? TEXT_UTF16_LE : TEXT_UTF16_BE;
	return 0;
}

int textfile_adopt(struct textfile *file, FILE *stream, struct error *error)
{
	*file = (struct textfile){ .stream = stream, .max_line_bytes = TEXTFILE_MAX_LINE_BYTES };
	file->line = malloc(TEXTFILE_LINE_ROOM);
	if (file->line ? detect_encoding(file, error) : error_no_memory(error)) {
		textfile_close(file);
		return -1;
	}
	return 0;
}

int textfile_open(struct textfile *file, const char *path, struct error *error)
{
	FILE *stream = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!stream)
		return error_bad_input(error, "cannot open: %s", strerror(errno));
	return textfile_adopt(file, stream, error);
}

int textfile_widen(struct textfile *file, uint32_t max_line_bytes, struct error *error)
{
	char *line = realloc(file->line, max_line_bytes + TEXTFILE_LINE_SLACK);

	if (!line)
		return error_no_memory(error);
	file->line = line;
	file->max_line_bytes = max_line_bytes;
	return 0;
}

void textfile_close(struct textfile *file)
{
	if (file->stream != stdin)
		fclose(file->stream);
	free(file->line);
}

/* A byte or a UTF-16 unit. Half of one comes back as NUL, which no text has. */
static int next_unit(const struct textfile *file)
{
	int first = getc_unlocked(file->stream), second;

	if (file->encoding == TEXT_BYTES || first == EOF)
		return first;
	second = getc_unlocked(file->stream);
	if (second == EOF)
		return 0;
	return file->encoding == TEXT_UTF16_LE ? second << 8 | first : first << 8 | second;
}

/* Surrogates stay apart, which does no harm: only comments and titles can hold them. */
static char *append_unit(const struct textfile *file, char *end, unsigned int unit)
{
	if (unit < 0x80 || file->encoding == TEXT_BYTES) {
		*end++ = unit;
		return end;
	}
	if (unit < 0x800) {
		*end++ = 0xc0 | unit >> 6;
	} else {
		*end++ = 0xe0 | unit >> 12;
		*end++ = 0x80 | (unit >> 6 & 0x3f);
	}
	*end++ = 0x80 | (unit & 0x3f);
	return end;
}

int textfile_next(struct textfile *file, struct error *error)
{
	char *line = file->line, *end = line;
	int unit = next_unit(file);

	if (unit == '\n' && file->after_carriage_return)
		unit = next_unit(file);
	if (unit == EOF && !ferror(file->stream))
		return 0;
	if (++file->line_number > TEXTFILE_MAX_LINES)
		return error_bad_input(error, "over the limit of %u lines", TEXTFILE_MAX_LINES);

	for (; unit != '\n' && unit != '\r' && unit != EOF; unit = next_unit(file)) {
		if (!unit)
			return error_bad_input(error, "line %u: not text; save the file as UTF-8",
					       file->line_number);
		if (end - line >= file->max_line_bytes)
			return error_bad_input(error, "line %u: over the limit of %u bytes",
					       file->line_number, file->max_line_bytes);
		end = append_unit(file, end, unit);
	}
	if (unit == EOF && ferror(file->stream))
		return error_bad_input(error, "cannot read: %s", strerror(errno));

	*end = '\0';
	file->bytes += end + 1 - line;
	file->after_carriage_return = unit == '\r';
	if (!strncmp(line, UTF8_BOM, strlen(UTF8_BOM)))
		memmove(line, line + strlen(UTF8_BOM), end + 1 - line - strlen(UTF8_BOM));
	return 1;
}
