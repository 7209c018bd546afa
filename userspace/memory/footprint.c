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
static bool absorb(void *kept, const void *item)
{
	const struct page_span *next = item;
	struct page_span *span = kept;

	if (next->gpu != span->gpu || next->network != span->network || next->first < span->first ||
	    next->first > span->end)
		return false;
	span->end = max_u64(span->end, next->end);
	return true;
}

int footprint_add(struct footprint *footprint, const struct graph *graph,
		  const struct target *targets, const struct settings *settings, uint64_t *pages,
		  struct error *error)
{
	struct footprint own = {};
	bool fits = true;

	for (size_t i = 0; fits && i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];
		enum network network = network_between(settings, op->from.gpu, op->to.gpu);
		uint64_t page_size = mmu_of_network(settings, network)->page_size;
		struct page_span span = { targets[i].address / page_size,
					  div_round_up(targets[i].address + op->bytes, page_size),
					  op->to.gpu, network };

		/* Most follow the one before, and so need no sorting. */
		if (targets[i].translated &&
		    !(own.spans.count && absorb(&own.spans.items[own.spans.count - 1], &span)))
			fits = array_append(&own.spans, span);
	}
	array_join(&own.spans, compare_spans, absorb);
	*pages = 0;
	array_for_each(span, &own.spans) {
		*pages += span->end - span->first;
		fits = fits && array_append(&footprint->spans, *span);
	}
	array_join(&footprint->spans, compare_spans, absorb);
	footprint_free(&own);
	return fits ? 0 : error_no_memory(error);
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
