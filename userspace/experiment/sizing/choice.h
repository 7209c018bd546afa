/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which candidates are the most worth a run, for a cheaper answer or for a better frontier. */
#ifndef EXPERIMENT_SIZING_CHOICE_H
#define EXPERIMENT_SIZING_CHOICE_H

#include "experiment/sizing/candidates.h"

struct aim {
	const struct history *history;
	bool is_frontier;
	bool allows_slow;

	/* From the history, at the latest choice. The caller frees the frontier. */
	struct frontier frontier;
	double cost_to_beat;
};

/* Puts the indices of up to @most into @chosen. Returns how many, or -1. */
int choose_runs(struct candidates *candidates, struct aim *aim, size_t *chosen, uint32_t most,
		struct error *error);

/* Adds those of one candidate in one direction, once, as far as they may serve @aim. */
int add_neighbours(struct candidates *candidates, const struct aim *aim, size_t index,
		   enum step step, struct error *error);

/* Of those that have not run and may meet the target. UINT64_MAX if there is none. */
uint64_t cheapest_slow_cost(const struct candidates *candidates);

#endif /* EXPERIMENT_SIZING_CHOICE_H */
