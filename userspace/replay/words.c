// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "replay/words.h"

#include <ctype.h>
#include <string.h>

#include "util/macros.h"
#include "util/suggest.h"
#include "util/text.h"

#define FLAG_SEPARATORS " +|,;"

struct word {
	unsigned int value;
	const char *spellings[7]; /* the first is the one that is printed, and NULL ends them */
};

static const struct word ops[] = {
	{ LINKMMU_OP_WRITE, { "write", "store", "w", "wr", "st" } },
	{ LINKMMU_OP_READ, { "read", "load", "r", "rd", "ld" } },
	{ LINKMMU_OP_FETCH_ADD,
	  { "fetch-add", "atomic", "add", "atomic-add", "fetch-and-add", "faa" } },
	{ LINKMMU_OP_SWAP, { "swap", "atomic-swap", "exchange", "xchg" } },
	{ LINKMMU_OP_COMPARE_SWAP,
	  { "compare-swap", "cas", "compare-and-swap", "atomic-cas", "cmpxchg" } },
	{ LINKMMU_OP_PREFETCH, { "prefetch" } },
	{ TRACE_OP_MAP, { "map" } },
	{ TRACE_OP_UNMAP, { "unmap" } },
	{ TRACE_OP_INVALIDATE, { "invalidate", "inval", "inv" } },
	{ TRACE_OP_RESET, { "reset" } },
	{ TRACE_OP_FREE, { "free", "unpin", "release" } },
};

static const struct word flag_words[] = {
	{ FLAG_NO_INVALIDATE, { "no-invalidate" } },
	{ FLAG_REPLACE, { "replace" } },
	{ FLAG_L2, { "l2" } },
	{ FLAG_RETRY, { "retry" } },
};

static int parse_word(const char *text, const struct word *words, size_t count, const char *kind,
		      uint64_t *value, struct error *error)
{
	struct suggestion suggestion;

	for (size_t i = 0; i < count; i++) {
		if (text_is_one_of(text, words[i].spellings)) {
			*value = words[i].value;
			return 0;
		}
	}
	suggestion = (struct suggestion){ .typed = text };
	for (size_t i = 0; i < count; i++)
		suggest_offer(&suggestion, words[i].spellings[0]);
	return error_unknown(error, kind, &suggestion);
}

int parse_op(const char *text, uint64_t *op, struct error *error)
{
	return parse_word(text, ops, ARRAY_SIZE(ops), "operation", op, error);
}

const char *trace_op_name(unsigned int op)
{
	if (!op_is_request(op))
		for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
			if (ops[i].value == op)
				return ops[i].spellings[0];
	return linkmmu_op_name(op);
}

int parse_rights(const char *text, uint64_t *rights, struct error *error)
{
	*rights = text_same_word(text, "all") ? LINKMMU_RIGHTS_ALL : 0;
	if (*rights || text_same_word(text, "none"))
		return 0;

	for (const char *letter = text; *letter; letter++) {
		switch (tolower((unsigned char)*letter)) {
		case 'r':
			*rights |= LINKMMU_RIGHT_READ;
			break;
		case 'w':
			*rights |= LINKMMU_RIGHT_WRITE;
			break;
		case 'a':
			*rights |= LINKMMU_RIGHT_ATOMIC;
			break;
		case '-':
			break;
		default:
			return error_bad_input(
				error, "'%.64s' is not all, none, or some of the letters rwa",
				text);
		}
	}
	return 0;
}

int parse_flags(const char *text, uint64_t *flags, struct error *error)
{
	*flags = 0;
	while (*(text += strspn(text, FLAG_SEPARATORS))) {
		int length = strcspn(text, FLAG_SEPARATORS);
		char name[64];
		uint64_t flag;

		snprintf(name, sizeof(name), "%.*s", length, text);
		if (parse_word(name, flag_words, ARRAY_SIZE(flag_words), "flag", &flag, error))
			return -1;
		*flags |= flag;
		text += length;
	}
	return 0;
}
