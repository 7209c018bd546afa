// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Staging, on graphs that no workload makes. */
#include "config/presets.h"
#include "fabric/generate.h"
#include "fabric/suites.h"
#include "fabric/trial.h"
#include "graph/staging/staging.h"

#define RUNS 150

static struct run_result run_staged(struct graph *graph, const struct settings *settings)
{
	struct run_options options = {
		.backend = test_backend(),
		.workers = 1,
		.verify = graph->keeps_expectations,
	};
	struct rank_map map = { .settings = settings };
	struct run_result result;
	struct error error;

	if (staging_apply(graph, map, &error) ||
	    run_once(graph, settings, &options, &result, &error))
		fail_msg("%s", error.message);
	return result;
}

static void staged_graphs_send_and_deliver_the_same(void **state)
{
	uint64_t bytes_verified = 0;

	for (uint64_t seed = 0; seed < RUNS; seed++) {
		struct dice dice = { .state = mix(seed) };
		struct run_result direct, staged;
		struct settings settings;
		struct graph graph;

		generate_settings(&dice, &settings);
		settings.layout_stride = LAYOUT_STRIDE_PACKED;
		generate_graph(&dice, &settings, 200, &graph);
		if (!graph.has_groups) {
			direct = run_staged(&graph, &settings);
			settings.staging.mode = pick(&dice, STAGING_RING, STAGING_HOST);
			settings.staging.slots = pick(&dice, 1, 2, 3, 8);
			settings.staging.size = 8 * settings.fabric.request *
						pick(&dice, 2, 5, 999);
			staged = run_staged(&graph, &settings);

			assert_int_equal(staged.bytes_sent, direct.bytes_sent);
			assert_int_equal(staged.counters.bytes, direct.counters.bytes);
			assert_int_equal(staged.bytes_verified, direct.bytes_verified);
			bytes_verified += staged.bytes_verified;
		}
		graph_free(&graph);
	}
	assert_int_not_equal(bytes_verified, 0);
}

/* The older of two messages for one slot starts 1 ms late; 1 ms of work follows the newer. */
static void a_late_message_does_not_hold_up_an_early_one(void **state)
{
	const uint64_t ms = PS_PER_SECOND / 1000;
	struct location from = location_at(0, BUFFER_INPUT, 0);
	struct location to = location_at(1, BUFFER_OUTPUT, 0);
	struct settings settings;
	struct graph graph;
	struct error error;
	uint32_t before;

	assert_int_equal(settings_init(&settings, &error), 0);
	settings.staging.mode = STAGING_RING;
	settings.staging.slots = 1;

	graph_init(&graph, 2, false);
	before = graph_wait(&graph, 0, ms);
	graph_depend(&graph, before, graph_transfer(&graph, from, to, 64, 0));
	before = graph_transfer(&graph, from, location_after(to, 64), 64, 0);
	graph_depend(&graph, before, graph_wait(&graph, 1, ms));

	assert_in_range(run_staged(&graph, &settings).time_ps, ms, ms + ms / 100);
	graph_free(&graph);
}

int run_staging_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(staged_graphs_send_and_deliver_the_same),
		cmocka_unit_test(a_late_message_does_not_hold_up_an_early_one),
	};

	return cmocka_run_group_tests_name("staged", tests, NULL, NULL);
}
