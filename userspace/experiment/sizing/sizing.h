/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How large a Link MMU a workload needs, in each of the cases that change the answer. */
#ifndef EXPERIMENT_SIZING_SIZING_H
#define EXPERIMENT_SIZING_SIZING_H

#include "experiment/sizing/search.h"

/* Each layout and route has one for the first iteration, and one for the steady ones. */
#define SIZING_CASES (LAYOUTS * ROUTES * 2)

struct sizing_case {
	enum layout layout;
	enum route route;
	bool steady;
	struct census census; /* with the user's own capacities */
	struct capacities smallest;

	/* Of one iteration. Each is from a run of its own. */
	uint64_t own_ps;
	uint64_t unlimited_ps;
	uint64_t smallest_ps;
	uint64_t overall_ps;
};

struct sizing {
	double within_percent; /* more time than with unlimited capacities */
	/* May be NULL. After the last case, @sized is NULL while the overall answer is run. */
	void (*starts)(void *context, const struct sizing_case *sized);
	void *context;

	struct sizing_case cases[SIZING_CASES];
	struct capacities overall; /* enough for every case */
};

#define for_each_case(sized, sizing)                            \
	for (const struct sizing_case *sized = (sizing)->cases; \
	     sized < (sizing)->cases + SIZING_CASES; sized++)

/* Fills in all but the first three members. */
int sizing_find(struct sizing *sizing, const struct experiment_plan *plan, struct error *error);

/* Those in each run of a steady case, the first among them. */
uint32_t sizing_iterations(const struct experiment_plan *plan);

/* How much longer @time_ps is than the case's time with unlimited capacities; 0.01 is 1%. */
static inline double sizing_excess(const struct sizing_case *sized, uint64_t time_ps)
{
	return sized->unlimited_ps ? (double)time_ps / (double)sized->unlimited_ps - 1 : 0;
}

/* In the user's words. */
const char *case_layout(const struct sizing_case *sized);
const char *case_route(const struct sizing_case *sized);
const char *case_state(const struct sizing_case *sized);

/* How many points of its miss curve there are until it is flat in every case. */
unsigned int sizing_curve_points(const struct sizing *sizing, enum stream stream);

#endif /* EXPERIMENT_SIZING_SIZING_H */
