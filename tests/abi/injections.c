// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Faults on demand. */
#include "abi/suites.h"

static uint64_t warm_and_unmap(struct linkmmu *mmu, uint64_t npa)
{
	struct linkmmu_unmap unmap = valid_unmap(npa, PAGE_2M);

	test_map(mmu, npa, npa, PAGE_2M);
	test_touch(mmu, npa);
	test_settle(mmu);
	assert_accepted(mmu, LINKMMU_UNMAP, &unmap);
	return unmap.done_ps;
}

static void only_the_chosen_invalidation_is_dropped(void **state)
{
	test_inject(*state, LINKMMU_INJECT_DROP_INVALIDATION, 1, 1, 0);
	for (uint64_t page = 0; page < 3; page++) {
		assert_int_equal(warm_and_unmap(*state, page * PAGE_2M) == LINKMMU_NEVER,
				 page == 1);
		test_settle(*state);
		assert_int_equal(test_touch(*state, page * PAGE_2M).flags,
				 page == 1 ? LINKMMU_COMPLETION_STALE : 0);
	}
}

static void a_delayed_invalidation_acts_late(void **state)
{
	uint64_t done_ps;

	test_inject(*state, LINKMMU_INJECT_DELAY_INVALIDATION, 0, 1, 900 * NS);
	done_ps = warm_and_unmap(*state, 0);
	assert_int_equal(done_ps - test_counters(*state).clock_ps, 1000 * NS);
	test_wait(*state, done_ps - 1);
	assert_int_equal(test_touch(*state, 0).status, LINKMMU_STATUS_OKAY);
	test_wait(*state, done_ps);
	assert_int_equal(test_touch(*state, 0).status, LINKMMU_STATUS_DECODE_ERROR);

	done_ps = warm_and_unmap(*state, 0);
	assert_int_equal(done_ps - test_counters(*state).clock_ps, 100 * NS);
}

static void the_nth_map_fails_and_maps_nothing(void **state)
{
	test_inject(*state, LINKMMU_INJECT_FAIL_MAP, 2, 2, 0);
	for (uint64_t page = 0; page < 6; page++) {
		struct linkmmu_map map = valid_map(page * PAGE_2M, 0, PAGE_2M);

		assert_reason(*state, LINKMMU_MAP, &map,
			      page == 2 || page == 3 ? LINKMMU_ERR_INJECTED : LINKMMU_OK);
	}
}

static void a_fault_is_forced_in_the_middle_of_a_burst_of_hits(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, 0, "abcdef", 1);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	char *memory = test_pin(*state, 0, PAGE_4K);
	struct linkmmu_fault faults[4];

	test_map(*state, 0, 0, PAGE_2M);
	test_touch(*state, 0);
	test_settle(*state);
	test_touch(*state, 0);
	burst.count = 6;
	burst.flags = 0;
	burst.time_ps = test_counters(*state).clock_ps;
	for (int with_data = 1; with_data >= 0; with_data--) {
		test_inject(*state, LINKMMU_INJECT_FAULT, 3, 2, LINKMMU_CAUSE_RIGHTS);
		assert_accepted(*state, LINKMMU_SUBMIT, &submit);
		assert_int_equal(linkmmu_read_faults(*state, faults, ARRAY_SIZE(faults)), 2);
		assert_int_equal(faults[0].npa, 3);
		assert_int_equal(faults[1].status, LINKMMU_STATUS_PROTECTION_VIOLATION);
		assert_int_equal(faults[1].flags, LINKMMU_COMPLETION_INJECTED);
		burst.data = 0;
	}
	assert_memory_equal(memory, "abc\0\0f", 6);
}

static void a_reset_and_a_count_of_0_disarm(void **state)
{
	test_inject(*state, LINKMMU_INJECT_FAIL_MAP, 0, 1, 0);
	test_reset(*state);
	test_map(*state, 0, 0, PAGE_2M);
	test_inject(*state, LINKMMU_INJECT_FAULT, 0, 1, LINKMMU_CAUSE_SOURCE);
	test_inject(*state, LINKMMU_INJECT_FAULT, 0, 0, 0);
	assert_int_equal(test_touch(*state, 0).status, LINKMMU_STATUS_OKAY);
}

static void each_kind_refuses_values_that_it_cannot_use(void **state)
{
	static const struct linkmmu_inject cases[] = {
		{ 0, LINKMMU_ERR_LATENCY, LINKMMU_INJECT_DELAY_INVALIDATION,
		  .value = PS_PER_SECOND + 1 },
		{ 0, LINKMMU_ERR_INJECTION, LINKMMU_INJECT_FAIL_MAP, .value = 1 },
		{ 0, LINKMMU_ERR_INJECTION, LINKMMU_INJECT_FAULT, .count = 1 },
		{ 0, LINKMMU_ERR_INJECTION, LINKMMU_INJECT_FAULT,
		  .value = LINKMMU_CAUSE_RETRY + 1 },
		{ 0, LINKMMU_ERR_INJECTION, LINKMMU_INJECT_RESET_PEER, .skip = 1 },
		{ 0, LINKMMU_ERR_SOURCE, LINKMMU_INJECT_RESET_PEER, .value = LINKMMU_SOURCES },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct linkmmu_inject inject = cases[i];

		inject.size = sizeof(inject);
		assert_reason(*state, LINKMMU_INJECT, &inject, cases[i].reason);
	}
}

int run_injection_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(only_the_chosen_invalidation_is_dropped),
		mmu_test(a_delayed_invalidation_acts_late),
		mmu_test(the_nth_map_fails_and_maps_nothing),
		mmu_test(a_fault_is_forced_in_the_middle_of_a_burst_of_hits),
		mmu_test(a_reset_and_a_count_of_0_disarm),
		mmu_test(each_kind_refuses_values_that_it_cannot_use),
	};

	return cmocka_run_group_tests_name("injections", tests, NULL, NULL);
}
