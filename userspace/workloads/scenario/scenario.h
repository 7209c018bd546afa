/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Several jobs on one pod, as a file describes them. */
#ifndef SCENARIO_SCENARIO_H
#define SCENARIO_SCENARIO_H

#include "workloads/scenario/job.h"
#include "workloads/workload.h"

struct scenario {
	const char *path;
	uint32_t gpus; /* the request's, or else up to the highest that a job names; may be 0 */
	struct scenario_jobs jobs;
};

/* @gpus is the pod's, or 0. Call scenario_free() also after a failure. */
int scenario_read(struct scenario *scenario, const char *path, uint32_t gpus, struct error *error);
void scenario_free(struct scenario *scenario);

/* NULL for any other workload. */
struct scenario *workload_as_scenario(const struct workload *workload);

/* @path as seen from the scenario's folder, which lives as long as @job. NULL without memory. */
const char *scenario_find_file(const struct scenario *scenario, struct scenario_job *job,
			       const char *path);

/* Puts the place of @job before the cause in @error. Returns -1. */
int scenario_blame(const struct scenario *scenario, const struct scenario_job *job, uint32_t line,
		   struct error *error);

#endif /* SCENARIO_SCENARIO_H */
