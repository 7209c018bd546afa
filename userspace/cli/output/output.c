// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/macros.h"

/* A double gives back any decimal of this many digits, so none shows rounding noise. */
#define EXACT_DIGITS 15

/* The bytes in the character at @text, or 0 if it is not well-formed UTF-8. */
static size_t decode_utf8(const unsigned char *text, uint32_t *character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = 0;

	*character = text[0];
	if (text[0] < 0x80)
		return 1;
	while (text[0] & (0x80 >> length))
		length++;
	if (length < 2 || length > 4)
		return 0;

	*character &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (text[i] & 0x3f);
	}
	if (*character < least[length] || *character > 0x10ffff ||
	    (*character >= 0xd800 && *character <= 0xdfff))
		return 0;
	return length;
}

static bool is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

static void print_escaped(FILE *stream, const char *text, bool keep_controls)
{
	const unsigned char *next = (const unsigned char *)text;

	while (*next) {
		uint32_t character;
		size_t length = decode_utf8(next, &character);

		if (length && (keep_controls || !is_control(character))) {
			fwrite(next, 1, length, stream);
			next += length;
		} else {
			fprintf(stream, "\\x%02x", *next++);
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

static int cannot_write(struct error *error)
{
	return error_failed(error, "cannot write the output: %s", strerror(errno));
}

int flush_output(struct error *error)
{
	if (fflush(stdout))
		return cannot_write(error);
	if (ferror(stdout))
		return error_failed(error, "cannot write the output");
	return 0;
}

char *json_line(const json_t *value)
{
	return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(EXACT_DIGITS));
}

int print_json(json_t *object, struct error *error)
{
	char *line = json_line(object);
	int result;

	json_decref(object);
	if (!line)
		return error_no_memory(error);
	/* A line longer than the buffer fails here, and no later flush could say why. */
	result = puts(line) == EOF ? cannot_write(error) : 0;
	free(line);
	return result;
}

json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)count);
}

json_t *json_ns(uint64_t ps)
{
	if (ps % PS_PER_NS)
		return json_real((double)ps / PS_PER_NS);
	return json_count(ps / PS_PER_NS);
}

json_t *json_text(const char *text)
{
	char *escaped = NULL;
	json_t *string = NULL;
	size_t length;
	FILE *stream = open_memstream(&escaped, &length);

	if (!stream)
		return NULL;
	print_escaped(stream, text, true);
	if (!fclose(stream))
		string = json_string(escaped);
	free(escaped);
	return string;
}

json_t *json_with(json_t *object, const char *name, json_t *value)
{
	if (!json_object_set_new(object, name, value))
		return object;
	json_decref(object);
	return NULL;
}

json_t *json_with_item(json_t *array, json_t *value)
{
	if (!json_array_append_new(array, value))
		return array;
	json_decref(array);
	return NULL;
}
