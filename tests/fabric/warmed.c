// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Warming and repeating, on graphs that no workload makes. */
#include "fabric/generate.h"
#include "fabric/suites.h"
#include "fabric/trial.h"

#define RUNS 60

static void generate(struct dice *dice, struct exercise *exercise)
{
	generate_settings(dice, &exercise->settings);
	generate_graph(dice, &exercise->settings, 300, &exercise->graph);
	exercise->warm = pick(dice, WARM_PRETRANSLATE, WARM_PREFETCH);
}

/* With room and time for everything, no request misses, and no entry is brought in for nothing. */
static void warming_finds_exactly_the_pages_in_use(void **state)
{
	uint64_t useful = 0;

	for (uint64_t seed = 0; seed < RUNS; seed++) {
		struct exercise exercise = { .compute_ps = 100 * PS_PER_SECOND };
		struct dice dice = { .state = mix(seed) };
		struct linkmmu_counters found;

		generate(&dice, &exercise);
		exercise.settings.mmu.l1.entries = 1024;
		exercise.settings.warm.prefetch_distance = 4096;
		found = trial_run(&exercise, 1).counters;

		assert_int_equal(found.outcomes[LINKMMU_L1_HIT], found.requests);
		assert_int_equal(found.prefetch_useful + found.prefetch_redundant,
				 found.prefetches);
		useful += found.prefetch_useful;
		graph_free(&exercise.graph);
	}
	assert_int_not_equal(useful, 0);
}

static void a_remedy_is_no_part_of_the_collective(void **state)
{
	uint64_t late = 0, maps = 0;

	for (uint64_t seed = 0; seed < RUNS; seed++) {
		struct run_result warmed, plain;
		struct dice dice = { .state = mix(seed) };
		struct exercise exercise = {};

		generate(&dice, &exercise);
		generate_warming(&dice, &exercise);
		exercise.settings.fabric.merge = false;
		warmed = trial_run(&exercise, 1);
		exercise.warm = WARM_NONE;
		plain = trial_run(&exercise, 1);
		/* Each is cut off at its own real time. */
		assert_int_equal(min_u64(warmed.ideal_time_ps, plain.time_ps),
				 min_u64(plain.ideal_time_ps, warmed.time_ps));
		assert_int_equal(warmed.requests_sent, plain.requests_sent);
		assert_int_equal(warmed.counters.requests, plain.counters.requests);
		assert_int_equal(warmed.bytes_verified, plain.bytes_verified);

		late += warmed.counters.prefetch_late;
		maps += warmed.counters.maps;
		graph_free(&exercise.graph);
	}
	assert_int_not_equal(late, 0);
	assert_int_not_equal(maps, 0);
}

int run_warming_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(warming_finds_exactly_the_pages_in_use),
		cmocka_unit_test(a_remedy_is_no_part_of_the_collective),
	};

	return cmocka_run_group_tests_name("warmed", tests, NULL, NULL);
}
