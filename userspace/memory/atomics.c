// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The check of atomics, which may meet in any order. Each finds in a word what another has left
 * there, or what it held at first. So the values found and the last one are, in some order, the
 * values left and the first one. Sums of their hashes tell whether they are.
 */
#include <inttypes.h>

#include "memory/verify.h"
#include "util/mix.h"

/* One atomic on one word. */
struct visit {
	struct location word;
	struct location result;
	uint32_t bytes;
};

static int compare_words(const void *left, const void *right)
{
	return compare_locations(((const struct visit *)left)->word,
				 ((const struct visit *)right)->word);
}

static uint64_t at_first(struct location at, uint32_t bytes)
{
	uint64_t value = 0;

	verify_write_pattern((uint8_t *)&value, at, bytes);
	return value;
}

static uint64_t now(const struct placement *placement, struct location at, uint32_t bytes)
{
	uint64_t value = 0;

	placement_read(placement, at, &value, bytes);
	return value;
}

static bool add_up(const struct placement *placement, const struct visit *visits, size_t count)
{
	uint32_t bytes = visits->bytes;
	uint64_t mask = UINT64_MAX >> (64 - 8 * bytes);
	uint64_t balance = splitmix64(at_first(visits->word, bytes), 0) -
			   splitmix64(now(placement, visits->word, bytes), 0);

	for (const struct visit *visit = visits; visit < visits + count; visit++) {
		uint64_t found = now(placement, visit->result, bytes);

		balance += splitmix64((found + at_first(visit->result, bytes)) & mask, 0) -
			   splitmix64(found, 0);
	}
	return !balance;
}

int verify_atomics(const struct placement *placement, const struct graph *graph,
		   uint64_t *bytes_checked, struct error *error)
{
	ARRAY(struct visit) visits = {};
	int result = 0;

	array_for_each(op, &graph->ops) {
		for (uint64_t at = 0; !result && op->kind == OP_ATOMIC && at < op->bytes;
		     at += op_word_bytes(op)) {
			struct visit visit = { location_after(op->to, at),
					       location_after(op->from, at), op_word_bytes(op) };

			*bytes_checked += visit.bytes;
			if (!array_append(&visits, visit))
				result = error_no_memory(error);
		}
	}
	array_sort(&visits, compare_words);
	for (size_t first = 0, end = 0; !result && first < visits.count; first = end) {
		struct location word = visits.items[first].word;

		while (end < visits.count && !compare_locations(visits.items[end].word, word))
			end++;
		if (!add_up(placement, &visits.items[first], end - first))
			result = error_failed(
				error,
				"verification failed: the %zu atomics on byte %" PRIu64
				" of GPU %u's %s did not each find what another had left",
				end - first, (uint64_t)word.offset, (unsigned int)word.gpu,
				buffer_name(word.buffer));
	}
	array_free(&visits);
	return result;
}
