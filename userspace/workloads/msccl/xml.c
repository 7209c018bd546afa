// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/msccl/xml.h"

#include <errno.h>
#include <expat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/intern.h"
#include "util/textfile.h"

/* Expat 2.9 would have XML_GetCurrentLineNumber64() and its like, which Debian 12's lacks. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define MAX_FILE_MIB 512
/* Expat scans an unfinished tag again with each block, and keeps every name that it meets. */
#define MAX_TAG_MIB 1
#define MAX_NAMES 256

#define BLOCK_BYTES (64 * 1024)

struct reader {
	XML_Parser parser;
	xml_visitor *visit;
	void *context;
	struct error *error;
	bool failed;
	unsigned int depth;
	struct intern names;
	char first_block[BLOCK_BYTES + 1];
};

static int count_name(struct reader *reader, const char *name)
{
	if (intern_text(&reader->names, name) < 0)
		return error_no_memory(reader->error);
	if (intern_count(&reader->names) > MAX_NAMES)
		return error_bad_input(reader->error,
				       "over the limit of %u names of elements and attributes",
				       MAX_NAMES);
	return 0;
}

static int check_element(struct reader *reader, const struct xml_element *element)
{
	if (element->depth >= XML_MAX_DEPTH)
		return error_bad_input(reader->error, "elements nest over the limit of %u deep",
				       XML_MAX_DEPTH);
	for (const char **attribute = element->attributes; *attribute; attribute += 2)
		if (count_name(reader, *attribute))
			return -1;
	return count_name(reader, element->name);
}

static void stop(struct reader *reader)
{
	error_prefix(reader->error, "line %lu", XML_GetCurrentLineNumber(reader->parser));
	reader->failed = true;
	XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *data, const char *name, const char **attributes)
{
	struct reader *reader = data;
	struct xml_element element = {
		.name = name,
		.attributes = attributes,
		.depth = reader->depth++,
		.line = XML_GetCurrentLineNumber(reader->parser),
	};

	if (check_element(reader, &element) ||
	    reader->visit(reader->context, &element, reader->error))
		stop(reader);
}

static void on_end(void *data, const char *name)
{
	struct reader *reader = data;

	reader->depth--;
}

static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id,
		       int has_internal_subset)
{
	struct reader *reader = data;

	error_set(reader->error, STATUS_BAD_INPUT, "a DOCTYPE is not accepted; remove it");
	stop(reader);
}

/*
 * Expat wants the declaration first, but people put a licence or a blank line above it. Nor does
 * it know "utf8" and "ascii", as Python spells them. Under another name the declaration is an
 * instruction, which may stand anywhere and is skipped.
 */
static void forgive_declaration(char *block, size_t bytes)
{
	char *declaration = memmem(block, bytes, "<?xml ", strlen("<?xml "));
	char *end = memchr(block, '>', bytes), text[64];

	if (!declaration || !end)
		return;
	snprintf(text, sizeof(text), "%.*s", (int)(end - block), block);
	if (declaration != block || strcasestr(text, "utf8") || strcasestr(text, "ascii"))
		declaration[strlen("<?")] = '_';
}

/* Only for a file that expat has refused in its first @block, before any element. */
static int refuse_other_kinds(const char *block, struct error *error)
{
	const char *start = block + strspn(block, UTF8_BOM " \t\r\n");

	if (textfile_refuse_binary(block, error))
		return -1;
	if (!*start || *start == '<' || strcasestr(block, "<algo"))
		return 0;
	if (*start == '{' || *start == '[')
		return error_bad_input(
			error,
			"this is not XML, but looks like JSON; an MSCCL program is XML, and the JSON plans of MSCCL++ cannot be run");
	return error_bad_input(error, "this is not XML; an MSCCL program starts with <algo>");
}

