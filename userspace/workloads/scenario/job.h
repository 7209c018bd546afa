/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One job of a scenario, as its section describes it. */
#ifndef SCENARIO_JOB_H
#define SCENARIO_JOB_H

#include <stdint.h>

#include "util/array.h"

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

ARRAY_STRUCT(scenario_jobs, struct scenario_job);

#endif /* SCENARIO_JOB_H */
