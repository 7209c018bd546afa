// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Warming and repeating, on graphs that no workload makes. */
#include "fabric/warmed.h"

#include "fabric/generate.h"
#include "experiment/run.h"
#include "support/support.h"
#include "util/macros.h"

#define RUNS 100

struct rehearsal {
	struct settings settings;
	struct graph graph;
	enum warm warm;
	uint64_t compute_ps;
	uint32_t iterations;
};

static struct run_result rehearse(const struct rehearsal *rehearsal, uint32_t workers)
{
	struct run_options options = {
		.backend = test_backend(),
		.warm = rehearsal->warm,
		.workers = workers,
		.verify = rehearsal->graph.keeps_expectations,
	};
	struct run_result sum = {}, one;
	struct error error;
	struct run run;

	if (run_open(&run, &rehearsal->graph, &rehearsal->settings, &options, &error))
		fail_msg("%s", error.message);
	for (uint32_t i = 0; i < rehearsal->iterations; i++) {
		if (run_graph(&run, &rehearsal->graph, rehearsal->compute_ps, NULL, &one, &error))
			fail_msg("%s", error.message);
		run_result_add(&sum, &one, &rehearsal->settings);
	}
	run_close(&run);
	return sum;
}

static void generate(struct dice *dice, struct rehearsal *rehearsal)
{
	generate_settings(dice, &rehearsal->settings);
	generate_graph(dice, &rehearsal->settings, 300, &rehearsal->graph);
	rehearsal->warm = pick(dice, WARM_PRETRANSLATE, WARM_PREFETCH);
	rehearsal->iterations = 1;
}

/* With room and time for everything, no request misses, and no entry is brought in for nothing. */
void warming_finds_exactly_the_pages_in_use(void **state)
{
	uint64_t useful = 0;

	for (uint64_t seed = 0; seed < RUNS; seed++) {
		struct rehearsal rehearsal = { .compute_ps = 100 * PS_PER_SECOND };
		struct dice dice = { .state = mix(seed) };
		struct linkmmu_counters found;

		generate(&dice, &rehearsal);
		rehearsal.settings.mmu.l1.entries = 1024;
		rehearsal.settings.warm.prefetch_distance = 4096;
		found = rehearse(&rehearsal, 1).counters;

		assert_int_equal(found.outcomes[LINKMMU_L1_HIT], found.requests);
		assert_int_equal(found.prefetch_useful + found.prefetch_redundant,
				 found.prefetches);
		useful += found.prefetch_useful;
		graph_free(&rehearsal.graph);
	}
	assert_int_not_equal(useful, 0);
}

static void make_it_hard(struct dice *dice, struct rehearsal *rehearsal)
{
	struct warm_settings *warm = &rehearsal->settings.warm;

	rehearsal->compute_ps = roll(dice, 3000 * PS_PER_NS) * roll(dice, 2);
	rehearsal->iterations = 1 + roll(dice, 3);
	warm->pretranslate_pages = pick(dice, UNLIMITED, 1, 3);
	warm->prefetch_distance = pick(dice, 1, 2, 9);
	warm->prefetch_level = pick(dice, PREFETCH_TO_L1, PREFETCH_TO_L2);
	warm->map_lead_ps = roll(dice, 3000 * PS_PER_NS) * roll(dice, 2);
	if (one_in(dice, 2))
		rehearsal->settings.mmu.flags |= LINKMMU_CONFIG_FLUSH_ON_MAP;
}

void warmed_runs_do_not_depend_on_the_workers(void **state)
{
	uint64_t late = 0, maps = 0;

	for (uint64_t seed = 0; seed < RUNS; seed++) {
		struct run_result alone, shared, plain;
		struct dice dice = { .state = mix(seed) };
		struct rehearsal rehearsal;

		generate(&dice, &rehearsal);
		make_it_hard(&dice, &rehearsal);
		alone = rehearse(&rehearsal, 1);
		shared = rehearse(&rehearsal, 3);
		assert_int_equal(alone.time_ps, shared.time_ps);
		assert_memory_equal(&alone.counters, &shared.counters, sizeof(alone.counters));

		/* A remedy is no part of the collective. */
		rehearsal.warm = WARM_NONE;
		plain = rehearse(&rehearsal, 1);
		assert_int_equal(alone.ideal_time_ps, plain.ideal_time_ps);
		assert_int_equal(alone.requests_sent, plain.requests_sent);
		assert_int_equal(alone.counters.requests, plain.counters.requests);
		assert_int_equal(alone.bytes_verified, plain.bytes_verified);

		late += alone.counters.prefetch_late;
		maps += alone.counters.maps;
		graph_free(&rehearsal.graph);
	}
	assert_int_not_equal(late, 0);
	assert_int_not_equal(maps, 0);
}
