/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Words on stdout, broken into lines that fit the page. Lines after the first are indented. */
#ifndef CLI_OUTPUT_PARAGRAPH_H
#define CLI_OUTPUT_PARAGRAPH_H

#include <stddef.h>

#include "util/error.h"

struct paragraph {
	size_t column;
};

void add_word(struct paragraph *paragraph, const char *word);
PRINTF_LIKE(2, 3) void add_words(struct paragraph *paragraph, const char *format, ...);
void end_paragraph(struct paragraph *paragraph);

#endif /* CLI_OUTPUT_PARAGRAPH_H */
