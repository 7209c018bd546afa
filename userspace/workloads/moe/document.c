// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/document.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "util/array.h"
#include "util/macros.h"
#include "util/text.h"
#include "util/textfile.h"
#include "util/units.h"

#define SPACES " \t\n"
#define PARSE_FLAGS (JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL)

ARRAY_STRUCT(text, char);

static int join_lines(struct textfile *file, struct text *text, struct error *error)
{
	int more;

	while ((more = textfile_next(file, error)) > 0) {
		if (!array_reserve(text, text->count + strlen(file->line) + sizeof("\n")))
			return error_no_memory(error);
		if (file->line_number > 1)
			text->items[text->count++] = '\n';
		text->count = stpcpy(text->items + text->count, file->line) - text->items;
	}
	if (!more && !text->count)
		return error_bad_input(error, "the file is empty");
	return more;
}

int document_read(struct document *document, const char *path, uint32_t max_bytes,
		  struct error *error)
{
	struct text text = {};
	struct textfile file;
	int result;

	if (textfile_open(&file, path, error))
		return -1;
	/* JSON is often all on one line. */
	file.max_bytes = file.max_line_bytes = max_bytes;
	result = join_lines(&file, &text, error);
	textfile_close(&file);
	*document = (struct document){ text.items, text.count };
	if (result)
		document_free(document);
	return result;
}

void document_free(struct document *document)
{
	free(document->text);
}

struct tally {
	size_t depth;
	size_t values;
	size_t members;
};

static size_t line_at(const struct document *document, const char *at)
{
	size_t line = 1;

	for (const char *next = document->text; next < at; next++)
		line += *next == '\n';
	return line;
}

/* 0 if no comment starts at @text. One that is never closed is none. */
static size_t comment_length(const char *text)
{
	const char *end;

	if (text[0] == '#' || (text[0] == '/' && text[1] == '/'))
		return strcspn(text, "\n");
	if (text[0] != '/' || text[1] != '*')
		return 0;
	end = strstr(text + 2, "*/");
	return end ? end + 2 - text : 0;
}

static size_t string_length(const char *text)
{
	size_t length = 1;

	while (text[length] && text[length] != '"' && text[length] != '\n')
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + (text[length] == '"');
}

bool document_is_json(const struct document *document)
{
	const char *next = document->text;
	size_t skip;

	while ((skip = strspn(next, SPACES) ?: comment_length(next)))
		next += skip;
	/* A title in brackets is no list, and an object below a title is still no table. */
	return *next == '{' || (*next == '[' && !isalpha((unsigned char)next[1])) ||
	       strstr(next, "\n{");
}

static int count_mark(struct tally *tally, char mark, struct error *error)
{
	tally->depth += mark == '[' || mark == '{';
	tally->depth -= tally->depth && (mark == ']' || mark == '}');
	tally->values += mark == '[' || mark == ',';
	tally->members += mark == '{' || mark == ':';

	if (tally->depth > DOCUMENT_MAX_DEPTH)
		return error_bad_input(error, "nested deeper than the limit of %u",
				       DOCUMENT_MAX_DEPTH);
	if (tally->values > DOCUMENT_MAX_VALUES)
		return error_bad_input(error, "over the limit of %s values",
				       format_grouped(DOCUMENT_MAX_VALUES).text);
	if (tally->members > DOCUMENT_MAX_MEMBERS)
		return error_bad_input(error, "over the limit of %s objects and members",
				       format_grouped(DOCUMENT_MAX_MEMBERS).text);
	if (mark == '/')
		return error_bad_input(error,
				       "not JSON: a stray /, or a comment that is not closed");
	return 0;
}

/* Keeps the lines, so that errors name the right one. */
static void blank_out(char *text, size_t length)
{
	for (; length; length--, text++)
		*text = *text == '\n' ? '\n' : ' ';
}

/* Python writes these, which JSON lacks. As "" they do harm only where a number is needed. */
static void mend_non_finite(char *text)
{
	static const char *const words[] = { "NaN", "Infinity", "-Infinity" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (*text == *words[i] && !strncmp(text, words[i], strlen(words[i]))) {
			blank_out(text, strlen(words[i]));
			text[0] = text[1] = '"';
		}
	}
}

/* Takes out the comments and checks the limits, so that jansson sees only what it can hold. */
static int prepare(struct document *document, struct error *error)
{
	struct tally tally = {};

	for (char *next = document->text; *next; next += *next == '"' ? string_length(next) : 1) {
		blank_out(next, comment_length(next));
		mend_non_finite(next);
		if (count_mark(&tally, *next, error))
			return error_context(error, "line %zu", line_at(document, next));
	}
	return 0;
}

static int parse_values(const struct document *document, json_t *values, struct error *error)
{
	const char *next = document->text, *end = next + document->length;
	json_error_t failure;

	while (*(next += strspn(next, SPACES))) {
		json_t *value = json_loadb(next, end - next, PARSE_FLAGS, &failure);

		if (!value && json_error_code(&failure) != json_error_out_of_memory)
			return error_bad_input(error, "line %zu: not JSON: %s",
					       line_at(document, next) + failure.line - 1,
					       json_error_code(&failure) ==
							       json_error_invalid_utf8 ?
						       MUST_BE_UTF8 :
						       failure.text);
		if (json_array_append_new(values, value))
			return error_no_memory(error);
		next += failure.position;
	}
	return json_array_size(values) ? 0 : error_bad_input(error, "the file is empty");
}

json_t *document_parse(struct document *document, struct error *error)
{
	json_t *values = json_array();

	if (!prepare(document, error) && !parse_values(document, values, error))
		return values;
	json_decref(values);
	return NULL;
}

int document_member(json_t *object, const char *name, json_t **member, struct error *error)
{
	const char *key, *found = NULL;
	json_t *value;

	*member = NULL;
	json_object_foreach(object, key, value) {
		if (!text_same_word(key, name))
			continue;
		if (found)
			return error_bad_input(error, "%.64s and %.64s are the same key; keep one",
					       found, key);
		found = key;
		*member = json_is_null(value) ? NULL : value;
	}
	return 0;
}

bool document_is_word(const json_t *value, const char *word)
{
	return json_is_string(value) && text_same_word(json_string_value(value), word);
}

int document_whole(const json_t *value, uint64_t least, uint64_t most, uint64_t *number,
		   struct error *error)
{
	double real = json_number_value(value);

	if (!json_is_number(value))
		return error_bad_input(error, "not a number");
	if (real < (double)least || real > (double)most)
		return error_bad_input(error, "%.15g is out of range; use %" PRIu64 " to %" PRIu64,
				       real, least, most);
	*number = (uint64_t)real;
	if ((double)*number != real)
		return error_bad_input(error, "%.15g is not a whole number", real);
	return 0;
}
