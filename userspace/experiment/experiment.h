/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A workload on a pod, from cold, as many times over as was asked: one row of results. */
#ifndef EXPERIMENT_EXPERIMENT_H
#define EXPERIMENT_EXPERIMENT_H

#include "memory/footprint.h"
#include "experiment/run.h"
#include "workloads/workload.h"

#define EXPERIMENT_MAX_ITERS 1000000
#define EXPERIMENT_MAX_COMPUTE_PS PS_PER_SECOND

/* What is asked for. It owns nothing, so it may be copied, and the copy changed. */
struct experiment_plan {
	const char *workload_name;
	workload_builder *build;
	struct workload_request request; /* but for its settings, which are those below */
	struct settings settings;
	struct run_options options;
	uint64_t compute_ps; /* before each collective */
	bool replaces_compute; /* of phases; if not, experiment_init() puts their mean there */
	uint32_t warmup; /* iterations that come first, and are not timed */
	uint32_t iters; /* at least 1 */
};

struct phase_cost {
	struct run_result result;
	uint64_t pages; /* distinct ones in the pod, summed over the iterations */
};

struct experiment {
	struct experiment_plan plan;
	struct workload workload;
	/* In each, the times are means over its iterations, and the counts are sums. */
	struct run_result result; /* the timed ones */
	struct run_result first; /* the cold one, whether timed or not */
	struct run_result steady; /* all the others */
	struct tier_use tiers[MAX_TIERS]; /* how busy the links were, in all iterations */

	/* For a workload in phases: the same for each phase, and the pages of the whole run. */
	struct phase_cost *first_phases;
	struct phase_cost *steady_phases;
	struct footprint footprint;
};

static inline uint32_t experiment_iterations(const struct experiment_plan *plan)
{
	return plan->warmup + plan->iters;
}

/* Builds the workload, which checks its input. On success, call experiment_free(). */
int experiment_init(struct experiment *experiment, const struct experiment_plan *plan,
		    struct error *error);
void experiment_free(struct experiment *experiment);

/* May be called again, with other options or Link MMU settings in experiment->plan. */
int experiment_run(struct experiment *experiment, struct error *error);

/* The tier of the busiest link, if that carries much more than the mean, or else NULL. */
const struct tier_use *experiment_hot_tier(const struct experiment *experiment);

#endif /* EXPERIMENT_EXPERIMENT_H */
