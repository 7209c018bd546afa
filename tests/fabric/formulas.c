// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Graphs so plain that their times can be worked out by hand. */
#include "config/presets.h"
#include "fabric/suites.h"
#include "fabric/trial.h"

#define NS PS_PER_NS
#define FLIGHTS_PS (2430 * NS)
#define CREDIT_TRIP_PS 902560
#define SENDERS 7
#define HOP_PS (1290 * NS)
#define PS_PER_BYTE 10ULL

static struct settings one_plane(void)
{
	struct settings settings;
	struct error error;

	assert_int_equal(settings_init(&settings, &error), 0);
	settings.mmu.stations = 1;
	settings.node_gpus = POD_MAX_GPUS;
	return settings;
}

/* Frees @graph. */
static struct run_result run(struct graph *graph, const struct settings *settings)
{
	struct run_options options = { .backend = test_backend(), .workers = 1 };
	struct run_result result = {};
	struct error error;

	if (graph_finish(graph, &error) || run_once(graph, settings, &options, &result, &error))
		fail_msg("%s", error.message);
	graph_free(graph);
	return result;
}

static struct run_result incast(uint32_t credits, uint64_t bytes)
{
	struct settings settings = one_plane();
	struct graph graph;

	settings.fabric.credits = credits;
	settings.fabric.tags = 1 << 20;
	graph_init(&graph, SENDERS + 1, false);
	for (uint32_t gpu = 0; gpu < SENDERS; gpu++)
		graph_transfer(&graph, location_at(gpu, BUFFER_INPUT, 0),
			       location_at(SENDERS, BUFFER_OUTPUT, gpu * bytes), bytes, 0);
	return run(&graph, &settings);
}

static void credits_hold_an_incast_back(void **state)
{
	const uint64_t bytes = 8 << 20, credits = 2048;
	uint64_t buffers_ps = SENDERS * credits * CREDIT_BYTES * PS_PER_BYTE;
	uint64_t few_ps = SENDERS * bytes / (256 * CREDIT_BYTES) * CREDIT_TRIP_PS;
	struct run_result held = incast(credits, bytes), flooded = incast(UNLIMITED, bytes);

	/* The link stays busy, but the switch holds no more than its inputs' buffers do. */
	assert_int_equal(held.time_ps, FLIGHTS_PS + SENDERS * bytes * PS_PER_BYTE);
	assert_int_equal(flooded.time_ps, held.time_ps);
	assert_true(held.trip_ps[TRIP_SWITCH_QUEUE] < buffers_ps);
	assert_true(flooded.trip_ps[TRIP_SWITCH_QUEUE] > 20 * buffers_ps);
	assert_true(held.credit_wait_ps[HOP_TO_SWITCH] > held.time_ps * 8 / 10);
	assert_int_equal(held.credit_wait_ps[HOP_TO_STATION], 0);

	/* All senders share the one station's credits. */
	assert_in_range(incast(256, bytes).time_ps, few_ps, few_ps + FLIGHTS_PS);
}

static const struct location members[] = { { .gpu = 1 }, { .gpu = 2 }, { .gpu = 3 } };

static void a_multicast_leaves_once(void **state)
{
	struct settings settings = one_plane();
	struct graph graph;
	struct run_result result;

	graph_init(&graph, 4, false);
	graph_multicast(&graph, location_at(0, BUFFER_OUTPUT, 0), members, 3, 65536, 0);
	result = run(&graph, &settings);
	assert_int_equal(result.time_ps, FLIGHTS_PS + 65536 * PS_PER_BYTE);
	assert_int_equal(result.bytes_sent, 3 * 65536);
}

static void a_sum_waits_for_its_last_contribution(void **state)
{
	struct settings settings = one_plane();
	uint64_t loads_ps = 65536 / 256, cold_walk_ps = 1280 * NS;
	struct graph graph;
	struct run_result result;

	/* Only GPU 3 is in another node, and has to walk. */
	settings.node_gpus = 3;
	graph_init(&graph, 4, false);
	graph_switch_sum(&graph, members, 3, location_at(0, BUFFER_OUTPUT, 0), 65536, 0);
	result = run(&graph, &settings);
	assert_int_equal(result.ideal_time_ps,
			 HOP_PS + loads_ps + FLIGHTS_PS + 65536 * PS_PER_BYTE);
	assert_int_equal(result.time_ps, result.ideal_time_ps + cold_walk_ps);
}

static void groups_need_distinct_members(void **state)
{
	static const struct location twice[] = { { .gpu = 1 }, { .gpu = 1 } };

	/* None, only the GPU that starts it, and that one twice. */
	for (uint32_t count = 0; count <= ARRAY_SIZE(twice); count++) {
		struct graph graph;
		struct error error;

		graph_init(&graph, 2, false);
		graph_multicast(&graph, twice[0], twice, count, 1, 0);
		assert_int_equal(graph_finish(&graph, &error), -1);
		graph_free(&graph);
	}
}

static void host_copies_share_an_engine(void **state)
{
	struct location here = location_at(0, BUFFER_INPUT, 0);
	struct location host = location_at(0, BUFFER_SCRATCH, 0);
	struct settings settings = one_plane();
	struct graph graph;

	settings.fabric.copy_bandwidth = 1000000000;
	settings.fabric.copy_latency_ps = 7 * NS;
	graph_init(&graph, 2, false);
	graph_to_host(&graph, here, host, 100);
	graph_from_host(&graph, host, here, 250);
	graph_to_host(&graph, here, host, 200);
	assert_int_equal(run(&graph, &settings).time_ps, (100 + 200 + 7) * NS);
}

int run_formula_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(credits_hold_an_incast_back),
		cmocka_unit_test(a_multicast_leaves_once),
		cmocka_unit_test(a_sum_waits_for_its_last_contribution),
		cmocka_unit_test(groups_need_distinct_members),
		cmocka_unit_test(host_copies_share_an_engine),
	};

	return cmocka_run_group_tests_name("formulas", tests, NULL, NULL);
}
