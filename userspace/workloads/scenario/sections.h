/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A scenario's file as it is written: sections, and the text of their keys. */
#ifndef SCENARIO_SECTIONS_H
#define SCENARIO_SECTIONS_H

#include "util/error.h"
#include "workloads/scenario/job.h"

enum job_key {
	JOB_RUN,
	JOB_GPUS,
	JOB_GROUP,
	JOB_STRIDE,
	JOB_AFTER,
	JOB_LOOP,
	JOB_KEYS,
};

extern const char *const job_key_names[JOB_KEYS];

/* What can be understood only once all jobs are known. A text is NULL if it is not given. */
struct section {
	char *texts[JOB_KEYS];
	uint32_t lines[JOB_KEYS];
};

/* Adds a job for each of @sections, with its name and settings. The caller frees their texts. */
int sections_read(const char *path, struct scenario_jobs *jobs,
		  struct section sections[SCENARIO_MAX_JOBS], struct error *error);

/* Adds the words of its command to @job. */
int sections_split_run(struct scenario_job *job, struct section *section, struct error *error);

#endif /* SCENARIO_SECTIONS_H */
