// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The workloads by name, and the options that each takes. */
#include "cli/options/experiment.h"
#include "util/suggest.h"
#include "util/text.h"
#include "util/units.h"
#include "workloads/moe/moe.h"

#define BUILT_IN WORKLOAD_OPTIONS
#define SIZED (BIT(OPTION_GPUS) | BIT(OPTION_SIZE))

/* A built-in workload is chosen by its name, and any other by the option that gives its file. */
static const struct workload_kind {
	const char *name;
	workload_builder *build;
	enum experiment_option chosen_by;
	uint32_t needs; /* a bit for each option */
	uint32_t may_take;
} workloads[] = {
	{ "alltoall", workload_alltoall, BUILT_IN, SIZED, 0 },
	{ "allreduce", workload_allreduce, BUILT_IN, SIZED, BIT(OPTION_ALGO) },
	{ "allgather", workload_allgather, BUILT_IN, SIZED, BIT(OPTION_ALGO) },
	{ "reducescatter", workload_reducescatter, BUILT_IN, SIZED, BIT(OPTION_ALGO) },
	{ "broadcast", workload_broadcast, BUILT_IN, SIZED, BIT(OPTION_ALGO) | BIT(OPTION_ROOT) },
	{ "sendrecv", workload_sendrecv, BUILT_IN, SIZED, 0 },
	{ "random", workload_random, BUILT_IN, SIZED, 0 },
	{ "matrix", workload_matrix, OPTION_MATRIX, 0, BIT(OPTION_GPUS) | BIT(OPTION_SCALE) },
	{ "msccl", workload_msccl, OPTION_MSCCL, BIT(OPTION_SIZE), BIT(OPTION_GPUS) },
	{ "nccl-log", workload_nccl_log, OPTION_NCCL_LOG, 0, BIT(OPTION_GPUS) },
	{ "kineto", workload_kineto, OPTION_KINETO, 0, BIT(OPTION_GPUS) | BIT(OPTION_GROUPS) },
	{ "chakra", workload_chakra, OPTION_CHAKRA, 0, BIT(OPTION_GPUS) | BIT(OPTION_GROUPS) },
	{ "moe", workload_moe, BUILT_IN, BIT(OPTION_GPUS) | BIT(OPTION_MODEL) | BIT(OPTION_TOKENS),
	  BIT(OPTION_STEPS) | BIT(OPTION_ROUTING) },
	{ "scenario", workload_scenario, OPTION_SCENARIO, 0, BIT(OPTION_GPUS) },
};

/* What an error says that a workload needs. */
static const char *const missing[WORKLOAD_OPTIONS] = {
	[OPTION_GPUS] = "the number of GPUs, as in --gpus 16",
	[OPTION_SIZE] = "a size, as in --size 1M",
	[OPTION_MODEL] = "a model, as in --model config.json",
	[OPTION_TOKENS] = "the tokens on each GPU in a step, as in --tokens 128",
};

static const char *workload_file(const struct workload_kind *kind, const struct options *options)
{
	return kind->chosen_by == BUILT_IN ? NULL : options->values[kind->chosen_by];
}

static const char *as_typed(const struct workload_kind *kind)
{
	return kind->chosen_by == BUILT_IN ? kind->name : experiment_options[kind->chosen_by].name;
}

static int find_built_in(const char *name, const struct workload_kind **found, struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		const struct workload_kind *kind = &workloads[i];

		if (kind->chosen_by == BUILT_IN && text_same_word(name, kind->name)) {
			*found = kind;
			return 0;
		}
		suggest_offer(&suggestion, as_typed(kind));
	}
	return error_unknown(error, "workload", &suggestion);
}

static int choose_workload(const struct options *options, const struct workload_kind **chosen,
			   struct error *error)
{
	*chosen = NULL;
	if (options->nr_operands && find_built_in(options->operands[0], chosen, error))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		if (!workload_file(&workloads[i], options))
			continue;
		if (*chosen)
			return error_bad_input(error, "%s and %s are two workloads; give one",
					       as_typed(*chosen), as_typed(&workloads[i]));
		*chosen = &workloads[i];
	}
	if (!*chosen)
		return error_bad_input(
			error,
			"name a workload, as in 'linkmmu %s alltoall --gpus 16 --size 1M'; see 'linkmmu %s --help'",
			options->command, options->command);
	return 0;
}

static int check_options(const struct workload_kind *kind, const struct options *options,
			 struct error *error)
{
	uint32_t takes = kind->needs | kind->may_take | BIT(kind->chosen_by);

	for (size_t i = 0; i < WORKLOAD_OPTIONS; i++) {
		if (options->values[i] && !(takes & BIT(i)))
			return error_bad_input(error, "%s takes no %s", as_typed(kind),
					       experiment_options[i].name);
		if (!options->values[i] && kind->needs & BIT(i))
			return error_bad_input(error, "%s needs %s", kind->name, missing[i]);
	}
	return 0;
}

static int read_scale(const char *text, double *scale, struct error *error)
{
	if (parse_amount(text ?: "1", scale, error))
		return error_context(error, "--scale");
	if (*scale == 0)
		return error_bad_input(error, "--scale: '%.64s' leaves nothing to send", text);
	return 0;
}

static int read_request(const struct options *options, struct workload_request *request,
			struct error *error)
{
	const char *size = options->values[OPTION_SIZE];

	request->algo = options->values[OPTION_ALGO];
	request->groups = options->values[OPTION_GROUPS];
	request->model = options->values[OPTION_MODEL];
	request->routing = options->values[OPTION_ROUTING];
	if (options_count(options, OPTION_GPUS, 2, POD_MAX_GPUS, &request->gpus, error) ||
	    options_count(options, OPTION_TOKENS, 1, MOE_MAX_TOKENS, &request->tokens, error) ||
	    options_count(options, OPTION_ROOT, 0, POD_MAX_GPUS - 1, &request->root, error) ||
	    read_scale(options->values[OPTION_SCALE], &request->scale, error))
		return -1;
	if (size && parse_size(size, &request->size, error))
		return error_context(error, "--size");
	return 0;
}

static int read_steps(const struct options *options, uint32_t *iters, struct error *error)
{
	if (options->values[OPTION_STEPS] && options->values[OPTION_ITERS])
		return error_bad_input(error, "--steps and --iters mean the same; give one");
	*iters = MOE_DEFAULT_STEPS;
	return options_count(options, OPTION_STEPS, 1, EXPERIMENT_MAX_ITERS, iters, error);
}

int workload_read_options(const struct options *options, struct experiment_spec *spec,
			  struct error *error)
{
	const struct workload_kind *kind;

	if (choose_workload(options, &kind, error) ||
	    read_request(options, &spec->request, error) || check_options(kind, options, error))
		return -1;
	if (kind->may_take & BIT(OPTION_STEPS) && read_steps(options, &spec->iters, error))
		return -1;
	spec->workload_name = kind->name;
	spec->build = kind->build;
	spec->request.path = workload_file(kind, options);
	return 0;
}

bool workload_takes(const char *name, enum experiment_option option)
{
	const struct workload_kind *kind;
	struct error ignored;

	return !find_built_in(name, &kind, &ignored) &&
	       (kind->needs | kind->may_take) & BIT(option);
}

bool option_chooses_workload(enum experiment_option option)
{
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		if (workloads[i].chosen_by == option)
			return true;
	}
	return false;
}
