/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The files that a workload reads although no option names them. Call paths_free() in any case. */
#ifndef CLI_OPTIONS_INNER_FILES_H
#define CLI_OPTIONS_INNER_FILES_H

#include "cli/options/experiment.h"
#include "workloads/trace/files.h"

/* What the option of a trace was given, or NULL if there is none. */
const char *options_trace(const struct options *options);

/* Adds those of a trace's folder, and its groups. */
int options_list_trace(const struct options *options, struct paths *paths, struct error *error);

/* Adds those, or the files of a scenario's jobs. What is wrong with a job is for the run to say. */
int options_list_inner_files(const struct options *options, struct paths *paths,
			     struct error *error);

/* Refuses an output that is one of them. */
int options_guard_inner_files(const struct options *options, struct error *error);

#endif /* CLI_OPTIONS_INNER_FILES_H */
