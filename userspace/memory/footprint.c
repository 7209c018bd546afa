// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/footprint.h"

#include "util/macros.h"

static int compare_spans(const void *left, const void *right)
{
	const struct page_span *a = left, *b = right;

	return compare_u64(a->gpu, b->gpu)		   ?:
		       compare_u64(a->network, b->network) ?:
							     compare_u64(a->first, b->first);
}

/* Extends @span by @next, if that starts inside it or at its end. */
static bool absorb(struct page_span *span, const struct page_span *next)
{
	if (next->gpu != span->gpu || next->network != span->network || next->first < span->first ||
	    next->first > span->end)
		return false;
	span->end = max_u64(span->end, next->end);
	return true;
}

/* Sorts and joins the spans from @start on, and returns their pages. */
static uint64_t merge_from(struct footprint *footprint, size_t start)
{
	struct page_span *spans = footprint->spans.items;
	size_t end = footprint->spans.count, last = start;
	uint64_t pages = 0;

	if (start == end)
		return 0;
	sort_items(spans + start, end - start, sizeof(*spans), compare_spans);
	for (size_t i = start + 1; i < end; i++)
		if (!absorb(&spans[last], &spans[i]))
			spans[++last] = spans[i];
	footprint->spans.count = last + 1;
	for (size_t i = start; i <= last; i++)
		pages += spans[i].end - spans[i].first;
	return pages;
}

int footprint_add(struct footprint *footprint, const struct graph *graph,
		  const struct target *targets, const struct settings *settings, uint64_t *pages,
		  struct error *error)
{
	size_t start = footprint->spans.count;

	for (size_t i = 0; i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];
		size_t count = footprint->spans.count;
		enum network network = network_between(settings, op->from.gpu, op->to.gpu);
		uint64_t page_size = mmu_of_network(settings, network)->page_size;
		struct target target;
		struct page_span span;

		if (!op_is_remote(op))
			continue;
		target = targets[i];
		span = (struct page_span){ target.address / page_size,
					   (target.address + op->bytes - 1) / page_size + 1,
					   op->to.gpu, network };
		if (!target.translated ||
		    (count > start && absorb(&footprint->spans.items[count - 1], &span)))
			continue;
		if (!array_append(&footprint->spans, span))
			return error_no_memory(error);
	}
	*pages = merge_from(footprint, start);
	merge_from(footprint, 0);
	return 0;
}

void footprint_free(struct footprint *footprint)
{
	array_free(&footprint->spans);
	*footprint = (struct footprint){};
}

uint64_t footprint_count(const struct footprint *footprint, uint64_t *by_gpu)
{
	uint64_t pages = 0;

	array_for_each(span, &footprint->spans) {
		by_gpu[span->gpu] += span->end - span->first;
		pages += span->end - span->first;
	}
	return pages;
}
