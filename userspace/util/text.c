// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/text.h"

#include <ctype.h>
#include <string.h>

static const char *skip_punctuation(const char *text)
{
	while (*text == ' ' || *text == '-' || *text == '_' || *text == '(' || *text == ')')
		text++;
	return text;
}

bool text_same_word(const char *a, const char *b)
{
	for (;; a++, b++) {
		a = skip_punctuation(a);
		b = skip_punctuation(b);
		if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return false;
		if (!*a)
			return true;
	}
}

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

bool text_is_one_of(const char *text, const char *const *words)
{
	while (*words && !text_same_word(text, *words))
		words++;
	return *words;
}

bool text_has_digit(const char *text)
{
	return strpbrk(text, DIGITS);
}

const char *text_markup(const char *line)
{
	line += strspn(line, " \t");
	if (*line == '<' && (isalpha((unsigned char)line[1]) || line[1] == '?' || line[1] == '!'))
		return "XML or HTML";
	if (*line != '{' && *line != '[')
		return NULL;
	line += 1 + strspn(line + 1, " \t");
	return strchr("\"{[", *line) ? "JSON" : NULL;
}
