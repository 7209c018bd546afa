/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Chooses the designs that are run: first for the cheapest that meets the target, then the frontier. */
#ifndef EXPERIMENT_SIZING_SEARCH_H
#define EXPERIMENT_SIZING_SEARCH_H

#include "experiment/sizing/candidates.h"

struct search {
	struct candidates candidates; /* with what its caller fills in */
	struct history *history;
	uint32_t most_runs;
	bool is_thorough; /* it also runs designs that promise nothing, while runs are left */
	bool wants_frontier;
	void (*has_run)(void *context, uint32_t runs); /* so many more */
	void *context;

	uint32_t runs;
};

/* Adds to the history. */
int search_run(struct search *search, struct error *error);

#endif /* EXPERIMENT_SIZING_SEARCH_H */
