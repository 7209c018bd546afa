// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/pretranslate.h"

#include "pod/fabric/flows.h"

static uint32_t ranks_up(const struct page_use *use)
{
	return (uint32_t)(use->destination - use->source) % POD_MAX_GPUS;
}

/* As the stores will go: every stream's first page before any second, from the next rank up. */
static int by_turn(const void *left, const void *right)
{
	const struct page_use *a = left, *b = right;

	return compare_u64(a->place, b->place) ?: compare_u64(ranks_up(a), ranks_up(b));
}

int pretranslate_start(struct worker *worker)
{
	struct fabric *fabric = worker->fabric;
	uint32_t most = fabric->job.settings->warm.pretranslate_pages;

	array_sort(&fabric->uses->all, by_turn);
	array_for_each(use, &fabric->uses->all)
		if ((most == UNLIMITED || use->place < most) &&
		    flows_add_probe(worker, use, fabric->job.compute_start_ps + fabric->chip_ps))
			return -1;
	return 0;
}
