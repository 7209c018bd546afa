// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The limits that are parameters of the module. */
#include "device/device.h"

/* A file keeps the limits that it was opened with, so the parameter is put back at once. */
static struct linkmmu *open_with(void **state, const char *parameter, uint64_t value)
{
	uint64_t original = read_number(parameter, "");
	struct linkmmu *mmu = NULL;
	int error;

	assert_int_equal(write_number(parameter, value), 0);
	error = linkmmu_open(LINKMMU_BACKEND_KERNEL, &mmu);
	assert_int_equal(write_number(parameter, original), 0);
	assert_int_equal(error, 0);
	*state = mmu;
	return mmu;
}

static void assert_limit(struct linkmmu *mmu, unsigned int command, void *args, const char *name,
			 enum linkmmu_reason reason)
{
	assert_reason(mmu, command, args, reason);
	assert_non_null(strstr(linkmmu_reason_text(reason), name));
}

static void max_entries_holds(void **state)
{
	const uint32_t defaults = 16 * (32 + 256) + 512 + 256 + (16 + 32 + 64 + 128) + 100;
	struct linkmmu *mmu = open_with(state, PARAMETERS "max_entries", defaults);
	struct linkmmu_config config = test_config(mmu);

	assert_int_equal(test_limits(mmu).max_entries, defaults);
	assert_accepted(mmu, LINKMMU_SET_CONFIG, &config);
	config.walkers++;
	assert_limit(mmu, LINKMMU_SET_CONFIG, &config, "max_entries", LINKMMU_ERR_MAX_ENTRIES);
}

static void max_table_pages_holds(void **state)
{
	struct linkmmu *mmu = open_with(state, PARAMETERS "max_table_pages", 6);
	struct linkmmu_map map = valid_map(0, 0, PAGE_4K);

	assert_int_equal(test_limits(mmu).max_table_pages, 6);
	map.length = 2 * PAGE_2M + PAGE_4K;
	assert_limit(mmu, LINKMMU_MAP, &map, "max_table_pages", LINKMMU_ERR_MAX_TABLE_PAGES);
	map.length = 2 * PAGE_2M;
	assert_accepted(mmu, LINKMMU_MAP, &map);
}

static void max_exports_holds(void **state)
{
	struct linkmmu *mmu = open_with(state, PARAMETERS "max_exports", 2);
	struct linkmmu_export export = test_export(mmu, 0, 0);
	struct linkmmu_import_handle import = valid_import(&export, 1);

	assert_int_equal(test_limits(mmu).max_exports, 2);
	assert_accepted(mmu, LINKMMU_IMPORT_HANDLE, &import);
	assert_limit(mmu, LINKMMU_IMPORT_HANDLE, &import, "max_exports", LINKMMU_ERR_MAX_EXPORTS);
	assert_limit(mmu, LINKMMU_EXPORT, &export, "max_exports", LINKMMU_ERR_MAX_EXPORTS);
	test_inject(mmu, LINKMMU_INJECT_RESET_PEER, 0, 0, 1);
	assert_accepted(mmu, LINKMMU_EXPORT, &export);
}

/* Each cold page waits in an L1 and in the L2. */
static void max_fills_holds(void **state)
{
	struct linkmmu *mmu = open_with(state, PARAMETERS "max_fills", 8);
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 4 * PAGE_4K, NULL, 1);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	struct linkmmu_map map = valid_map(0, 0, PAGE_4K);
	struct linkmmu_reset reset = { .size = sizeof(reset) };

	assert_int_equal(test_limits(mmu).max_fills, 8);
	map.length = PAGE_2M;
	assert_accepted(mmu, LINKMMU_MAP, &map);
	for (uint64_t page = 0; page < 4; page++)
		test_touch(mmu, page * PAGE_4K);
	assert_limit(mmu, LINKMMU_SUBMIT, &submit, "max_fills", LINKMMU_ERR_MAX_FILLS);

	/* Fills that are due take no room. */
	burst.flags = 0;
	burst.time_ps = PS_PER_SECOND;
	assert_accepted(mmu, LINKMMU_SUBMIT, &submit);

	/* Another station has no room until a reset takes it from the first. */
	burst.station = 1;
	assert_limit(mmu, LINKMMU_SUBMIT, &submit, "max_fills", LINKMMU_ERR_MAX_FILLS);
	assert_accepted(mmu, LINKMMU_RESET, &reset);
	assert_accepted(mmu, LINKMMU_SUBMIT, &submit);
}

