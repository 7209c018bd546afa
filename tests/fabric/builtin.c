// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/builtin.h"

#include <inttypes.h>
#include <stdio.h>

#include "config/keys.h"
#include "config/presets.h"

const struct builtin builtins[BUILTINS] = {
	{ "alltoall", NULL, workload_alltoall },
	{ "allreduce", "ring", workload_allreduce },
	{ "allreduce", "tree", workload_allreduce },
	{ "allreduce", "direct", workload_allreduce },
	{ "allreduce", "switch", workload_allreduce },
	{ "allgather", "ring", workload_allgather },
	{ "allgather", "direct", workload_allgather },
	{ "reducescatter", "ring", workload_reducescatter },
	{ "reducescatter", "direct", workload_reducescatter },
	{ "broadcast", "ring", workload_broadcast },
	{ "sendrecv", NULL, workload_sendrecv },
	{ "random", NULL, workload_random },
};

struct settings roomy_settings(const char *preset)
{
	return settings_with(preset, KEYS("max_gpus", "1024", "fabric.switch_sums", "true"));
}

uint64_t some_size(struct dice *dice, uint64_t least, uint64_t most)
{
	uint64_t size = least << roll(dice, 64 - __builtin_clzll(max_u64(most / least, 1)));

	return one_in(dice, 2) ? size : size + roll(dice, size / 1024) * 1024;
}

/* Run by itself, a workload's first shape places its own buffers. */
static int take_graph(struct workload *workload, struct graph *graph, struct error *error)
{
	int result;

	*graph = workload->graph;
	if (!workload->routine.ops)
		return 0;
	result = workload->routine.ops->build(workload->routine.state, 0, 0, graph, error);
	workload_free(workload);
	return result;
}

void write_out(struct exercise *exercise)
{
	struct error error;

	if (graph_write_out(&exercise->graph, &error))
		fail_msg("%s", error.message);
}

struct exercise command_exercise(const struct command *command)
{
	struct workload_request request = {
		.settings = &command->settings,
		.gpus = command->gpus,
		.size = command->size,
		.algo = command->builtin->algo,
		.hurries = command->hurries,
		.verify = command->verify,
	};
	struct exercise exercise = {
		command->settings, {}, command->warm, command->compute_ps, command->repeats
	};
	struct workload workload;
	struct error error;

	if (command->builtin->build(&request, &workload, &error) ||
	    take_graph(&workload, &exercise.graph, &error)) {
		command_failed(command, &error);
		fail_msg("%s", error.message);
	}
	if (command->warm != WARM_NONE)
		write_out(&exercise);
	return exercise;
}

struct run_result command_run(const struct command *command)
{
	struct exercise exercise = command_exercise(command);
	struct run_result result = trial_run(&exercise, 1);

	graph_free(&exercise.graph);
	return result;
}

int command_failed(const struct command *command, struct error *error)
{
	const struct settings *settings = &command->settings;
	const char *algo = command->builtin->algo;

	for (const struct key *key = keys; key < keys + nr_keys; key++)
		if (key_differs(key, settings, &settings->preset->settings))
			error_prefix(error, "%s=%s", key->name, key_format(key, settings).text);
	return error_context(error, "%s%s%s --gpus %u --size %" PRIu64 " --preset %s",
			     command->builtin->name, algo ? " --algo " : "", algo ?: "",
			     command->gpus, command->size, preset_name(settings));
}
