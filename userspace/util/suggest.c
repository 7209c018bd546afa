// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/macros.h"

#define MAX_WORD 63

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters to add, drop or change, or neighbours to swap, to turn @a into @b. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[MAX_WORD + 1][MAX_WORD + 1] = {};

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			size_t best = i + j;

			if (i && j) {
				best = min_u64(cost[i - 1][j], cost[i][j - 1]) + 1;
				best = min_u64(best, cost[i - 1][j - 1] +
							     !same_letter(a[i - 1], b[j - 1]));
			}
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = min_u64(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

static void add_choice(struct suggestion *suggestion, const char *word)
{
	size_t used = strlen(suggestion->choices);
	size_t room = sizeof(suggestion->choices) - used;

	if ((size_t)snprintf(suggestion->choices + used, room, "%s%s", used ? ", " : "", word) >=
	    room)
		suggestion->too_many_to_list = true;
}

void suggest_offer(struct suggestion *suggestion, const char *word)
{
	const char *typed = suggestion->typed;
	size_t typed_length = strnlen(typed, MAX_WORD);
	size_t word_length = strnlen(word, MAX_WORD);
	size_t distance = edit_distance(typed, typed_length, word, word_length);

	add_choice(suggestion, word);

	/* A part of a word, such as "tags" of "fabric.tags", counts as two slips; its start, one. */
	if (typed_length >= 3 && strcasestr(word, typed))
		distance = min_u64(distance, strcasestr(word, typed) == word ? 1 : 2);
	else if (distance * 5 > max_u64(typed_length, word_length) * 2)
		return;

	if (suggestion->nearest[0] && distance >= suggestion->distance)
		return;
	snprintf(suggestion->nearest, sizeof(suggestion->nearest), "%s", word);
	suggestion->distance = distance;
}

void suggest_explain(const struct suggestion *suggestion, const char *kind, struct error *error)
{
	char advice[sizeof(suggestion->choices) + sizeof(suggestion->nearest) + 64] = "";
	size_t used = 0;

	if (!suggestion->too_many_to_list && suggestion->choices[0])
		used = sprintf(advice, " (known: %s)", suggestion->choices);
	if (suggestion->nearest[0])
		sprintf(advice + used, "; did you mean '%s'?", suggestion->nearest);
	error_set(error, STATUS_BAD_INPUT, "unknown %s '%.64s'%s", kind, suggestion->typed, advice);
}

int choose_word(const char *typed, const char *const *words, size_t count, const char *kind,
		struct error *error)
{
	struct suggestion suggestion = { .typed = typed };

	for (size_t i = 0; i < count; i++) {
		if (!strcasecmp(typed, words[i]))
			return (int)i;
	}
	for (size_t i = 0; i < count; i++)
		suggest_offer(&suggestion, words[i]);
	return error_unknown(error, kind, &suggestion);
}