static void a_hardware_prefetch_past_max_fills_is_dropped(void **state)
{
	struct linkmmu *mmu = open_with(state, PARAMETERS "max_fills", 8);
	struct linkmmu_config config = test_config(mmu);
	struct linkmmu_map map = valid_map(0, 0, PAGE_4K);

	strcpy(config.prefetcher, "next-page");
	assert_accepted(mmu, LINKMMU_SET_CONFIG, &config);
	map.length = PAGE_2M;
	assert_accepted(mmu, LINKMMU_MAP, &map);
	test_touch(mmu, 0);
	assert_int_equal(test_counters(mmu).prefetches, 1);
	assert_int_equal(test_touch(mmu, 8 * PAGE_4K).status, LINKMMU_STATUS_OKAY);
	assert_int_equal(test_counters(mmu).prefetches, 1);
}

static void max_batch_holds(void **state)
{
	struct linkmmu *mmu = open_with(state, PARAMETERS "max_batch", 2);
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	const struct linkmmu_burst bursts[] = { burst, burst, burst };
	struct linkmmu_submit submit = abi_submit(bursts, 3, NULL, 0);

	assert_int_equal(test_limits(mmu).max_batch, 2);
	assert_limit(mmu, LINKMMU_SUBMIT, &submit, "max_batch", LINKMMU_ERR_MAX_BATCH);
	submit.nr_bursts = 2;
	assert_accepted(mmu, LINKMMU_SUBMIT, &submit);
}

static void max_pinned_bytes_holds(void **state)
{
	struct linkmmu *mmu = open_with(state, PARAMETERS "max_pinned_bytes", 2 * PAGE_4K);
	struct linkmmu_pin pin = valid_pin(PAGE_1G, test_pages(PAGE_4K), PAGE_4K);

	assert_int_equal(test_limits(mmu).max_pinned_bytes, 2 * PAGE_4K);
	test_pin(mmu, 0, 2 * PAGE_4K);
	assert_limit(mmu, LINKMMU_PIN, &pin, "max_pinned_bytes", LINKMMU_ERR_MAX_PINNED);
	test_unpin(mmu, 0, 2 * PAGE_4K);
	assert_accepted(mmu, LINKMMU_PIN, &pin);
}

static void a_limit_out_of_range_is_refused(void **state)
{
	assert_int_equal(write_number(PARAMETERS "max_entries", 0), EINVAL);
	assert_int_equal(write_number(PARAMETERS "max_entries", UINT32_MAX), EINVAL);
	assert_int_equal(write_number(PARAMETERS "max_user_instances", 0), EINVAL);
}

/*
 * One GPU of 1024, in the layout that takes the most tables, with buffers of 4 GiB and the
 * largest L2 that the paper tries. All peers arrive at once, on all stations, and all miss.
 */
static void the_defaults_are_above_what_the_largest_pod_needs(void **state)
{
	const uint64_t gpus = LINKMMU_SOURCES, buffer = 4 * PAGE_1G, stride = 2048 * PAGE_1G;
	const struct linkmmu_limits limits = test_limits(*state);
	struct linkmmu_config config = test_config(*state);
	const uint32_t count = gpus * config.stations;
	struct linkmmu_burst *bursts = test_pages(count * sizeof(*bursts));
	struct linkmmu_submit submit = abi_submit(bursts, count, NULL, 0);

	config.l2.entries = 32768;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	for (uint64_t source = 0; source < gpus; source++) {
		struct linkmmu_map map = valid_map(source * stride, 0, PAGE_4K);

		map.length = buffer / gpus;
		assert_int_equal(linkmmu_map(*state, &map), 0);
	}
	for (uint32_t i = 0; i < count; i++) {
		uint16_t station = i / gpus;

		bursts[i] = valid_burst(LINKMMU_OP_WRITE, i % gpus * stride + station * PAGE_4K,
					NULL, 256);
		bursts[i].station = station;
	}
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	assert_int_equal(test_counters(*state).outcomes[LINKMMU_WALK], count);

	/* Input, output and scratch; and several pods at once. */
	assert_true(limits.max_pinned_bytes > 3 * buffer);
	assert_true(limits.max_user_instances > 8 * gpus);
}

#define limit_test(test) cmocka_unit_test_teardown(test, test_teardown_mmu)

int run_parameter_tests(void)
{
	const struct CMUnitTest tests[] = {
		limit_test(max_entries_holds),
		limit_test(max_table_pages_holds),
		limit_test(max_exports_holds),
		limit_test(max_fills_holds),
		limit_test(a_hardware_prefetch_past_max_fills_is_dropped),
		limit_test(max_batch_holds),
		limit_test(max_pinned_bytes_holds),
		mmu_test(the_defaults_are_above_what_the_largest_pod_needs),
		cmocka_unit_test(a_limit_out_of_range_is_refused),
	};

	return cmocka_run_group_tests_name("parameters", tests, NULL, NULL);
}
