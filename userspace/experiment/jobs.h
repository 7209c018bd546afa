/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The jobs of a scenario as tenants, and how each has fared, together and alone. */
#ifndef EXPERIMENT_JOBS_H
#define EXPERIMENT_JOBS_H

#include "experiment/run.h"
#include "workloads/scenario/scenario.h"

/* The mean time of an iteration, in the copy where that is longest. */
struct job_time {
	uint64_t ps;
	uint64_t ideal_ps;
	uint32_t iterations;
};

struct job_result {
	struct run_result timed; /* of all copies, but for its times */
	struct job_time together[PERIODS];
	struct job_time alone[PERIODS];
	struct phase_span span; /* of all its iterations, in the last round */
};

struct built_job {
	const struct scenario_job *section;
	struct experiment_spec spec;
	struct workload *workloads; /* by copy */
	struct replica *replicas;
	uint32_t nr_workloads;
	struct job_result result;
};

/* All zeros is none. */
struct job_list {
	struct built_job *items;
	struct tenant *tenants;
	uint32_t *first_gpus; /* 0, 1, 2 and so on */
	uint32_t count;
};

/* Builds each, and fills in @pod. Call jobs_free() also after a failure. */
int jobs_init(struct job_list *jobs, struct scenario *scenario, const struct experiment_spec *spec,
	      struct pod *pod, struct error *error);
void jobs_free(struct job_list *jobs);

/* From @run, which has had all its rounds. */
int jobs_take_results(struct job_list *jobs, struct run *run, struct error *error);

/* Runs each on a cold pod of its own, for as many iterations as it had among the others. */
int jobs_run_alone(struct job_list *jobs, const struct pod *pod, const struct experiment_spec *spec,
		   struct run_work work, struct error *error);

#endif /* EXPERIMENT_JOBS_H */
