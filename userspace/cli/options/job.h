/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The words of `run` in a scenario, which are those of the command. */
#ifndef CLI_OPTIONS_JOB_H
#define CLI_OPTIONS_JOB_H

#include "cli/options/experiment.h"
#include "workloads/scenario/scenario.h"

job_reader job_read_plan;

/* Fills in job->files. */
int job_find_files(const struct scenario *scenario, struct scenario_job *job, struct error *error);

#endif /* CLI_OPTIONS_JOB_H */
