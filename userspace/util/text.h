/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Words and numbers as people write them in files. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* Equal but for letter case, spaces, hyphens, underscores and round brackets. */
bool text_same_word(const char *a, const char *b);

/*
 * Reads decimal digits with an optional fraction, or hexadecimal ones after 0x, and
 * gives the number times 10^@decimals. False unless that is a whole number of 64 bits.
 */
bool text_to_fixed(const char *text, unsigned int decimals, uint64_t *value);

struct text_excerpt {
	char text[64];
};

struct text_excerpt text_excerpt(const char *text);

/* The start of a user's text, fit for a message. Lasts to the end of the statement. */
#define TEXT_SHOWN(string) (text_excerpt(string).text)

#endif /* UTIL_TEXT_H */