static int parse_error(struct reader *reader)
{
	enum XML_Error code = XML_GetErrorCode(reader->parser);
	const char *cause = XML_ErrorString(code);

	if (reader->failed)
		return -1;
	if (code == XML_ERROR_NO_MEMORY)
		return error_no_memory(reader->error);
	if (!intern_count(&reader->names) && refuse_other_kinds(reader->first_block, reader->error))
		return -1;
	if (code == XML_ERROR_UNKNOWN_ENCODING || code == XML_ERROR_INCORRECT_ENCODING)
		cause = "the encoding in the declaration is unknown or untrue; " MUST_BE_UTF8
			", and declare that";
	if (code == XML_ERROR_NO_ELEMENTS)
		cause = reader->depth ? "the file is cut short" : "the file is empty";
	if (code == XML_ERROR_SYNTAX)
		cause = "text stands before the first element; remove it, or put it in <!-- -->";
	if (code == XML_ERROR_JUNK_AFTER_DOC_ELEMENT)
		cause = "something follows the root element, such as a compiler's messages; remove it";
	/* The runtimes' own parsers let these pass. */
	if (code == XML_ERROR_INVALID_TOKEN)
		cause = "a character is out of place; look for & or < in a value, -- in a comment, a value without quotes, or another encoding: " MUST_BE_UTF8;
	return error_bad_input(reader->error, "line %lu: bad XML: %s",
			       XML_GetCurrentLineNumber(reader->parser), cause);
}

static int check_size(uint64_t bytes, struct error *error)
{
	if (bytes > (uint64_t)MAX_FILE_MIB << 20)
		return error_bad_input(error, "the file is over the limit of %u MiB", MAX_FILE_MIB);
	return 0;
}

static int parse_file(struct reader *reader, FILE *file)
{
	struct stat status;
	int64_t total = 0;

	if (!fstat(fileno(file), &status) && check_size(status.st_size, reader->error))
		return -1;

	while (!feof(file)) {
		void *block = XML_GetBuffer(reader->parser, BLOCK_BYTES);
		size_t bytes;

		if (!block)
			return error_no_memory(reader->error);
		bytes = fread(block, 1, BLOCK_BYTES, file);
		if (ferror(file))
			return error_bad_input(reader->error, "cannot read: %s", strerror(errno));
		if (!total) {
			memcpy(reader->first_block, block, bytes);
			forgive_declaration(block, bytes);
		}
		total += bytes;
		if (check_size(total, reader->error))
			return -1;
		if (XML_ParseBuffer(reader->parser, bytes, feof(file)) != XML_STATUS_OK)
			return parse_error(reader);
		if (total - XML_GetCurrentByteIndex(reader->parser) > MAX_TAG_MIB << 20 &&
		    XML_GetCurrentByteIndex(reader->parser) >= 0)
			return error_bad_input(
				reader->error,
				"line %lu: a tag or a comment is over the limit of %u MiB",
				XML_GetCurrentLineNumber(reader->parser), MAX_TAG_MIB);
	}
	return 0;
}

int xml_read(const char *path, xml_visitor *visit, void *context, struct error *error)
{
	struct reader reader = { .visit = visit, .context = context, .error = error };
	FILE *file = input_open(path, error);
	int result;

	if (!file)
		return -1;

	reader.parser = XML_ParserCreate(NULL);
	if (reader.parser) {
		XML_SetUserData(reader.parser, &reader);
		XML_SetElementHandler(reader.parser, on_start, on_end);
		XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
		result = parse_file(&reader, file);
		XML_ParserFree(reader.parser);
	} else {
		result = error_no_memory(error);
	}
	intern_free(&reader.names);
	input_close(file);
	return result;
}

static const char **find_attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (!strcasecmp(*attributes, name))
			return attributes;
	return NULL;
}

bool xml_has(const struct xml_element *element, const char *name)
{
	return find_attribute(element->attributes, name);
}

int xml_get_text(const struct xml_element *element, const char *name, const char **text,
		 struct error *error)
{
	const char **attribute = find_attribute(element->attributes, name);

	if (!attribute)
		return error_bad_input(error, "<%s> lacks the attribute %s", element->name, name);
	if (find_attribute(attribute + 2, name))
		return error_bad_input(error, "<%s> has the attribute %s twice", element->name,
				       name);
	*text = attribute[1];
	return 0;
}

int xml_get_number(const struct xml_element *element, const char *name, int32_t least, int32_t most,
		   int32_t *number, struct error *error)
{
	const char *text;
	long long value;
	char *end;

	if (xml_get_text(element, name, &text, error))
		return -1;
	value = strtoll(text, &end, 10);
	if (end == text || end[strspn(end, " ")] || value < least || value > most)
		return error_bad_input(error, "%s=\"%.64s\" is not a whole number from %d to %d",
				       name, text, least, most);
	*number = value;
	return 0;
}
