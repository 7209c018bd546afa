/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Words as people write them in files. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"

/* Equal but for letter case, spaces, hyphens, underscores and round brackets. */
bool text_same_word(const char *a, const char *b);

/* Cuts white space off the end of @text, and returns what follows that at its start. */
char *text_trim(char *text);

/* Whether it is the same word as one of @words, which end with NULL. */
bool text_is_one_of(const char *text, const char *const *words);

bool text_has_digit(const char *text);

/* What a file that starts with @line looks like, such as "JSON". NULL for plain text. */
const char *text_markup(const char *line);

static inline bool text_starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* In any letter case. */
static inline bool text_ends_with(const char *text, const char *ending)
{
	return strlen(text) >= strlen(ending) &&
	       !strcasecmp(text + strlen(text) - strlen(ending), ending);
}

#endif /* UTIL_TEXT_H */
