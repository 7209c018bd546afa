/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The designs that have been run, and how each compares with a Link MMU that limits nothing. */
#ifndef EXPERIMENT_SIZING_HISTORY_H
#define EXPERIMENT_SIZING_HISTORY_H

#include "experiment/sizing/evaluator.h"

/* Each variant has a case for each state. */
#define MAX_CASES (MAX_VARIANTS * STATES)
#define CASE_BIT(variant, state) BIT((variant)*STATES + (state))

struct target_bounds {
	double within; /* 0.01 is 1% more time; negative if there is no such bound */
	uint64_t p99_ps; /* or 0 */
};

/* The worst over some cases and jobs. */
struct score {
	double excess; /* in time; 0.01 is 1% */
	double p99_ps;
};

struct verdict {
	struct score score;
	bool meets_target;
	/* Where it is nearest to missing the target, or furthest beyond. */
	double ratio;
	uint32_t worst_case;
	uint32_t worst_job;
};

struct tried {
	struct design design;
	uint64_t cost;
	bool is_allowed; /* it changes no knob that is held */
	uint32_t cases; /* a bit for each that it has run */
	struct trial trials[MAX_VARIANTS];
};

/* The first two of a history. */
enum {
	TRIED_UNLIMITED,
	TRIED_OWN,
};

struct history {
	struct target_bounds target;
	uint32_t jobs;
	ARRAY(struct tried) tried;
	struct tried
		unmerged; /* the unlimited design, if it has run with single turns; else a copy */
};

/* Whether it is one of those two, and not from a search. */
static inline bool history_is_baseline(const struct history *history, const struct tried *tried)
{
	return tried <= &history->tried.items[TRIED_OWN];
}

/* A difference in excess that is small for @target. */
double target_grain(const struct target_bounds *target);

/* At most 1 for a score that meets @target. */
double target_ratio(const struct target_bounds *target, struct score score);

/* From a @run of it. */
void tried_take(struct tried *tried, const struct evaluation *run);

/* Of all its runs. */
struct work tried_work(const struct tried *tried);

/* NULL if that has not run. */
struct tried *history_find(const struct history *history, const struct design *design);

struct score history_score(const struct history *history, const struct tried *tried,
			   uint32_t number, uint32_t job);

/* Over the @cases, a bit for each, which @tried must have run. The same goes for the rest. */
struct verdict history_judge(const struct history *history, const struct tried *tried,
			     uint32_t cases);

/* The cheapest that meets the target, or else the one that comes nearest. */
const struct tried *history_best(const struct history *history, uint32_t cases);

/* What keeps @best from being cheaper: the verdict on the cheaper design that came nearest. */
struct verdict history_binding(const struct history *history, const struct tried *best,
			       uint32_t cases);

struct frontier_point {
	const struct tried *tried;
	struct verdict verdict;
};

ARRAY_STRUCT(frontier, struct frontier_point);

/* Those that no other beats in cost, time and p99, the cheapest first. False without memory. */
bool history_frontier(const struct history *history, uint32_t cases, struct frontier *frontier);

#endif /* EXPERIMENT_SIZING_HISTORY_H */
