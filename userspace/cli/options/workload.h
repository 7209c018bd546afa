/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The workloads by name, and the options that each takes. */
#ifndef CLI_OPTIONS_WORKLOAD_H
#define CLI_OPTIONS_WORKLOAD_H

#include "cli/options/experiment.h"

/* Fills in the plan's workload_name, build and request. */
int workload_read_options(const struct options *options, struct experiment_plan *plan,
			  struct error *error);

/* Whether @name is a built-in workload that takes @option. */
bool workload_takes(const char *name, enum experiment_option option);

/* Whether @option names a workload by its file, as --msccl does. */
bool option_chooses_workload(enum experiment_option option);

#endif /* CLI_OPTIONS_WORKLOAD_H */
