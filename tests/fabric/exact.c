// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The fabric against the model, on random graphs. */
#include <string.h>

#include "fabric/generate.h"
#include "fabric/suites.h"
#include "fabric/trial.h"

#define MERGING_ERROR 0.005
#define REACH_RUNS 80

/* Returns the bytes that a run with data must check. */
static uint64_t generate(uint64_t seed, enum route route, struct exercise *exercise)
{
	struct dice dice = { .state = mix(seed) };
	uint64_t requests = pick(&dice, 100, 1000, 1000, 8000), bytes_expected;
	struct settings *settings = &exercise->settings;

	generate_settings(&dice, settings);
	settings->fabric.merge = false;
	/* With one station, the route by address has nothing to stripe. */
	if (route == ROUTE_ADDRESS || settings->mmu.stations > 1)
		settings->fabric.route = route;
	bytes_expected = generate_graph(&dice, settings, requests, &exercise->graph);
	if (one_in(&dice, 3))
		generate_warming(&dice, exercise);
	log_exercise(exercise);
	return bytes_expected * (exercise->repeats + 1);
}

/* Threads that outnumber the processors are slow to meet after each window. */
static uint32_t some_workers(uint64_t seed)
{
	return seed % 16 == 2 ? 7 : 1 + (seed % 4 == 1);
}

/* Where no sender notices translation, a run takes it that the last request is translated. */
static int check_hit_cost(const struct exercise *exercise, uint64_t found, uint64_t wanted,
			  struct error *error)
{
	uint64_t slack = (exercise->repeats + 1) * exercise->settings.mmu.l1.latency_ps;

	if (found >= wanted && found <= wanted + slack)
		return 0;
	return same_number("hit_cost_ps", found, wanted, error);
}

static int agrees_exactly(uint64_t seed, struct error *error)
{
	struct exercise exercise = {};
	uint64_t bytes_expected = generate(seed, ROUTE_PAIR, &exercise);
	struct run_result wanted = model_run(&exercise, MODEL_EVERYTHING);
	struct run_result found = trial_run(&exercise, some_workers(seed)), merged;

	wanted.bytes_verified = bytes_expected;
	exercise.settings.fabric.merge = true;
	merged = trial_run(&exercise, 1);
	graph_free(&exercise.graph);
	return same_results(&found, &wanted, error)					       ?:
		       check_hit_cost(&exercise, found.hit_cost_ps, wanted.hit_cost_ps, error) ?:
		       merged_results(&merged, &wanted, MERGING_ERROR, error);
}

static void random_graphs_agree_with_the_model(void **state)
{
	check_seeds(agrees_exactly, test_runs(200, 20, 6));
}

/* A bundle's times are near the model's only for regular traffic, but its work is the same. */
static int stripes_the_same_work(uint64_t seed, struct error *error)
{
	struct exercise exercise = {};
	uint64_t bytes_expected = generate(seed, ROUTE_ADDRESS, &exercise);
	struct run_result wanted = model_run(&exercise, MODEL_TIMES), found, shared;

	exercise.settings.fabric.merge = seed % 2;
	found = trial_run(&exercise, 1);
	shared = trial_run(&exercise, 2 + seed % 3);
	graph_free(&exercise.graph);
	return same_number("bytes_sent", found.bytes_sent, wanted.bytes_sent, error) ?:
		       same_number("requests_sent", found.requests_sent, wanted.requests_sent, error) ?:
		       same_number("requests", found.counters.requests, wanted.counters.requests, error) ?:
		       same_number("bytes", found.counters.bytes, wanted.counters.bytes, error)	  ?:
		       same_number("bytes_verified", found.bytes_verified, bytes_expected, error) ?:
		       same_results(&shared, &found, error);
}

static void random_graphs_stripe_the_same_work_on_any_workers(void **state)
{
	check_seeds(stripes_the_same_work, test_runs(30, 8, 3));
}

/* The two highest ranks and the lowest each send @bytes to GPU 1. */
static void check_limit(uint32_t gpus, uint64_t bytes, const char *const *keys)
{
	struct exercise exercise = { .settings = settings_with("paper", keys) };
	const uint32_t senders[] = { 0, gpus - 2, gpus - 1 };
	struct run_result wanted, found;
	struct error error;

	exercise.settings.node_gpus = 1;
	exercise.settings.fabric.merge = false;
	graph_init(&exercise.graph, gpus, false);
	for (size_t i = 0; i < ARRAY_SIZE(senders); i++)
		graph_transfer(&exercise.graph, location_at(senders[i], BUFFER_INPUT, 0),
			       location_at(1, BUFFER_OUTPUT, i * bytes), bytes,
			       254 - senders[i] % 4);
	found = trial_run(&exercise, 1);
	wanted = model_run(&exercise, MODEL_EVERYTHING);
	if (same_results(&found, &wanted, &error))
		fail_msg("%s", error.message);
	graph_free(&exercise.graph);
}

/* The fabric packs these into few bits, and the generator stays far below their limits. */
static void agrees_at_the_limits(void **state)
{
	check_limit(POD_MAX_GPUS, 20001, KEYS("stations", "1", "l2.entries", "2", "walkers", "1"));
	check_limit(4, 300001, KEYS("stations", "256", "fabric.burst", "256", "fabric.tags", "1"));
	check_limit(4, 140001,
		    KEYS("stations", "1", "fabric.request", "4", "fabric.burst", "2M",
			 "fabric.tags", "33000"));
	check_limit(4, 20000001,
		    KEYS("stations", "1", "fabric.request", "4K", "fabric.bandwidth", "10GB/s",
			 "fabric.link_latency", "100us", "fabric.tags", "1000"));
}

static void refuses_a_wait_past_the_end_of_time(void **state)
{
	struct run_options options = { .backend = test_backend(), .workers = 2 };
	struct settings settings = settings_with("paper", NULL);
	struct run_result result;
	struct graph graph;
	struct error error;

	graph_init(&graph, 2, false);
	graph_wait(&graph, 1, LINKMMU_TIME_MAX + 1);
	assert_int_equal(run_once(&graph, &settings, &options, &result, &error), -1);
	assert_non_null(strstr(error.message, linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE)));
	graph_free(&graph);
}

static void the_generator_reaches_everything(void **state)
{
	uint64_t bytes_expected = 0;

	memset(hardships, 0, sizeof(hardships));
	for (uint64_t seed = 0; seed < REACH_RUNS; seed++) {
		struct exercise exercise = {};

		bytes_expected += generate(seed, ROUTE_PAIR, &exercise);
		model_run(&exercise, MODEL_TIMES);
		graph_free(&exercise.graph);
	}
	assert_int_not_equal(bytes_expected, 0);
	for (int hardship = 0; hardship < HARDSHIPS; hardship++)
		if (!hardships[hardship])
			fail_msg("hardship %d never came up", hardship);
}

int run_exact_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_graphs_agree_with_the_model),
		cmocka_unit_test(random_graphs_stripe_the_same_work_on_any_workers),
		cmocka_unit_test(agrees_at_the_limits),
		cmocka_unit_test(refuses_a_wait_past_the_end_of_time),
		cmocka_unit_test(the_generator_reaches_everything),
	};

	return cmocka_run_group_tests_name("exact", tests, NULL, NULL);
}
