// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "graph/cover.h"

#define FEW_RANGES 256

static int compare_buffers(const struct covered *a, const struct covered *b)
{
	return compare_u64(a->at.gpu, b->at.gpu) ?: compare_u64(a->at.buffer, b->at.buffer);
}

static int compare_users(const struct covered *a, const struct covered *b)
{
	return compare_buffers(a, b) ?: compare_u64(a->user, b->user);
}

static int by_user(const void *left, const void *right)
{
	const struct covered *a = left, *b = right;

	return compare_users(a, b)			       ?:
		       compare_u64(a->at.offset, b->at.offset) ?:
								 compare_u64(a->channel, b->channel);
}

static int by_place(const void *left, const void *right)
{
	return compare_locations(((const struct covered *)left)->at,
				 ((const struct covered *)right)->at);
}

/* The rings of two channels may touch, and are still two. */
static bool absorb(void *kept, const void *item)
{
	const struct covered *next = item;
	struct covered *range = kept;

	if (compare_users(range, next) || next->at.offset > range->end ||
	    (next->at.offset == range->end && next->channel != range->channel))
		return false;
	range->end = max_u64(range->end, next->end);
	return true;
}

void cover_join(struct cover *cover)
{
	cover->nr_tidy = array_join(&cover->ranges, by_user, absorb);
}

static bool add_range(struct cover *cover, struct location at, uint64_t bytes, uint32_t user,
		      uint32_t channel)
{
	struct covered range = { at, at.offset + bytes, user, channel };

	if (cover->ranges.count > 2 * cover->nr_tidy + FEW_RANGES)
		cover_join(cover);
	return array_append(&cover->ranges, range);
}

bool cover_add_local(struct cover *cover, struct location at, uint64_t bytes)
{
	return add_range(cover, at, bytes, at.gpu, 0);
}

static bool add_data(struct cover *cover, const struct graph *graph)
{
	struct op_cursor cursor = {};
	bool fits = true;

	for (struct op op; fits && graph_next_op(graph, &cursor, &op);)
		if (op.kind != OP_WAIT)
			fits = cover_add_local(cover, op.from, op.bytes) &&
			       cover_add_local(cover, op.to, op.bytes);
	array_for_each(expectation, &graph->expectations)
		fits = fits && cover_add_local(cover, expectation->at, expectation->bytes) &&
		       cover_add_local(cover, expectation->from, expectation->bytes);
	return fits;
}

int cover_add(struct cover *cover, const struct graph *graph, struct error *error)
{
	array_for_each(op, &graph->ops)
		if (op_is_remote(op) &&
		    !add_range(cover, op->to, op->bytes, op->from.gpu, op->channel))
			return error_no_memory(error);
	return !graph->keeps_expectations || add_data(cover, graph) ? 0 : error_no_memory(error);
}

int cover_add_written(struct cover *cover, const struct graph *graph, struct error *error)
{
	struct op_cursor cursor = {};

	for (struct op op; graph_next_op(graph, &cursor, &op);) {
		bool keeps_source = op.kind == OP_TRANSFER || op.kind == OP_COPY;

		if (op.kind != OP_WAIT &&
		    (!cover_add_local(cover, op.to, op.bytes) ||
		     (!keeps_source && !cover_add_local(cover, op.from, op.bytes))))
			return error_no_memory(error);
	}
	return 0;
}

void cover_free(struct cover *cover)
{
	array_free(&cover->ranges);
}

/* An expectation gives a buffer its memory, and moves no address. */
int cover_to_graph(struct cover *cover, uint32_t gpus, struct graph *graph, struct error *error)
{
	cover_join(cover);
	graph_init(graph, gpus, true);
	array_for_each(range, &cover->ranges) {
		uint64_t bytes = range->end - range->at.offset;
		struct location user = location_at(range->user, BUFFER_INPUT, 0);

		if (range->user == range->at.gpu)
			graph_expect(graph, range->at, range->at, bytes);
		else
			graph_add(graph, (struct op){ user,
						      range->at,
						      { bytes },
						      range->channel,
						      .kind = OP_IMPORT });
	}
	return graph_finish(graph, error);
}

static bool ends_before(const struct covered *range, const struct covered *other)
{
	int order = compare_buffers(range, other);

	return order < 0 || (!order && range->end <= other->at.offset);
}

bool covers_overlap(struct cover *a, struct cover *b)
{
	array_sort(&a->ranges, by_place);
	array_sort(&b->ranges, by_place);
	for (size_t i = 0, j = 0; i < a->ranges.count && j < b->ranges.count;) {
		if (ends_before(&a->ranges.items[i], &b->ranges.items[j]))
			i++;
		else if (ends_before(&b->ranges.items[j], &a->ranges.items[i]))
			j++;
		else
			return true;
	}
	return false;
}
