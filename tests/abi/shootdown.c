// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Invalidation, and what happens without it. */
#include "abi/suites.h"

static uint64_t invalidate_page(struct linkmmu *mmu, uint64_t npa)
{
	struct linkmmu_invalidate invalidate = valid_invalidate(npa, 1);

	assert_accepted(mmu, LINKMMU_INVALIDATE, &invalidate);
	return invalidate.done_ps;
}

static void map_and_warm(struct linkmmu *mmu, uint64_t npa)
{
	test_map(mmu, npa, 0, PAGE_2M);
	test_touch(mmu, npa);
	test_settle(mmu);
}

static void an_unmap_invalidates_its_range_alone(void **state)
{
	map_and_warm(*state, 0);
	map_and_warm(*state, PAGE_2M);
	test_unmap(*state, 0, PAGE_2M);
	assert_int_equal(test_touch(*state, 0).cause, LINKMMU_CAUSE_UNMAPPED);
	assert_int_equal(test_touch(*state, PAGE_2M).outcome, LINKMMU_L1_HIT);
}

static void an_invalidation_cancels_fills_and_waits_for_completions(void **state)
{
	test_map(*state, 0, 0, PAGE_2M);
	assert_int_equal(test_touch(*state, 0).done_ps, 1280 * NS);
	assert_int_equal(invalidate_page(*state, 1ULL << 48), 100 * NS);
	assert_int_equal(invalidate_page(*state, PAGE_2M - 1), 1280 * NS);
	test_settle(*state);
	assert_int_equal(test_touch(*state, 0).reads, 4);
}

static void an_invalidation_does_not_wait_for_an_unused_prefetch(void **state)
{
	struct linkmmu_config config = test_config(*state);

	memcpy(config.prefetcher, "next-page", sizeof("next-page"));
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	test_map(*state, 0, 0, PAGE_2M);
	test_map(*state, PAGE_2M, 0, PAGE_2M);
	test_touch(*state, 0);
	assert_int_equal(test_counters(*state).prefetch_walks, 1);
	assert_int_equal(invalidate_page(*state, PAGE_2M), 100 * NS);
}

static void flush_on_map_invalidates_everything(void **state)
{
	struct linkmmu_config config = test_config(*state);

	config.flags = LINKMMU_CONFIG_FLUSH_ON_MAP;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	map_and_warm(*state, 0);
	test_map(*state, 1ULL << 48, 0, PAGE_4K);
	assert_int_equal(test_touch(*state, 0).reads, 4);
	assert_int_equal(test_counters(*state).invalidations, 2);
}

static void a_remap_without_invalidation_serves_the_old_page(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, 0, "late", 5);
	struct linkmmu_map map = valid_map(0, PAGE_2M, PAGE_2M);
	char *old_page = test_pin(*state, 0, PAGE_4K);
	char *new_page = test_pin(*state, PAGE_2M, PAGE_4K);

	map_and_warm(*state, 0);
	map.flags |= LINKMMU_MAP_REPLACE | LINKMMU_MAP_NO_INVALIDATE;
	assert_accepted(*state, LINKMMU_MAP, &map);
	assert_int_equal(test_request(*state, burst).flags, LINKMMU_COMPLETION_STALE);
	assert_string_equal(old_page, "late");
	assert_string_equal(new_page, "");

	invalidate_page(*state, 0);
	assert_int_equal(test_request(*state, burst).flags, 0);
	assert_string_equal(new_page, "late");
	assert_int_equal(test_counters(*state).stale_uses, 1);
}

static void a_stale_entry_never_reaches_unpinned_memory(void **state)
{
	struct linkmmu_unmap unmap = valid_unmap(0, PAGE_2M);
	char *memory = test_pin(*state, 0, PAGE_4K);
	struct linkmmu_completion done;
	struct linkmmu_fault fault;

	map_and_warm(*state, 0);
	test_request(*state, valid_burst(LINKMMU_OP_WRITE, 0, "kept", 5));
	unmap.flags |= LINKMMU_MAP_NO_INVALIDATE;
	assert_accepted(*state, LINKMMU_UNMAP, &unmap);
	test_unpin(*state, 0, PAGE_4K);

	done = test_request(*state, valid_burst(LINKMMU_OP_WRITE, 0, "late", 5));
	assert_int_equal(done.outcome, LINKMMU_L1_HIT);
	assert_int_equal(done.status, LINKMMU_STATUS_TARGET_ABORT);
	assert_int_equal(done.flags, LINKMMU_COMPLETION_STALE);
	assert_string_equal(memory, "kept");
	assert_int_equal(linkmmu_read_faults(*state, &fault, 1), 1);
	assert_int_equal(fault.cause, LINKMMU_CAUSE_NOT_PINNED);
	assert_int_equal(fault.flags, LINKMMU_COMPLETION_STALE);
}

int run_shootdown_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(an_unmap_invalidates_its_range_alone),
		mmu_test(an_invalidation_cancels_fills_and_waits_for_completions),
		mmu_test(an_invalidation_does_not_wait_for_an_unused_prefetch),
		mmu_test(flush_on_map_invalidates_everything),
		mmu_test(a_remap_without_invalidation_serves_the_old_page),
		mmu_test(a_stale_entry_never_reaches_unpinned_memory),
	};

	return cmocka_run_group_tests_name("shootdown", tests, NULL, NULL);
}
