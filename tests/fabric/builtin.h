/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The built-in workloads on the presets, as a user would run them. */
#ifndef TESTS_FABRIC_BUILTIN_H
#define TESTS_FABRIC_BUILTIN_H

#include "fabric/trial.h"
#include "model/dice.h"
#include "workloads/workload.h"

struct builtin {
	const char *name;
	const char *algo; /* or NULL */
	workload_builder *build;
};

/* The collectives come first, and random last. */
#define COLLECTIVES 11
#define BUILTINS (COLLECTIVES + 1)

extern const struct builtin builtins[BUILTINS];

struct command {
	const struct builtin *builtin;
	uint32_t gpus;
	uint64_t size;
	struct settings settings;
	enum warm warm;
	uint64_t compute_ps;
	uint32_t repeats;
	bool hurries;
	bool verify;
};

/* Lets any preset have as many GPUs as a test likes, and a switch that sums. */
struct settings roomy_settings(const char *preset);

/* Spread evenly over the powers of two from @least on, and half of the time one of them. */
uint64_t some_size(struct dice *dice, uint64_t least, uint64_t most);

/* Free its graph afterwards. */
struct exercise command_exercise(const struct command *command);
void write_out(struct exercise *exercise);
struct run_result command_run(const struct command *command);

/* Puts the command's words before the message in @error, and returns -1. */
int command_failed(const struct command *command, struct error *error);

#endif /* TESTS_FABRIC_BUILTIN_H */
