// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/verify.h"

#include <inttypes.h>
#include <string.h>

#include "util/macros.h"
#include "util/mix.h"

/* Small enough for the stack and the L1 cache. */
#define CHUNK_BYTES 8192
#define WORD_BYTES sizeof(uint64_t)

struct mismatch {
	uint64_t bytes;
	/* Of the first. */
	const struct expectation *expectation;
	size_t terms;
	uint64_t offset; /* from the expectation's start */
	uint8_t found;
	uint8_t wanted;
};

/* Not linear, or the sum of two wrong terms could be right. */
static uint64_t pattern_word(uint64_t key)
{
	uint64_t word = mix_golden(key, 0);

	return word ^ word >> 32;
}

/* What verify_fill() gives the @bytes at @at. */
static void write_pattern(uint8_t *to, struct location at, uint64_t bytes)
{
	uint64_t buffer = (uint64_t)(at.buffer == BUFFER_COMMON ? 0 : at.gpu) * BUFFER_COUNT +
			  at.buffer + 1;
	uint64_t key = (buffer * GRAPH_MAX_BUFFER_BYTES + at.offset) / WORD_BYTES;
	uint64_t skip = at.offset % WORD_BYTES;
	uint64_t done = min_u64(bytes, WORD_BYTES - skip);
	uint64_t word = pattern_word(key++);

	memcpy(to, (uint8_t *)&word + skip, done);
	for (; bytes - done >= WORD_BYTES; done += WORD_BYTES) {
		word = pattern_word(key++);
		memcpy(to + done, &word, WORD_BYTES);
	}
	word = pattern_word(key);
	memcpy(to + done, &word, bytes - done);
}

void verify_add_bytes(uint8_t *restrict sum, const uint8_t *restrict term, size_t bytes)
{
	const size_t vector = 16;
	size_t i = 0;

	/* A loop of fixed length is vectorised even at -O2. */
	for (; i + vector <= bytes; i += vector)
		for (size_t lane = 0; lane < vector; lane++)
			sum[i + lane] += term[i + lane];
	for (; i < bytes; i++)
		sum[i] += term[i];
}

static void fill_range(const struct placement *placement, struct location start, uint64_t bytes)
{
	for (uint64_t done = 0, step; done < bytes; done += step) {
		struct location at = location_after(start, done);
		uint8_t *memory;

		step = bytes - done;
		memory = placement_memory(placement, at, &step);
		if (memory)
			write_pattern(memory, at, step);
	}
}

static void fill_buffers(const struct placement *placement)
{
	for (uint32_t gpu = 0; gpu < placement_gpus(placement); gpu++)
		for (enum buffer buffer = 0; buffer < BUFFER_COUNT; buffer++)
			fill_range(placement, location_at(gpu, buffer, 0),
				   placement_buffer_bytes(placement, gpu, buffer));
}

/* One of many graphs uses little of the buffers. */
static void fill_used(const struct placement *placement, const struct graph *graph)
{
	struct op_cursor cursor = {};

	for (struct op op; graph_next_op(graph, &cursor, &op);) {
		if (op.kind == OP_WAIT)
			continue;
		fill_range(placement, op.from, op.bytes);
		fill_range(placement, op.to, op.bytes);
	}
	array_for_each(expectation, &graph->expectations)
		fill_range(placement, expectation->at, expectation->bytes);
}

void verify_fill(const struct placement *placement, const struct graph *graph)
{
	if (graph == placement_graph(placement))
		fill_buffers(placement);
	else
		fill_used(placement, graph);
}

void verify_local_op(const struct placement *placement, const struct op *op)
{
	/* As memmove() does: where the two overlap, a byte is read before it is written. */
	bool backwards = op->to.buffer == op->from.buffer && op->to.offset > op->from.offset;
	uint8_t chunk[CHUNK_BYTES], old[CHUNK_BYTES];

	for (uint64_t done = 0; done < op->bytes; done += CHUNK_BYTES) {
		uint64_t step = min_u64(op->bytes - done, CHUNK_BYTES);
		uint64_t offset = backwards ? op->bytes - done - step : done;

		placement_read(placement, location_after(op->from, offset), chunk, step);
		if (op->kind == OP_REDUCE) {
			placement_read(placement, location_after(op->to, offset), old, step);
			verify_add_bytes(chunk, old, step);
		}
		placement_write(placement, location_after(op->to, offset), chunk, step);
	}
}

