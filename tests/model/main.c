// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Holds the Link MMU against the model, on random commands. In the environment:
 *
 *   LINKMMU_TEST_SEED    the first run's seed; each further run adds 1
 *   LINKMMU_TEST_RUNS    how many runs, each on a new Link MMU
 *   LINKMMU_TEST_STEPS   commands in each run
 *   LINKMMU_TEST_LOG=1   prints every command
 */
#include <inttypes.h>

#include "model/generator.h"
#include "support/abi.h"
#include "support/support.h"

#define DEFAULT_STEPS 250
#define LOCAL_RUNS 1200
#define KERNEL_RUNS 200
#define LIGHT_RUNS 20
#define REACH_RUNS 40

/* Closes @mmu. */
static void run(struct linkmmu *mmu, uint64_t seed, uint64_t steps, struct reached *reached)
{
	struct generator generator;
	struct pair pair;
	uint64_t step = 0;

	pair_init(&pair, mmu, reached, test_number("LINKMMU_TEST_LOG", 0) ? stdout : NULL);
	generator_start(&generator, &pair, (struct dice){ .state = mix(seed) });
	for (; step < steps && !pair.difference[0]; step++)
		generator_step(&generator);
	pair_read_faults(&pair, pair.model.max_faults);
	linkmmu_close(mmu);
	pair_free(&pair);
	if (pair.difference[0])
		fail_msg(
			"seed %" PRIu64 ", step %" PRIu64
			": %s\nTo see it, set LINKMMU_TEST_LOG=1 LINKMMU_TEST_RUNS=1 LINKMMU_TEST_SEED=%" PRIu64
			" LINKMMU_TEST_STEPS=%" PRIu64,
			seed, step, pair.difference, seed, step);
}

static void agrees_with_the_model(void **state)
{
	uint64_t runs = test_runs(LOCAL_RUNS, KERNEL_RUNS, LIGHT_RUNS);
	uint64_t steps = test_number("LINKMMU_TEST_STEPS", DEFAULT_STEPS);
	uint64_t seed = test_number("LINKMMU_TEST_SEED", 0);
	struct reached reached = {};

	for (uint64_t i = 0; i < runs; i++)
		run(test_open(), seed + i, steps, &reached);
	print_message("%" PRIu64 " commands with %" PRIu64 " requests\n", runs * steps,
		      reached.requests);
}

static void assert_outcomes_reached(const struct reached *reached)
{
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++) {
		bool walk = outcome == LINKMMU_WALK;

		/* Only a walk finds a page unmapped, and it is never stale. */
		for (int cause = 0; cause <= LINKMMU_CAUSE_NOT_PINNED; cause++)
			if (!reached->outcome_with_cause[outcome][cause] &&
			    (walk || cause != LINKMMU_CAUSE_UNMAPPED))
				fail_msg("no %s with the cause %s", linkmmu_outcome_name(outcome),
					 linkmmu_cause_name(cause));
		if (!walk && !reached->stale_outcome[outcome])
			fail_msg("no stale %s", linkmmu_outcome_name(outcome));
	}
}

static void assert_refusals_reached(const struct reached *reached)
{
	static const enum linkmmu_reason reasons[] = {
		LINKMMU_ERR_TIME_BACKWARDS, LINKMMU_ERR_STATION_BACKWARDS,
		LINKMMU_ERR_NPA_RANGE,	    LINKMMU_ERR_OVERLAP,
		LINKMMU_ERR_SPLITS_PAGE,    LINKMMU_ERR_UNMAPPED,
		LINKMMU_ERR_CROSSES_PAGE,   LINKMMU_ERR_PINNED,
		LINKMMU_ERR_SPLITS_PIN,	    LINKMMU_ERR_NOT_PINNED,
	};

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (!reached->reason[reasons[i]])
			fail_msg("never refused with \"%s\"", linkmmu_reason_text(reasons[i]));
}

/* What the first seeds reach does not depend on the backend, so this takes the faster. */
static void the_generator_reaches_everything(void **state)
{
	struct reached reached = {};

	for (uint64_t seed = 0; seed < REACH_RUNS; seed++) {
		struct linkmmu *mmu;

		assert_int_equal(linkmmu_open(LINKMMU_BACKEND_LOCAL, &mmu), 0);
		run(mmu, seed, DEFAULT_STEPS, &reached);
	}
	assert_outcomes_reached(&reached);
	assert_refusals_reached(&reached);
	for (int reads = 1; reads <= LEVELS; reads++)
		assert_int_not_equal(reached.reads[reads], 0);
	for (int op = 0; op < LINKMMU_OP_PREFETCH; op++)
		assert_int_not_equal(reached.op_with_data[op], 0);
	/* Only netlink changes a Link MMU from outside, no hit is early, and no page retries. */
	for (size_t i = 0; i < abi_counter_count; i++)
		if (!(reached.counters >> i & 1) &&
		    abi_counters[i].offset != offsetof(struct linkmmu_counters, outside_changes) &&
		    abi_counters[i].offset != offsetof(struct linkmmu_counters, retries) &&
		    abi_counters[i].offset != offsetof(struct linkmmu_counters, l2_early_hits))
			fail_msg("%s stayed 0", abi_counters[i].name);
	assert_int_not_equal(reached.stale_without_memory, 0);
	assert_int_not_equal(reached.exact_waits, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_the_model),
		cmocka_unit_test(the_generator_reaches_everything),
	};

	/* Someone who replays a seed wants to see that seed alone. */
	if (getenv("LINKMMU_TEST_SEED"))
		cmocka_set_test_filter("agrees_with_the_model");
	return cmocka_run_group_tests_name("model", tests, NULL, NULL) != 0;
}
