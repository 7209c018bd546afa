/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The designs that a search has thought of, each with an estimate that the runs so far correct. */
#ifndef EXPERIMENT_SIZING_CANDIDATES_H
#define EXPERIMENT_SIZING_CANDIDATES_H

#include "experiment/sizing/history.h"

struct candidate {
	struct design design;
	uint64_t cost;
	struct score estimate;
	struct score real; /* once it has run */
	bool has_run;
	bool is_too_small; /* one that is nowhere smaller has missed the target */
	uint8_t steps_taken; /* a bit for each kind that has been tried from here */

	/* Sums over the runs, the nearer the heavier: the logarithm of real over estimated. */
	struct score errors;
	double weights;
};

struct candidates {
	/* The caller fills these in. */
	struct evaluator *evaluator;
	const struct target_bounds *target;
	const struct space *space;
	uint32_t cases; /* a bit for each */
	uint32_t most_estimates;

	uint32_t estimates;
	ARRAY(struct candidate) list;
	size_t nr_estimated; /* the others have been added since candidates_estimate() */
	struct estimate unlimited[MAX_VARIANTS][BUSY_GPUS][STATES];
};

static inline bool has_variant(uint32_t cases, uint32_t variant)
{
	return cases & (CASE_BIT(variant, STATE_FIRST) | CASE_BIT(variant, STATE_STEADY));
}

/* Returns its index, or -1. @guess stands if no estimates are left. The first must be unlimited. */
ssize_t candidates_add(struct candidates *candidates, const struct design *design,
		       struct score guess, struct error *error);

/* Of all that have been added since the last call. */
int candidates_estimate(struct candidates *candidates, struct error *error);

/* Learns from a run. */
void candidates_note(struct candidates *candidates, size_t index, struct score real);

struct score candidates_predict(const struct candidates *candidates,
				const struct candidate *candidate);

#endif /* EXPERIMENT_SIZING_CANDIDATES_H */
