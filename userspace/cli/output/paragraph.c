// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/paragraph.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PAGE_WIDTH 80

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
