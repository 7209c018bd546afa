/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Several jobs on one pod, as a file describes them. */
#ifndef SCENARIO_SCENARIO_H
#define SCENARIO_SCENARIO_H

#include "workloads/workload.h"

#define SCENARIO_MAX_JOBS 64
#define SCENARIO_MAX_NAME_BYTES 64
#define SCENARIO_MAX_WORDS 256

ARRAY_STRUCT(words, char *);
ARRAY_STRUCT(gpu_list, uint32_t);

struct scenario_job {
	char name[SCENARIO_MAX_NAME_BYTES + 1];
	uint32_t line; /* of its section */
	uint32_t run_line;
	struct words words; /* those of `run`, and a --set for each key of the workload */
	struct words files; /* what scenario_find_file() has returned, and those of a trace */
	/*
	 * Each copy takes the next @group of these, in the order of its ranks. Without any,
	 * there is one copy, on as many of the first GPUs as its workload has.
	 */
	struct gpu_list gpus;
	uint32_t group;
	uint64_t after; /* a bit for each job that must have ended before it starts */
	bool loops;
};

struct scenario {
	const char *path;
	uint32_t gpus; /* the request's, or else up to the highest that a job names; may be 0 */
	ARRAY(struct scenario_job) jobs;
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
