// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/text.h"

#include <ctype.h>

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
