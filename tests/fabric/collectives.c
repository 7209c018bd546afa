// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Bundles and merged turns against the model, on the built-in collectives.
 * LINKMMU_TEST_BYTES bounds what all GPUs together have to send.
 */
#include <math.h>

#include "fabric/builtin.h"
#include "fabric/suites.h"

#define STRIPING_TIME_ERROR 0.02
#define STRIPING_COST_ERROR 0.15
#define STRIPING_SLOWDOWN_ERROR 0.003
#define MERGING_ERROR 0.001

/* So many seeds give each collective on each preset. */
#define QUICK_RUNS 55

static int near_slowdown(const struct run_result *found, const struct run_result *wanted,
			 struct error *error)
{
	double allowed = fmax(STRIPING_COST_ERROR * (run_slowdown(wanted) - 1),
			      STRIPING_SLOWDOWN_ERROR);

	if (fabs(run_slowdown(found) - run_slowdown(wanted)) <= allowed)
		return 0;
	return error_failed(error, "the slowdown is %.4f, not %.4f", run_slowdown(found),
			    run_slowdown(wanted));
}

static int stripes_like_the_model(uint64_t seed, struct error *error)
{
	static const char *const presets[] = { "a100", "h100", "b200", "nvl72", "ualink-200g" };
	struct command command = { .builtin = &builtins[seed % COLLECTIVES] };
	struct dice dice = { .state = mix(seed) };
	struct run_result wanted, found;
	struct exercise exercise;

	command.settings = roomy_settings(presets[seed % ARRAY_SIZE(presets)]);
	/* The slow model has neither flags in the data nor a pace. */
	command.settings.runtime = RUNTIME_NONE;
	command.gpus = pick(&dice, 8, 8, 9, 16, 18, 32, 37, 64, 72);
	/* A ring has a step for each pair of GPUs, and the model one for each link too. */
	if (seed < QUICK_RUNS && seed % 6)
		command.gpus = min_u64(command.gpus, 18);
	command.size = some_size(&dice, 64 << 10,
				 test_number("LINKMMU_TEST_BYTES", 32 << 20) / command.gpus);
	if (one_in(&dice, 2))
		command.settings.fabric.launch_ps = 0;

	exercise = command_exercise(&command);
	found = trial_run(&exercise, 1);
	write_out(&exercise);
	wanted = model_run(&exercise, MODEL_TIMES);
	graph_free(&exercise.graph);
	if (same_number("requests_sent", found.requests_sent, wanted.requests_sent, error) ||
	    near_number("time_ps", found.time_ps, wanted.time_ps, STRIPING_TIME_ERROR, error) ||
	    near_slowdown(&found, &wanted, error))
		return command_failed(&command, error);
	return 0;
}

static void bundles_stand_for_their_links(void **state)
{
	check_seeds(stripes_like_the_model, test_runs(QUICK_RUNS, 11, 3));
}

/* The model would be slow at sizes that merge, and a run without merging is exactly the model's. */
static int merges_unnoticed(uint64_t seed, struct error *error)
{
	struct command command = { .builtin = &builtins[seed % COLLECTIVES] };
	uint64_t bytes = test_number("LINKMMU_TEST_BYTES", 256 << 20);
	struct dice dice = { .state = mix(seed) };
	struct run_result wanted, found;

	command.settings = roomy_settings("paper");
	command.gpus = pick(&dice, 2, 5, 8, 8, 16, 17, 32, 64);
	command.size = some_size(&dice, bytes / 512, bytes / command.gpus);
	found = command_run(&command);
	command.settings.fabric.merge = false;
	wanted = command_run(&command);
	return merged_results(&found, &wanted, MERGING_ERROR, error) ?
		       command_failed(&command, error) :
		       0;
}

static void merging_leaves_the_papers_pod_as_it_is(void **state)
{
	check_seeds(merges_unnoticed, test_runs(11, 11, 3));
}

int run_collective_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bundles_stand_for_their_links),
		cmocka_unit_test(merging_leaves_the_papers_pod_as_it_is),
	};

	return cmocka_run_group_tests_name("collectives", tests, NULL, NULL);
}
