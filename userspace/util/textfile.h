/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The lines of a text file: UTF-8, with or without a byte-order mark, and any line ending. */
#ifndef UTIL_TEXTFILE_H
#define UTIL_TEXTFILE_H

#include <stdbool.h>
#include <stdint.h>

#include "util/input.h"

#define TEXTFILE_MAX_LINE_BYTES 65536
#define TEXTFILE_MAX_LINES 1000000000
#define TEXTFILE_LINE_ROOM (TEXTFILE_MAX_LINE_BYTES + 1)

#define UTF8_BOM "\xef\xbb\xbf"
#define MUST_BE_UTF8 "text must be UTF-8; convert it with iconv"

struct textfile {
	FILE *stream;
	bool after_carriage_return;

	/* A reader may change these once the file is open. */
	uint64_t max_bytes;
	uint32_t max_lines;
	uint32_t max_line_bytes;

	uint32_t line_number;
	uint64_t bytes; /* of the lines so far, with one for each ending */
	char *line; /* without its ending; the caller may change it */
	size_t line_room;
};

/* As input_open(). Errors leave the name out; those of a line start with its number. */
int textfile_open(struct textfile *file, const char *path, struct error *error);

/* The same for a stream that is open already. A failure closes it. */
int textfile_adopt(struct textfile *file, FILE *stream, struct error *error);
void textfile_close(struct textfile *file);

/* Returns 1 with the next line in @file, 0 at the end, or -1. */
int textfile_next(struct textfile *file, struct error *error);

/* Names the files that are most often given in place of text, by their @start. Else returns 0. */
int textfile_refuse_binary(const char *start, struct error *error);

#endif /* UTIL_TEXTFILE_H */
