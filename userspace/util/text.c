// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/text.h"

#include <ctype.h>
#include <stdio.h>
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

/* Above every base for anything but a digit. */
static unsigned int digit_value(char character)
{
	char lower = character | 0x20;

	if (character >= '0' && character <= '9')
		return character - '0';
	return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

static bool append_digit(uint64_t *value, unsigned int base, unsigned int digit)
{
	return digit < base && !__builtin_mul_overflow(*value, base, value) &&
	       !__builtin_add_overflow(*value, digit, value);
}

bool text_to_fixed(const char *text, unsigned int decimals, uint64_t *value)
{
	unsigned int base = 10;

	if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) {
		base = 16;
		text += 2;
	}

	*value = 0;
	do {
		if (!append_digit(value, base, digit_value(*text++)))
			return false;
	} while (*text && *text != '.');

	if (*text == '.' && base == 10)
		text++;
	while (decimals--)
		if (!append_digit(value, 10, *text ? digit_value(*text++) : 0))
			return false;
	while (*text == '0')
		text++;
	return !*text;
}

struct text_excerpt text_excerpt(const char *text)
{
	struct text_excerpt excerpt = { "" };
	const char *limit = excerpt.text + sizeof(excerpt.text) - sizeof("\\xff...");
	char *end = excerpt.text;

	/* Our words are all ASCII, so any other byte is a mistake that should be seen. */
	for (; *text && end < limit; text++) {
		if (*text >= ' ' && *text <= '~')
			*end++ = *text;
		else
			end += snprintf(end, sizeof("\\xff"), "\\x%02x", (unsigned char)*text);
	}
	if (*text)
		memcpy(end, "...", sizeof("..."));
	return excerpt;
}
