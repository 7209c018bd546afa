// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/target.h"

#include <inttypes.h>

#include "memory/plan.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct imported_range *a = left, *b = right;

	return compare_u64(a->buffer, b->buffer)	 ?:
		       compare_u64(a->source, b->source) ?:
		       compare_u64(a->offset, b->offset) ?:
							   compare_u64(a->end, b->end);
}

int ranges_init(struct ranges *ranges, const struct graph *graph, const struct target *targets,
		struct error *error)
{
	ranges->first = calloc(count_buffers(graph) + 1, sizeof(*ranges->first));
	if (!ranges->first || !array_reserve(&ranges->all, graph->ops.count))
		return error_no_memory(error);
	for (size_t i = 0; i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];
		uint32_t buffer = buffer_index(op->to.gpu, op->to.buffer);

		if (!op_is_remote(op))
			continue;
		ranges->all.items[ranges->all.count++] = (struct imported_range){
			op->to.offset, op->to.offset + op->bytes, targets[i], buffer, op->from.gpu
		};
		ranges->first[buffer + 1]++;
	}
	array_sort(&ranges->all, compare_ranges);
	for (size_t i = 0; i < count_buffers(graph); i++)
		ranges->first[i + 1] += ranges->first[i];
	return 0;
}

void ranges_free(struct ranges *ranges)
{
	array_free(&ranges->all);
	free(ranges->first);
}

static bool starts_by(const struct imported_range *range, const struct op *op)
{
	return range->source < op->from.gpu ||
	       (range->source == op->from.gpu && range->offset <= op->to.offset);
}

int ranges_find(const struct ranges *ranges, const struct op *op, struct target *target,
		struct error *error)
{
	const uint32_t *bounds = &ranges->first[buffer_index(op->to.gpu, op->to.buffer)];
	const struct imported_range *range = &ranges->all.items[bounds[0]];
	uint32_t count = bounds[1] - bounds[0];

	for (; count > 1; count -= count / 2)
		range += starts_by(&range[count / 2], op) ? count / 2 : 0;
	if (!count || range->source != op->from.gpu || op->to.offset < range->offset ||
	    op->to.offset + op->bytes > range->end)
		return error_failed(error,
				    "GPU %u has not imported %" PRIu64 " bytes from byte %" PRIu64
				    " of GPU %u's %s",
				    (unsigned int)op->from.gpu, op->bytes, (uint64_t)op->to.offset,
				    (unsigned int)op->to.gpu, buffer_name(op->to.buffer));
	*target = range->target;
	target->address += op->to.offset - range->offset;
	return 0;
}
