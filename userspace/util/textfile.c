// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/textfile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/macros.h"
#include "util/text.h"
#include "util/units.h"

int textfile_adopt(struct textfile *file, FILE *stream, struct error *error)
{
	*file = (struct textfile){
		.stream = stream,
		.max_bytes = UINT64_MAX,
		.max_lines = TEXTFILE_MAX_LINES,
		.max_line_bytes = TEXTFILE_MAX_LINE_BYTES,
		.line_room = TEXTFILE_LINE_ROOM,
	};
	file->line = malloc(TEXTFILE_LINE_ROOM);
	if (file->line)
		return 0;
	textfile_close(file);
	return error_no_memory(error);
}

int textfile_open(struct textfile *file, const char *path, struct error *error)
{
	FILE *stream = input_open(path, error);

	return stream ? textfile_adopt(file, stream, error) : -1;
}

void textfile_close(struct textfile *file)
{
	input_close(file->stream);
	free(file->line);
}

int textfile_refuse_binary(const char *start, struct error *error)
{
	static const struct {
		const char *magic;
		const char *kind;
	} kinds[] = {
		{ "PK\3\4", "a ZIP archive, such as a workbook or a torch .pt file" },
		{ "\x80\2", "a pickle, such as a torch .pt file" },
		{ "\x80\4", "a pickle" },
		{ "\x80\5", "a pickle" },
		{ "\x93NUMPY", "a .npy file" },
		{ "\x1f\x8b", "a gzip file" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (text_starts_with(start, kinds[i].magic))
			return error_bad_input(error,
					       "this is %s, not text; save its content as text",
					       kinds[i].kind);
	}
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
	if (file->line_number == 1 && textfile_refuse_binary(file->line, error))
		return -1;
	if (!last)
		return error_bad_input(error,
				       "line %u: not text, or in another encoding; " MUST_BE_UTF8,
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
	int byte = getc_unlocked(file->stream);
	char *line = file->line;

	if (byte == '\n' && file->after_carriage_return)
		byte = getc_unlocked(file->stream);
	if (byte == EOF && !ferror(file->stream))
		return 0;

	for (; byte && !ends_line(byte) && length < most; byte = getc_unlocked(file->stream)) {
		line[length++] = byte;
		if (length < file->line_room)
			continue;
		if (!array_grow(&file->line, &file->line_room, length + 1, 1))
			return error_no_memory(error);
		line = file->line;
	}
	line[length] = '\0';
	file->line_number++;
	if (check_line(file, length, byte, error))
		return -1;

	file->bytes += length + 1;
	file->after_carriage_return = byte == '\r';
	/* On any line, since files may have been joined. */
	if (text_starts_with(line, UTF8_BOM))
		memmove(line, line + strlen(UTF8_BOM), length + 1 - strlen(UTF8_BOM));
	return 1;
}
