// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Asks for the page after each one that misses an L1. Hits in the L2 count too,
 * or a stream would be helped on every other page only.
 */
#include "core/plugin.h"

static unsigned int next_page_predict(void *state, const struct lmmu_miss *miss,
				      u64 npas[LMMU_MAX_PREDICTIONS])
{
	npas[0] = (miss->npa | (miss->page_size - 1)) + 1;
	return 1;
}

const struct lmmu_prefetcher lmmu_prefetcher_next_page = {
	.name = "next-page",
	.predict = next_page_predict,
};
