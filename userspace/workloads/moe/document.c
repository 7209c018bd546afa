// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads a file's text. A line of JSON can be as long as the file, which rules out textfile.h. */
#include "workloads/moe/document.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "util/array.h"
#include "util/units.h"

#define READ_BYTES 65536

ARRAY_STRUCT(bytes, char);

static bool starts_with(const struct bytes *bytes, const char *prefix)
{
	return bytes->count >= strlen(prefix) && !memcmp(bytes->items, prefix, strlen(prefix));
}

/* torch.save() writes a ZIP archive, and before version 1.6 it wrote a bare pickle. */
static int refuse_binary(const struct bytes *bytes, struct error *error)
{
	if (starts_with(bytes, "PK\3\4") || starts_with(bytes, "\x80"))
		return error_bad_input(
			error,
			"this is a torch .pt file, a pickle or a ZIP archive, not text; load it in Python and save its lists with json.dump()");
	if (starts_with(bytes, "\x1f\x8b"))
		return error_bad_input(error, "this is a gzip file; unpack it first");
	return 0;
}

static int read_stream(FILE *stream, size_t most_bytes, struct bytes *bytes, struct error *error)
{
	do {
		if (!array_reserve(bytes, bytes->count + READ_BYTES + 1))
			return error_no_memory(error);
		bytes->count += fread(bytes->items + bytes->count, 1, READ_BYTES, stream);
		if (ferror(stream))
			return error_bad_input(error, "cannot read: %s", strerror(errno));
		if (refuse_binary(bytes, error))
			return -1;
		if (bytes->count > most_bytes)
			return error_bad_input(error, "over the limit of %s",
					       format_rough_size(most_bytes).text);
	} while (!feof(stream));
	return 0;
}

/* Only comments and strings that nothing reads can hold more than ASCII. */
static void narrow_utf16(struct bytes *bytes, bool big_endian)
{
	size_t units = bytes->count / 2 - 1;

	for (size_t i = 0; i < units; i++) {
		const unsigned char *unit = (unsigned char *)bytes->items + 2 * (i + 1);

		bytes->items[i] = unit[!big_endian] || unit[big_endian] > 0x7f ? '?' :
										 unit[big_endian];
	}
	/* Half a unit becomes a NUL, which no text has. */
	bytes->items[units] = '\0';
	bytes->count = units + bytes->count % 2;
}

static int normalise(struct bytes *bytes, struct error *error)
{
	size_t length = 0, line = 1;
	char previous = '\0';

	if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff"))
		narrow_utf16(bytes, starts_with(bytes, "\xfe"));

	for (size_t i = starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0; i < bytes->count; i++) {
		char next = bytes->items[i];

		if (!next)
			return error_bad_input(error, "line %zu: not text; save the file as UTF-8",
					       line);
		if (next != '\n' || previous != '\r') {
			bytes->items[length++] = next == '\r' ? '\n' : next;
			line += next == '\r' || next == '\n';
		}
		previous = next;
	}
	bytes->items[length] = '\0';
	bytes->count = length;
	return length ? 0 : error_bad_input(error, "the file is empty");
}

int document_read(struct document *document, const char *path, size_t most_bytes,
		  struct error *error)
{
	FILE *stream = strcmp(path, "-") ? fopen(path, "re") : stdin;
	struct bytes bytes = {};
	int result;

	if (!stream)
		return error_bad_input(error, "cannot open: %s", strerror(errno));
	result = read_stream(stream, most_bytes, &bytes, error) ?: normalise(&bytes, error);
	if (stream != stdin)
		fclose(stream);
	*document = (struct document){ bytes.items, bytes.count };
	if (result)
		document_free(document);
	return result;
}

void document_free(struct document *document)
{
	free(document->text);
}
