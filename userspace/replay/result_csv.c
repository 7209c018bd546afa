// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each put_*() writes a cell and its comma. They run millions of times, so no printf(). */
#include "replay/result_csv.h"

#include <string.h>

#include "util/format_version.h"
#include "util/macros.h"

static char *put_text(char *end, const char *text)
{
	end = mempcpy(end, text, strlen(text));
	*end = ',';
	return end + 1;
}

static inline char *put_digits(char *end, uint64_t number, unsigned int base)
{
	char digits[24], *first = digits + sizeof(digits);

	*--first = '\0';
	do {
		*--first = "0123456789abcdef"[number % base];
		number /= base;
	} while (number);
	return put_text(end, first);
}

static char *put_number(char *end, uint64_t number)
{
	return put_digits(end, number, 10);
}

static char *put_hex(char *end, uint64_t number)
{
	return put_digits(mempcpy(end, "0x", 2), number, 16);
}

static char *put_ns(char *end, uint64_t ps)
{
	unsigned int fraction = ps % PS_PER_NS;

	end = put_number(end, ps / PS_PER_NS);
	if (!fraction)
		return end;
	end[-1] = '.';
	for (; fraction; fraction = fraction % 100 * 10)
		*end++ = '0' + fraction / 100;
	return put_text(end, "");
}

static char *put_source(char *end, const struct replay_result *result)
{
	if (!op_is_request(result->op) && result->op != REPLAY_OP_MAP)
		return put_text(end, "");
	if (result->source == LINKMMU_ANY_SOURCE)
		return put_text(end, "any");
	return put_number(end, result->source);
}

static bool has_spa(const struct replay_result *result)
{
	if (!op_is_request(result->op))
		return result->op == REPLAY_OP_MAP || result->op == REPLAY_OP_FREE;
	return result->completion.status == LINKMMU_STATUS_OKAY ||
	       result->completion.status == LINKMMU_STATUS_TARGET_ABORT;
}

size_t result_to_csv(const struct replay_result *result, char line[RESULT_CSV_ROOM])
{
	const struct linkmmu_completion *completion = &result->completion;
	bool is_request = op_is_request(result->op);
	char *end = line;

	end = put_number(end, result->line);
	end = put_ns(end, completion->arrival_ps);
	end = is_request ? put_number(end, result->station) : put_text(end, "");
	end = put_source(end, result);
	end = put_text(end, replay_op_name(result->op));
	end = put_hex(end, result->npa);
	end = put_number(end, result->bytes);
	end = has_spa(result) ? put_hex(end, completion->spa) : put_text(end, "");
	end = put_number(end, completion->status);
	end = put_text(end, linkmmu_cause_name(completion->cause));
	end = put_text(end, is_request ? linkmmu_outcome_name(completion->outcome) : "");
	end = put_ns(end, completion->done_ps - completion->arrival_ps);
	end = put_number(end, completion->reads);
	end = put_number(end, !!(completion->flags & LINKMMU_COMPLETION_STALE));
	end = result->has_value ? put_hex(end, result->value) : put_text(end, "");
	end = put_number(end, FORMAT_VERSION);
	end[-1] = '\n';
	return end - line;
}
