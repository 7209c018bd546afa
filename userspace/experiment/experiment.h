/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A workload on a pod, from cold, as many times over as was asked: one row of results. */
#ifndef EXPERIMENT_EXPERIMENT_H
#define EXPERIMENT_EXPERIMENT_H

#include "experiment/evictions.h"
#include "experiment/jobs.h"

/* By phase of the workload's routine. */
struct phase_spans {
	struct phase_span *real;
	struct phase_span *ideal;
};

struct experiment {
	struct experiment_spec spec;
	struct workload workload;
	struct pod pod;
	struct job_list jobs; /* of a scenario, with their results */
	struct tenant tenant; /* of any other workload */
	struct replica replica;
	uint32_t rank_gpus[POD_MAX_GPUS]; /* by the key "ranks" */

	/* In each, the times are means over its iterations, and the counts are sums. */
	struct run_result result; /* the timed ones */
	struct run_result first; /* the cold one, whether timed or not */
	struct run_result steady; /* all the others */
	struct tier_use tiers[TIERS]; /* how busy the links were, in all iterations */
	struct evictions evictions; /* of a scenario, in the timed ones */

	/* The same for each shape of the routine; none of these is for a scenario. */
	struct shape_cost *first_shapes;
	struct shape_cost *steady_shapes;
	struct phase_spans last_phases;
	struct footprint footprint; /* of the whole run, if the routine counts pages */
};

/* Builds the workload, which checks its input. On success, call experiment_free(). */
int experiment_init(struct experiment *experiment, const struct experiment_spec *spec,
		    struct error *error);
void experiment_free(struct experiment *experiment);

/* For an observer that must see each operation ahead of the run. */
int experiment_write_out(struct experiment *experiment, struct error *error);

/* May be called again, with other options or Link MMU settings in experiment->spec. */
int experiment_run(struct experiment *experiment, struct error *error);

/* Of all iterations, timed or not. */
static inline uint64_t experiment_total_ps(const struct experiment *experiment)
{
	return experiment->first.time_ps +
	       (experiment_iterations(&experiment->spec) - 1) * experiment->steady.time_ps;
}

/* The GPUs' own and their NICs'. */
static inline uint32_t experiment_link_mmus(const struct experiment *experiment)
{
	return experiment->pod.gpus *
	       count_networks(&experiment->spec.settings, experiment->pod.gpus);
}

/* The load of the busiest link of @tier, over the mean of the GPUs that have a rank. */
double experiment_imbalance(const struct experiment *experiment, const struct tier_use *tier);

/* The tier of the busiest link of a GPU, if that carries much more than the mean, or else NULL. */
const struct tier_use *experiment_hot_tier(const struct experiment *experiment);

#endif /* EXPERIMENT_EXPERIMENT_H */
