/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Answers a word that is not known with the nearest one that is. */
#ifndef UTIL_SUGGEST_H
#define UTIL_SUGGEST_H

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

/* Set @typed and leave the rest zero; then offer each known word. */
struct suggestion {
	const char *typed;
	char nearest[64]; /* empty while nothing is near enough */
	size_t distance;
	char choices[192]; /* "a, b, c" */
	bool too_many_to_list;
};

void suggest_offer(struct suggestion *suggestion, const char *word);

/* Sets "unknown KIND 'typed'", with the choices if they are few, and the nearest if any. */
void suggest_explain(const struct suggestion *suggestion, const char *kind, struct error *error);

#define error_unknown(error, kind, suggestion) (suggest_explain(suggestion, kind, error), -1)

/* The index of @typed in @words, in any letter case, or -1 and that error. */
int choose_word(const char *typed, const char *const *words, size_t count, const char *kind,
		struct error *error);

#endif /* UTIL_SUGGEST_H */
