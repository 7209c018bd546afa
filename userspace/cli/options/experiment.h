/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The options that say what to run, for every command that runs a workload. The words of a
 * scenario's job are such options too.
 */
#ifndef CLI_OPTIONS_EXPERIMENT_H
#define CLI_OPTIONS_EXPERIMENT_H

#include "cli/options/options.h"
#include "experiment/experiment.h"
#include "util/macros.h"
#include "workloads/trace/files.h"

/* A command inherits these, and numbers its own from EXPERIMENT_OPTIONS on. */
enum experiment_option {
	/* Each workload takes only some of these. */
	OPTION_GPUS,
	OPTION_SIZE,
	OPTION_ALGO,
	OPTION_ROOT,
	OPTION_MATRIX,
	OPTION_SCALE,
	OPTION_MSCCL,
	OPTION_NCCL_LOG,
	OPTION_KINETO,
	OPTION_CHAKRA,
	OPTION_GROUPS,
	OPTION_MODEL,
	OPTION_TOKENS,
	OPTION_STEPS,
	OPTION_ROUTING,
	OPTION_SCENARIO,

	OPTION_WARM,
	OPTION_COMPUTE,
	OPTION_ITERS,
	OPTION_WARMUP,
	OPTION_VERIFY,
	OPTION_WORKERS,
	EXPERIMENT_OPTIONS,
};

#define WORKLOAD_OPTIONS OPTION_WARM
#define EXPERIMENT_INPUTS                                                                        \
	(BIT(OPTION_MATRIX) | BIT(OPTION_MSCCL) | BIT(OPTION_MODEL) | BIT(OPTION_ROUTING) |      \
	 BIT(OPTION_SCENARIO) | BIT(OPTION_NCCL_LOG) | BIT(OPTION_KINETO) | BIT(OPTION_CHAKRA) | \
	 BIT(OPTION_GROUPS))

extern const struct command_option experiment_options[EXPERIMENT_OPTIONS];

/* For a command with no letters of its own. They are those of nccl-tests. */
extern const char experiment_letters[MAX_OWN_OPTIONS];

/* From the operand, those options and the settings: everything but the backend. */
int experiment_read_spec(const struct options *options, struct experiment_spec *spec,
			 struct error *error);

/* The file or folder that @option names, or NULL. */
const char *experiment_input(const struct options *options, enum experiment_option option);

/* Chooses the backend, and makes room in it for so many @link_mmus. */
int experiment_backend(const struct options *options, uint32_t link_mmus,
		       enum linkmmu_backend *backend, struct error *error);

/* workload.c. Fills in the spec's workload_name, build and request. */
int workload_read_options(const struct options *options, struct experiment_spec *spec,
			  struct error *error);

/* Whether @name is a built-in workload that takes @option. */
bool workload_takes(const char *name, enum experiment_option option);

/* Whether @option names a workload by its file, as --msccl does. */
bool option_chooses_workload(enum experiment_option option);

/* job.c. The first makes the spec of a scenario's job, and the second fills in job->files. */
job_reader job_read_spec;
int job_find_files(const struct scenario *scenario, struct scenario_job *job, struct error *error);

/* trace.c. What the option of a trace was given, or NULL if there is none. */
const char *options_trace(const struct options *options);

/* Adds the files of a trace's folder, and its groups. Call paths_free() in any case. */
int options_list_trace(const struct options *options, struct paths *paths, struct error *error);

/* files.c. Adds those, or the files of a scenario's jobs. The run will say what is wrong with one. */
int options_list_inner_files(const struct options *options, struct paths *paths,
			     struct error *error);

/* Refuses an output that is one of them. */
int options_guard_inner_files(const struct options *options, struct error *error);

/* Fails if @path is a pipe or a terminal, which would be empty for a second run. */
int check_rereadable(const char *option, const char *path, struct error *error);

/* The same for each file that the workload reads. */
int check_workload_rereadable(const struct options *options, struct error *error);

#endif /* CLI_OPTIONS_EXPERIMENT_H */
