/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The cheapest Link MMU that meets a target for a workload, and the frontier around it. */
#ifndef EXPERIMENT_SIZING_SIZING_H
#define EXPERIMENT_SIZING_SIZING_H

#include "experiment/sizing/search.h"

/* That it has open at once, for each of the workload's and beside those. */
#define SIZING_PODS RUNS_AT_ONCE
#define SIZING_LINK_MMUS (RUNS_AT_ONCE * MAX_VARIANTS * BUSY_GPUS)

struct sizing;

struct sizing_request {
	struct target_bounds target;
	enum network network; /* whose Link MMUs are sized */
	uint32_t held; /* a bit for each knob */
	uint32_t states; /* a bit for each that must meet the target */
	bool all_cases; /* both layouts and both routes, and an answer for each case alone too */
	uint32_t runs; /* of each search; 0 chooses by the work */

	const atomic_bool *stop;
	void (*advances)(void *context, const struct sizing *sizing);
	void *context;
};

struct sizing_case {
	enum layout layout;
	enum route route;
	enum state state;
	struct usage usage; /* with the user's own design */
};

struct sizing {
	struct sizing_request request;
	struct sizing_case cases[MAX_CASES];
	uint32_t nr_cases;
	uint32_t goal; /* a bit for each case that must meet the target */
	struct history history; /* empty until there is an answer */
	struct budget budget; /* of each search */
	uint32_t searches_left; /* after the one under way */
	uint32_t runs_done;
	uint32_t runs_planned;
	uint32_t estimates;

	/* In the end. */
	struct error early_end; /* of the search; with STATUS_OK if it had none */
	bool is_interrupted;
	struct omissions omissions;
	struct frontier frontier;
	struct frontier_point best;
	struct verdict binding;
};

#define for_each_case(sized, sizing)                            \
	for (const struct sizing_case *sized = (sizing)->cases; \
	     sized < (sizing)->cases + (sizing)->nr_cases; sized++)

/*
 * Takes sizing->request, and zeros. Once the unlimited design has run, it gives the best so far
 * whatever ends the search. Always call sizing_free().
 */
int sizing_find(struct sizing *sizing, const struct experiment *experiment, struct error *error);
void sizing_free(struct sizing *sizing);

/* With its verdict on the goal. */
struct frontier_point sizing_point(const struct sizing *sizing, const struct tried *tried);

/* The worst that one job meets with the best design. */
struct score sizing_job_score(const struct sizing *sizing, uint32_t job);

/* In the user's words. */
extern const char *const state_names[STATES];
const char *case_layout(const struct sizing_case *sized);
const char *case_route(const struct sizing_case *sized);
const char *sized_job_name(const struct experiment *experiment, uint32_t job);

/* How many points of its miss curve there are until it is flat in every case. */
unsigned int sizing_curve_points(const struct sizing *sizing, enum stream stream);

#endif /* EXPERIMENT_SIZING_SIZING_H */
