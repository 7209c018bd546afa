// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Holds the fabric against the model, on random graphs. In the environment:
 *
 *   LINKMMU_TEST_SEED    the first run's seed; each further run adds 1
 *   LINKMMU_TEST_RUNS    how many runs, each with its own settings and graph
 *   LINKMMU_TEST_LOG=1   prints those
 */
#include <inttypes.h>
#include <string.h>

#include "fabric/formulas.h"
#include "fabric/staged.h"
#include "fabric/trial.h"
#include "fabric/warmed.h"
#include "fabric/fabric.h"
#include "support/support.h"

#define LOCAL_RUNS 200
#define KERNEL_RUNS 40
#define LIGHT_RUNS 8
#define REACH_RUNS 60

static void agrees_with_the_model(void **state)
{
	uint64_t runs = test_runs(LOCAL_RUNS, KERNEL_RUNS, LIGHT_RUNS);
	uint64_t first = test_number("LINKMMU_TEST_SEED", 0), requests = 0;
	struct hardships hardships = {};

	for (uint64_t seed = first; seed < first + runs; seed++) {
		struct trial trial;
		struct error error;

		trial_from_seed(&trial, seed, &hardships);
		/* Threads that outnumber the processors are slow to meet after each window. */
		if (trial_check(&trial, 1, &error) ||
		    (seed % 4 == 1 && trial_check(&trial, 2, &error)) ||
		    (seed % 16 == 2 && trial_check(&trial, 7, &error)))
			fail_msg(
				"seed %" PRIu64 ": %s\n"
				"To see it, set LINKMMU_TEST_LOG=1 LINKMMU_TEST_RUNS=1 LINKMMU_TEST_SEED=%" PRIu64,
				seed, error.message, seed);
		requests += trial.wanted.requests_sent;
		graph_free(&trial.graph);
	}
	print_message("%" PRIu64 " schedules with %" PRIu64 " requests\n", runs, requests);
}

/* The two highest ranks and the lowest each send @bytes to GPU 1. */
static void check_limit(uint32_t gpus, uint64_t bytes, const char *const *keys_and_values)
{
	const uint32_t senders[] = { 0, gpus - 2, gpus - 1 };
	struct hardships hardships = {};
	struct trial trial;
	struct error error;

	assert_int_equal(settings_init(&trial.settings, &error), 0);
	trial.settings.node_gpus = 1;
	for (const char *const *key = keys_and_values; *key; key += 2)
		if (settings_set(&trial.settings, key[0], key[1], &error))
			fail_msg("%s", error.message);

	graph_init(&trial.graph, gpus, false);
	for (size_t i = 0; i < ARRAY_SIZE(senders); i++)
		graph_transfer(&trial.graph, location_at(senders[i], BUFFER_INPUT, 0),
			       location_at(1, BUFFER_OUTPUT, i * bytes), bytes, 0);
	assert_int_equal(graph_finish(&trial.graph, &error), 0);
	model_run(&trial.graph, &trial.settings, &trial.wanted, &hardships);
	if (trial_check(&trial, 1, &error))
		fail_msg("%s", error.message);
	graph_free(&trial.graph);
}

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The fabric packs these into few bits, and the generator stays far below their limits. */
static void agrees_at_the_limits(void **state)
{
	check_limit(POD_MAX_GPUS, 20001, KEYS("stations", "1", "l2.entries", "2", "walkers", "1"));
	check_limit(4, 300001,
		    KEYS("stations", "256", "fabric.route", "address", "fabric.burst", "256",
			 "fabric.tags", "1"));
	check_limit(4, 140001,
		    KEYS("stations", "1", "fabric.request", "4", "fabric.burst", "2M",
			 "fabric.tags", "33000"));
	check_limit(4, 20000001,
		    KEYS("stations", "1", "fabric.request", "4K", "fabric.bandwidth", "10GB/s",
			 "fabric.link_latency", "100us", "fabric.tags", "1000"));
}

static void refuses_a_wait_past_the_end_of_time(void **state)
{
	struct trial trial = {};
	struct error error;

	assert_int_equal(settings_init(&trial.settings, &error), 0);
	graph_init(&trial.graph, 2, false);
	graph_wait(&trial.graph, 1, LINKMMU_TIME_MAX + 1);
	assert_int_equal(trial_check(&trial, 2, &error), -1);
	assert_non_null(strstr(error.message, linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE)));
	graph_free(&trial.graph);
}

static void the_generator_reaches_everything(void **state)
{
	uint64_t bytes_verified = 0;
	struct hardships hardships = {};

	for (uint64_t seed = 0; seed < REACH_RUNS; seed++) {
		struct trial trial;

		trial_from_seed(&trial, seed, &hardships);
		bytes_verified += trial.wanted.bytes_verified;
		graph_free(&trial.graph);
	}
	assert_int_not_equal(bytes_verified, 0);
	assert_int_not_equal(hardships.tag_stalls, 0);
	assert_int_not_equal(hardships.credit_stalls[HOP_TO_SWITCH], 0);
	assert_int_not_equal(hardships.credit_stalls[HOP_TO_STATION], 0);
	assert_int_not_equal(hardships.switch_queues, 0);
	assert_int_not_equal(hardships.switch_ties, 0);
	assert_int_not_equal(hardships.ordered_waits, 0);
	assert_int_not_equal(hardships.joins_of_busy_ports, 0);
	assert_int_not_equal(hardships.copy_queues, 0);
	assert_int_not_equal(hardships.late_contributions, 0);
	assert_int_not_equal(hardships.cuts_for_other_legs, 0);
	assert_int_not_equal(hardships.long_bursts, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_the_model),
		cmocka_unit_test(agrees_at_the_limits),
		cmocka_unit_test(credits_hold_an_incast_back),
		cmocka_unit_test(a_multicast_leaves_once),
		cmocka_unit_test(a_sum_waits_for_its_last_contribution),
		cmocka_unit_test(groups_need_distinct_members),
		cmocka_unit_test(host_copies_share_an_engine),
		cmocka_unit_test(refuses_a_wait_past_the_end_of_time),
		cmocka_unit_test(staged_graphs_send_and_deliver_the_same),
		cmocka_unit_test(a_late_message_does_not_hold_up_an_early_one),
		cmocka_unit_test(warming_finds_exactly_the_pages_in_use),
		cmocka_unit_test(warmed_runs_do_not_depend_on_the_workers),
		cmocka_unit_test(the_generator_reaches_everything),
	};

	/* The others are about code that is the same on both backends, and guests are slow. */
	if (getenv("LINKMMU_TEST_SEED") || test_backend() == LINKMMU_BACKEND_KERNEL)
		cmocka_set_test_filter("agrees_with_the_model");
	return cmocka_run_group_tests_name("fabric", tests, NULL, NULL) != 0;
}
