// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Limits, plug-ins, configuration and reset. */
#include "abi/suites.h"

static void the_defaults_are_the_documented_ones(void **state)
{
	const struct linkmmu_config expected = {
		.size = sizeof(expected),
		.stations = 16,
		.page_size = PAGE_2M,
		.seed = 1,
		.l1 = { 50 * NS, 32, LINKMMU_WAYS_FULL, 256, LINKMMU_INDEX_MODULO, "lru" },
		.l2 = { 100 * NS, 512, 2, 256, LINKMMU_INDEX_MODULO, "lru" },
		.pwc_entries = { 16, 32, 64, 128 },
		.pwc_ways = 2,
		.walkers = 100,
		.pwc_latency_ps = 50 * NS,
		.read_latency_ps = 270 * NS,
		.invalidate_latency_ps = 100 * NS,
		.prefetcher = "none",
	};
	struct linkmmu_config config = test_config(*state);

	assert_memory_equal(&config, &expected, sizeof(config));
}

/* Chooses each plug-in that is listed. The @known ones must come first. */
static void assert_plugins(struct linkmmu *mmu, enum linkmmu_plugin_kind kind,
			   const char *const *known)
{
	struct linkmmu_plugin plugin = { .size = sizeof(plugin), .kind = kind };

	for (; !linkmmu_get_plugin(mmu, &plugin); plugin.index++) {
		struct linkmmu_config config = test_config(mmu);

		if (*known)
			assert_string_equal(plugin.name, *known++);
		memcpy(kind == LINKMMU_PLUGIN_POLICY ? config.l2.policy : config.prefetcher,
		       plugin.name, sizeof(plugin.name));
		assert_int_equal(linkmmu_set_config(mmu, &config), 0);
	}
	assert_null(*known);
	assert_reason(mmu, LINKMMU_GET_PLUGIN, &plugin, LINKMMU_ERR_LAST_PLUGIN);
}

static void plugins_are_listed_and_can_be_chosen(void **state)
{
	assert_plugins(*state, LINKMMU_PLUGIN_POLICY,
		       (const char *[]){ "lru", "fifo", "random", "srrip", NULL });
	assert_plugins(*state, LINKMMU_PLUGIN_PREFETCHER,
		       (const char *[]){ "none", "next-page", NULL });
}

static void a_name_without_a_nul_is_refused(void **state)
{
	struct linkmmu_config config = test_config(*state);

	memset(config.prefetcher, 'n', sizeof(config.prefetcher));
	assert_reason(*state, LINKMMU_SET_CONFIG, &config, LINKMMU_ERR_PLUGIN);
}

static void the_largest_settings_work(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	struct linkmmu_config config = test_config(*state);
	struct linkmmu_limits limits = { .size = sizeof(limits) };

	assert_int_equal(linkmmu_get_limits(*state, &limits), 0);
	config.stations = limits.max_stations;
	config.l1.latency_ps = limits.max_latency_ps;
	config.l2.latency_ps = limits.max_latency_ps;
	config.pwc_latency_ps = limits.max_latency_ps;
	config.read_latency_ps = limits.max_latency_ps;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	test_map(*state, 0, 0, PAGE_4K);

	burst.station = limits.max_stations - 1;
	burst.source = LINKMMU_SOURCES - 1;
	burst.flags = 0;
	burst.time_ps = LINKMMU_TIME_MAX;
	assert_int_equal(test_request(*state, burst).done_ps,
			 LINKMMU_TIME_MAX + (3 + 5) * limits.max_latency_ps);
}

static void configuring_empties_only_the_caches(void **state)
{
	struct linkmmu_counters before, after;
	struct linkmmu_config config, got;
	struct scene scene;

	scene_open(&scene);
	before = test_counters(scene.mmu);
	config = scene_args(&scene, LINKMMU_SET_CONFIG).config;
	assert_accepted(scene.mmu, LINKMMU_SET_CONFIG, &config);
	after = test_counters(scene.mmu);
	assert_memory_equal(&before, &after, sizeof(before));
	got = test_config(scene.mmu);
	assert_memory_equal(&got, &config, sizeof(config));
	assert_int_equal(test_touch(scene.mmu, SCENE_MAPPED).reads, 4);
	scene_close(&scene);
}

static void a_reset_keeps_mappings_and_memory(void **state)
{
	struct linkmmu_counters expected, counters;
	struct linkmmu_fault fault;
	struct scene scene;

	scene_open(&scene);
	test_touch(scene.mmu, SCENE_FREE);
	expected = (struct linkmmu_counters){
		.size = sizeof(expected),
		.id = test_counters(scene.mmu).id,
		.table_pages = 4,
		.mapped_bytes = PAGE_2M,
		.pinned_bytes = SCENE_PINNED,
	};
	test_reset(scene.mmu);
	counters = test_counters(scene.mmu);
	assert_memory_equal(&counters, &expected, sizeof(counters));
	assert_int_equal(linkmmu_read_faults(scene.mmu, &fault, 1), 0);
	assert_int_equal(test_touch(scene.mmu, SCENE_MAPPED).done_ps, 1280 * NS);
	scene_close(&scene);
}

static void ids_are_not_reused(void **state)
{
	uint64_t last = test_counters(*state).id;

	for (int i = 0; i < 3; i++) {
		struct linkmmu *mmu = test_open();
		uint64_t id = test_counters(mmu).id;

		assert_true(id > last);
		last = id;
		linkmmu_close(mmu);
	}
}

static void an_l2_of_32768_holds_32768_pages(void **state)
{
	const uint32_t pages = 32768;
	struct linkmmu_burst *bursts = test_pages(pages * sizeof(*bursts));
	struct linkmmu_submit submit = abi_submit(bursts, pages, NULL, 0);
	struct linkmmu_config config = test_config(*state);
	struct linkmmu_map map = valid_map(0, 0, PAGE_2M);
	struct linkmmu_counters counters;

	config.l1.entries = 0;
	config.l2.entries = pages;
	config.l2.ways = LINKMMU_WAYS_FULL;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	map.length = (pages + 1) * PAGE_2M;
	assert_accepted(*state, LINKMMU_MAP, &map);
	for (uint32_t page = 0; page < pages; page++)
		bursts[page] = valid_burst(LINKMMU_OP_READ, page * PAGE_2M, NULL, 1);
	for (int pass = 0; pass < 2; pass++) {
		assert_accepted(*state, LINKMMU_SUBMIT, &submit);
		test_settle(*state);
	}
	counters = test_counters(*state);
	assert_int_equal(counters.outcomes[LINKMMU_WALK], pages);
	assert_int_equal(counters.outcomes[LINKMMU_L2_HIT], pages);
	assert_int_equal(counters.l2_evictions, 0);

	test_touch(*state, pages * PAGE_2M);
	test_settle(*state);
	assert_int_equal(test_touch(*state, PAGE_2M).outcome, LINKMMU_L2_HIT);
	assert_int_equal(test_touch(*state, 0).outcome, LINKMMU_WALK);
}

int run_control_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(the_defaults_are_the_documented_ones),
		mmu_test(plugins_are_listed_and_can_be_chosen),
		mmu_test(a_name_without_a_nul_is_refused),
		mmu_test(the_largest_settings_work),
		cmocka_unit_test(configuring_empties_only_the_caches),
		cmocka_unit_test(a_reset_keeps_mappings_and_memory),
		mmu_test(ids_are_not_reused),
		mmu_test(an_l2_of_32768_holds_32768_pages),
	};

	return cmocka_run_group_tests_name("control", tests, NULL, NULL);
}