static void write_sum(uint8_t *sum, const struct expectation *terms, size_t count, uint64_t offset,
		      size_t bytes)
{
	uint8_t term[CHUNK_BYTES];

	write_pattern(sum, location_after(terms[0].from, offset), bytes);
	for (size_t i = 1; i < count; i++) {
		write_pattern(term, location_after(terms[i].from, offset), bytes);
		verify_add_bytes(sum, term, bytes);
	}
}

static void check_sum(const struct placement *placement, const struct expectation *terms,
		      size_t count, struct mismatch *mismatch)
{
	uint8_t wanted[CHUNK_BYTES];

	for (uint64_t done = 0, step; done < terms->bytes; done += step) {
		const uint8_t *found;

		step = min_u64(terms->bytes - done, CHUNK_BYTES);
		found = placement_memory(placement, location_after(terms->at, done), &step);
		write_sum(wanted, terms, count, done, step);
		if (!memcmp(found, wanted, step))
			continue;
		for (size_t i = 0; i < step; i++)
			if (found[i] != wanted[i] && !mismatch->bytes++)
				*mismatch = (struct mismatch){
					.bytes = 1,
					.expectation = terms,
					.terms = count,
					.offset = done + i,
					.found = found[i],
					.wanted = wanted[i],
				};
	}
}

static bool same_result(const struct expectation *a, const struct expectation *b)
{
	return !compare_locations(a->at, b->at) && a->bytes == b->bytes;
}

static int report(const struct mismatch *mismatch, uint64_t bytes_checked, struct error *error)
{
	struct location at = location_after(mismatch->expectation->at, mismatch->offset);
	struct location from = location_after(mismatch->expectation->from, mismatch->offset);

	return error_failed(error,
			    "verification failed: byte %" PRIu64
			    " of GPU %u's %s is 0x%02x, not 0x%02x (%s byte %" PRIu64
			    " of GPU %u's %s); %" PRIu64 " of %" PRIu64 " bytes are wrong",
			    (uint64_t)at.offset, (unsigned int)at.gpu, buffer_name(at.buffer),
			    mismatch->found, mismatch->wanted,
			    mismatch->terms > 1 ? "a sum that starts with" : "from",
			    (uint64_t)from.offset, (unsigned int)from.gpu, buffer_name(from.buffer),
			    mismatch->bytes, bytes_checked);
}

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

static uint64_t first_value(struct location at, uint32_t bytes)
{
	uint64_t value = 0;

	write_pattern((uint8_t *)&value, at, bytes);
	return value;
}

static uint64_t value_at(const struct placement *placement, struct location at, uint32_t bytes)
{
	uint64_t value = 0;

	placement_read(placement, at, &value, bytes);
	return value;
}

/*
 * Atomics may meet in any order. Each finds in a word what another has left there, or what it held
 * at first. So the values found and the last one are, in some order, the values left and the first
 * one. Sums of their hashes tell whether they are.
 */
static bool add_up(const struct placement *placement, const struct visit *visits, size_t count)
{
	uint32_t bytes = visits->bytes;
	uint64_t mask = UINT64_MAX >> (64 - 8 * bytes);
	uint64_t balance = splitmix64(first_value(visits->word, bytes), 0) -
			   splitmix64(value_at(placement, visits->word, bytes), 0);

	for (const struct visit *visit = visits; visit < visits + count; visit++) {
		uint64_t found = value_at(placement, visit->result, bytes);

		balance += splitmix64((found + first_value(visit->result, bytes)) & mask, 0) -
			   splitmix64(found, 0);
	}
	return !balance;
}

static int check_atomics(const struct placement *placement, const struct graph *graph,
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

int verify_check(const struct placement *placement, const struct graph *graph,
		 uint64_t *bytes_checked, struct error *error)
{
	const struct expectation *all = graph->expectations.items;
	size_t count = graph->expectations.count;
	struct mismatch mismatch = {};

	*bytes_checked = 0;
	if (check_atomics(placement, graph, bytes_checked, error))
		return -1;
	if (!count && !*bytes_checked)
		return error_bad_input(
			error,
			"the workload does not say what its outputs must hold, so it cannot be verified");
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && same_result(&all[first], &all[end]))
			end++;
		check_sum(placement, &all[first], end - first, &mismatch);
		*bytes_checked += all[first].bytes;
	}
	return mismatch.bytes ? report(&mismatch, *bytes_checked, error) : 0;
}
