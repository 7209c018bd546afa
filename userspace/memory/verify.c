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

void verify_write_pattern(uint8_t *to, struct location at, uint64_t bytes)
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
			verify_write_pattern(memory, at, step);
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

	verify_write_pattern(sum, location_after(terms[0].from, offset), bytes);
	for (size_t i = 1; i < count; i++) {
		verify_write_pattern(term, location_after(terms[i].from, offset), bytes);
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

int verify_check(const struct placement *placement, const struct graph *graph,
		 uint64_t *bytes_checked, struct error *error)
{
	const struct expectation *all = graph->expectations.items;
	size_t count = graph->expectations.count;
	struct mismatch mismatch = {};

	*bytes_checked = 0;
	if (verify_atomics(placement, graph, bytes_checked, error))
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
