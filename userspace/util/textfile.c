// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/textfile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"
#include "util/units.h"

#define UTF8_BOM "\xef\xbb\xbf"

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
	file->decoder.converter = iconv_open("UTF-8", first == 0xff ? "UTF-16LE" : "UTF-16BE");
	file->is_utf16 = (intptr_t)file->decoder.converter != -1;
	if (!file->is_utf16)
		return error_failed(error, "cannot convert from UTF-16: %s", strerror(errno));
	return 0;
}

int textfile_adopt(struct textfile *file, FILE *stream, struct error *error)
{
	*file = (struct textfile){
		.stream = stream,
		.max_bytes = UINT64_MAX,
		.max_lines = TEXTFILE_MAX_LINES,
		.max_line_bytes = TEXTFILE_MAX_LINE_BYTES,
	};
	file->line = malloc(TEXTFILE_LINE_ROOM);
	if (file->line ? detect_encoding(file, error) : error_no_memory(error)) {
		textfile_close(file);
		return -1;
	}
	return 0;
}

int textfile_open(struct textfile *file, const char *path, struct error *error)
{
	FILE *stream = input_open(path, error);

	return stream ? textfile_adopt(file, stream, error) : -1;
}

int textfile_widen(struct textfile *file, uint32_t max_line_bytes, struct error *error)
{
	char *line = realloc(file->line, max_line_bytes + 1);

	if (!line)
		return error_no_memory(error);
	file->line = line;
	file->max_line_bytes = max_line_bytes;
	return 0;
}

void textfile_close(struct textfile *file)
{
	input_close(file->stream);
	if (file->is_utf16)
		iconv_close(file->decoder.converter);
	free(file->line);
}

/* Returns 1, EOF, or 0 for half a character. */
static int decode_character(struct utf16_decoder *decoder, FILE *stream)
{
	char units[4];

	/* A second unit is needed after the first of a surrogate pair. */
	for (size_t have = 0; have < sizeof(units);) {
		size_t got = fread_unlocked(units + have, 1, 2, stream);
		size_t left = have + got, room = sizeof(decoder->character);
		char *from = units, *to = decoder->character;

		if (got < 2)
			return left ? 0 : EOF;
		have = left;
		if (iconv(decoder->converter, &from, &left, &to, &room) != (size_t)-1) {
			decoder->length = to - decoder->character;
			decoder->taken = 0;
			return 1;
		}
	}
	return 0;
}

/* What cannot be decoded comes back as NUL, which no text has. */
static int next_byte(struct textfile *file)
{
	struct utf16_decoder *decoder = &file->decoder;

	if (likely(!file->is_utf16))
		return getc_unlocked(file->stream);
	if (decoder->taken == decoder->length) {
		int result = decode_character(decoder, file->stream);

		if (result <= 0)
			return result;
	}
	return (unsigned char)decoder->character[decoder->taken++];
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Names the files that are most often given in place of text. */
static int refuse_binary(const char *first_line, struct error *error)
{
	if (starts_with(first_line, "PK\3\4"))
		return error_bad_input(
			error,
			"this is a ZIP archive, such as a workbook or a torch .pt file, not text; save its numbers as text");
	if (first_line[0] == '\x80' && first_line[1] >= 2 && first_line[1] <= 5)
		return error_bad_input(
			error,
			"this is a pickle, such as a torch .pt file, not text; load it in Python and save its numbers as text");
	if (starts_with(first_line, "\x1f\x8b"))
		return error_bad_input(error, "this is a gzip file; unpack it first");
	return 0;
}

static bool ends_line(int byte)
{
	return byte == '\n' || byte == '\r' || byte == EOF;
}

/* @last is the byte at which reading stopped, after @length others. */
static int check_line(const struct textfile *file, size_t length, int last, struct error *error)
{
	if (last == EOF && ferror(file->stream))
		return error_bad_input(error, "cannot read: %s", strerror(errno));
	if (file->line_number == 1 && refuse_binary(file->line, error))
		return -1;
	if (!last)
		return error_bad_input(error, "line %u: not text; save the file as UTF-8",
				       file->line_number);
	if (file->line_number > file->max_lines)
		return error_bad_input(error, "over the limit of %u lines", file->max_lines);
	if (file->bytes + length + (last != EOF) > file->max_bytes)
		return error_bad_input(error, "over the limit of %s",
				       format_rough_size(file->max_bytes).text);
	if (!ends_line(last))
		return error_bad_input(error, "line %u: over the limit of %u bytes",
				       file->line_number, file->max_line_bytes);
	return 0;
}

int textfile_next(struct textfile *file, struct error *error)
{
	size_t length = 0, most = file->max_line_bytes;
	int byte = next_byte(file);
	char *line = file->line;

	if (byte == '\n' && file->after_carriage_return)
		byte = next_byte(file);
	if (byte == EOF && !ferror(file->stream))
		return 0;

	for (; byte && !ends_line(byte) && length < most; byte = next_byte(file))
		line[length++] = byte;
	line[length] = '\0';
	file->line_number++;
	if (check_line(file, length, byte, error))
		return -1;

	file->bytes += length + 1;
	file->after_carriage_return = byte == '\r';
	/* On any line, since files may have been joined. */
	if (starts_with(line, UTF8_BOM))
		memmove(line, line + strlen(UTF8_BOM), length + 1 - strlen(UTF8_BOM));
	return 1;
}
