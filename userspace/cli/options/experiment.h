/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The options that say what to run, for every command that runs a workload. */
#ifndef CLI_OPTIONS_EXPERIMENT_H
#define CLI_OPTIONS_EXPERIMENT_H

#include "cli/options/options.h"
#include "experiment/experiment.h"
#include "util/macros.h"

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
int experiment_read_plan(const struct options *options, struct experiment_plan *plan,
			 struct error *error);

/* The file or folder that @option names, or NULL. */
const char *experiment_input(const struct options *options, enum experiment_option option);

/* Chooses the backend, and makes room for @gpus open files if it needs them. */
int experiment_backend(const struct options *options, uint32_t gpus, enum linkmmu_backend *backend,
		       struct error *error);

#endif /* CLI_OPTIONS_EXPERIMENT_H */
