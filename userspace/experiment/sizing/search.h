/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Runs designs within a budget: first for the cheapest that meets the target, then the frontier. */
#ifndef EXPERIMENT_SIZING_SEARCH_H
#define EXPERIMENT_SIZING_SEARCH_H

#include "experiment/sizing/candidates.h"

/* What searches have left out. */
struct omissions {
	bool small_l2s; /* that do not hold all pages; see trial.has_gangs */
	uint32_t failed_runs;
	struct error first_failure;
	uint64_t
		slow_cost; /* of the cheapest design that may meet the target, but is slow to run */
};

struct search {
	struct candidates candidates; /* with what its caller fills in */
	struct history *history;
	struct omissions *omissions;
	bool wants_frontier;
	void (*has_run)(void *context, uint32_t runs, uint32_t runs_left);
	void *context;

	uint32_t runs;
	uint64_t work;
};

/* Adds to the history and the omissions. */
int search_run(struct search *search, struct error *error);

#endif /* EXPERIMENT_SIZING_SEARCH_H */
