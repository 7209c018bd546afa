// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/output.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <jansson.h>

#define PAGE_WIDTH 80
#define UTF8_MAX_BYTES 4

/* The bytes in the character at @text, or 0 if it is not the UTF-8 that JSON must have. */
static size_t character_length(const char *text)
{
	if (isascii(*text))
		return 1;
	for (size_t length = 2; length <= UTF8_MAX_BYTES && text[length - 1]; length++) {
		json_t *string = json_stringn(text, length);

		if (string) {
			json_decref(string);
			return length;
		}
	}
	return 0;
}

/* Those of ASCII, and U+0080 to U+009F. */
static bool is_control(const unsigned char *character)
{
	return iscntrl(character[0]) || (character[0] == 0xc2 && character[1] < 0xa0);
}

void print_escaped(FILE *stream, const char *text, bool keep_controls)
{
	while (*text) {
		size_t length = character_length(text);

		if (length && (keep_controls || !is_control((const unsigned char *)text))) {
			fwrite(text, 1, length, stream);
			text += length;
		} else {
			fprintf(stream, "\\x%02x", (unsigned char)*text++);
		}
	}
}

void print_text(FILE *stream, const char *text)
{
	print_escaped(stream, text, false);
}

void print_note(const char *format, ...)
{
	char note[sizeof(struct error)];
	va_list args;

	va_start(args, format);
	vsnprintf(note, sizeof(note), format, args);
	va_end(args);
	fputs("linkmmu: ", stderr);
	print_text(stderr, note);
	fputc('\n', stderr);
}

int output_failed(struct error *error)
{
	return error_failed(error, "cannot write the output: %s", strerror(errno));
}

int flush_output(struct error *error)
{
	if (fflush(stdout))
		return output_failed(error);
	if (ferror(stdout))
		return error_failed(error, "cannot write the output");
	return 0;
}

void add_word(struct paragraph *paragraph, const char *word)
{
	size_t length = strlen(word);

	if (paragraph->column + 1 + length > PAGE_WIDTH)
		paragraph->column = printf("\n ") - 1;
	paragraph->column += printf("%s%s", paragraph->column ? " " : "", word);
}

void add_words(struct paragraph *paragraph, const char *format, ...)
{
	char text[512], *rest = text;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	while (rest)
		add_word(paragraph, strsep(&rest, " "));
}

void end_paragraph(struct paragraph *paragraph)
{
	if (paragraph->column)
		putchar('\n');
	paragraph->column = 0;
}
