/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Words as people write them in files. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>

/* Equal but for letter case, spaces, hyphens, underscores and round brackets. */
bool text_same_word(const char *a, const char *b);

/* Cuts white space off the end of @text, and returns what follows that at its start. */
char *text_trim(char *text);

#endif /* UTIL_TEXT_H */
