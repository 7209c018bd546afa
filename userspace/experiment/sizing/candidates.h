/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The designs that a search has thought of, each with an estimate that the runs so far correct. */
#ifndef EXPERIMENT_SIZING_CANDIDATES_H
#define EXPERIMENT_SIZING_CANDIDATES_H

#include "experiment/sizing/budget.h"

struct candidate {
	struct design design;
	uint64_t cost;
	struct score estimate;
	struct score real; /* once it has run */
	bool is_chosen; /* for a run, which may be under way or have failed */
	bool has_run;
	bool was_given_up;
	bool ends_merging; /* by its estimate, or by the run of one like it */
	bool is_too_small; /* one like it has missed the target */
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
	const struct budget *budget;

	uint32_t estimates;
	ARRAY(struct candidate) list;
	size_t nr_estimated; /* the others have been added since candidates_estimate() */
	struct estimate unlimited[MAX_VARIANTS][BUSY_GPUS][STATES];
};

static inline bool has_variant(uint32_t cases, uint32_t variant)
{
	return cases & (CASE_BIT(variant, STATE_FIRST) | CASE_BIT(variant, STATE_STEADY));
}

static inline bool candidates_may_estimate(const struct candidates *candidates)
{
	return candidates->estimates < candidates->budget->estimates;
}

/* Whether its run would take many times as long as the user's own. */
static inline bool candidates_is_slow(const struct candidates *candidates,
				      const struct candidate *candidate)
{
	return candidate->ends_merging && candidates->budget->merged_run_work;
}

/* Returns its index, or -1. @guess stands if no estimates are left. The first must be unlimited. */
ssize_t candidates_add(struct candidates *candidates, const struct design *design,
		       struct score guess, struct error *error);

/* Of all that have been added since the last call. */
int candidates_estimate(struct candidates *candidates, struct error *error);

/* Learns from a run. */
void candidates_note(struct candidates *candidates, size_t index, struct score real);

/* And from one that was given up, since its turns had ceased to merge. */
void candidates_note_given_up(struct candidates *candidates, size_t index);

struct score candidates_predict(const struct candidates *candidates,
				const struct candidate *candidate);

#endif /* EXPERIMENT_SIZING_CANDIDATES_H */
