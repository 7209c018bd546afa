// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/moe/document.h"

#include <string.h>

#include "util/array.h"
#include "util/textfile.h"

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
	file.max_bytes = max_bytes;
	result = textfile_widen(&file, max_bytes, error) ?: join_lines(&file, &text, error);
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
