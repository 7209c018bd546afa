// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/placement/index.h"

#include <inttypes.h>

#include "util/macros.h"

static int compare_connections(const struct op *a, const struct op *b)
{
	return compare_u64(a->to.gpu, b->to.gpu)	       ?:
		       compare_u64(a->to.buffer, b->to.buffer) ?:
		       compare_u64(a->from.gpu, b->from.gpu);
}

static int compare_starts(const struct op *a, const struct op *b)
{
	return compare_connections(a, b) ?: compare_u64(a->to.offset, b->to.offset);
}

static int compare_transfers(const void *left, const void *right, void *ops)
{
	const struct op *a = (struct op *)ops + *(const uint32_t *)left;
	const struct op *b = (struct op *)ops + *(const uint32_t *)right;

	return compare_starts(a, b) ?: compare_u64(a->bytes, b->bytes);
}

int transfer_index_init(struct transfer_index *index, const struct schedule *schedule,
			struct error *error)
{
	*index = (struct transfer_index){ .schedule = schedule };
	for (uint32_t i = 0; i < schedule->ops.count; i++)
		if (op_is_remote(&schedule->ops.items[i]) && !array_append(&index->transfers, i))
			return error_no_memory(error);
	if (index->transfers.count)
		qsort_r(index->transfers.items, index->transfers.count,
			sizeof(*index->transfers.items), compare_transfers, schedule->ops.items);
	return 0;
}

void transfer_index_free(struct transfer_index *index)
{
	array_free(&index->transfers);
}

static bool holds(const struct op *range, const struct op *op)
{
	return !compare_connections(range, op) &&
	       op->to.offset + op->bytes <= range->to.offset + range->bytes;
}

int transfer_index_find(const struct transfer_index *index, const struct op *op, uint32_t *transfer,
			struct error *error)
{
	const struct op *ops = index->schedule->ops.items;
	size_t low = 0, high = index->transfers.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_starts(&ops[index->transfers.items[middle]], op) > 0)
			high = middle;
		else
			low = middle + 1;
	}
	if (!low || !holds(&ops[index->transfers.items[low - 1]], op))
		return error_failed(error,
				    "GPU %u has not imported %" PRIu64 " bytes from byte %" PRIu64
				    " of GPU %u's %s",
				    (unsigned int)op->from.gpu, op->bytes, (uint64_t)op->to.offset,
				    (unsigned int)op->to.gpu, buffer_name(op->to.buffer));
	*transfer = index->transfers.items[low - 1];
	return 0;
}
