// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Invalidations that take time, mappings that make accesses retry, and the host's clock. */
#include <time.h>

#include "abi/suites.h"

#define LATENCY (100 * NS)
#define MS (1000000 * NS)

static void warm_pages(struct linkmmu *mmu, unsigned int pages)
{
	test_set_flags(mmu, LINKMMU_CONFIG_TIMED_INVALIDATION);
	for (uint64_t page = 0; page < pages; page++) {
		test_map(mmu, page * PAGE_2M, page * PAGE_2M, PAGE_2M);
		test_touch(mmu, page * PAGE_2M);
	}
	test_settle(mmu);
}

static uint64_t start_unmap(struct linkmmu *mmu, uint64_t npa)
{
	struct linkmmu_unmap unmap = valid_unmap(npa, PAGE_2M);

	assert_accepted(mmu, LINKMMU_UNMAP, &unmap);
	return unmap.done_ps;
}

static void an_old_entry_serves_until_the_invalidation_is_done(void **state)
{
	char *memory = test_pin(*state, 0, PAGE_4K);
	uint64_t done_ps;

	warm_pages(*state, 1);
	done_ps = start_unmap(*state, 0);
	assert_int_equal(done_ps, test_counters(*state).clock_ps + LATENCY);
	test_wait(*state, done_ps - 1);
	assert_int_equal(test_store(*state, 0, 0, 0, 'a'), LINKMMU_STATUS_OKAY);
	test_wait(*state, done_ps);
	assert_int_equal(test_store(*state, 0, 0, 0, 'b'), LINKMMU_STATUS_DECODE_ERROR);
	assert_int_equal(memory[0], 'a');
	assert_string_equal(test_violations(*state), "");
}

static void a_burst_is_cut_where_it_is_done(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 8);
	struct linkmmu_completion done[6];
	struct linkmmu_submit submit = abi_submit(&burst, 1, done, ARRAY_SIZE(done));

	warm_pages(*state, 1);
	start_unmap(*state, 0);
	burst.count = ARRAY_SIZE(done);
	burst.interval_ps = LATENCY / 4;
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	assert_int_equal(done[0].count, 4);
	assert_int_equal(done[0].flags, LINKMMU_COMPLETION_STALE);
	assert_int_equal(test_counters(*state).faults, 2);
}

static void a_burst_that_passes_its_end_hastens_no_other_fill(void **state)
{
	struct linkmmu_burst passing = valid_burst(LINKMMU_OP_READ, 0, NULL, 8);
	struct linkmmu_burst other = valid_burst(LINKMMU_OP_READ, PAGE_2M, NULL, 8);
	struct linkmmu_submit submit = abi_submit(&passing, 1, NULL, 0);
	struct linkmmu_completion done;
	uint64_t due_ps;

	warm_pages(*state, 2);
	other.station = 1;
	due_ps = test_request(*state, other).done_ps;
	test_wait(*state, due_ps - LATENCY);
	assert_int_equal(start_unmap(*state, 0), due_ps);
	passing.count = 2;
	passing.interval_ps = 2 * LATENCY;
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);

	/* Only a burst without flags can take a fast path. */
	other.flags = 0;
	other.time_ps = due_ps - LATENCY;
	done = test_request(*state, other);
	assert_int_equal(done.outcome, LINKMMU_L1_PENDING);
	assert_int_equal(done.done_ps, due_ps);
}

static void a_missing_wait_corrupts_the_next_buffer(void **state)
{
	char *next;

	test_pin(*state, 0, PAGE_4K);
	warm_pages(*state, 1);
	start_unmap(*state, 0);
	test_unpin(*state, 0, PAGE_4K);
	next = test_pin(*state, 0, PAGE_4K);
	test_store(*state, 0, 0, 0, 'x');
	assert_int_equal(next[0], 'x');
	assert_string_equal(test_violations(*state), "missed_wait missed_wait stale_use");
}

static void each_of_many_invalidations_acts_by_its_time(void **state)
{
	uint64_t done_ps[40], start_ps;
	struct linkmmu_config config = test_config(*state);

	config.l1.entries = 64;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	warm_pages(*state, ARRAY_SIZE(done_ps));
	start_ps = test_counters(*state).clock_ps;
	for (size_t page = 0; page < ARRAY_SIZE(done_ps); page++) {
		test_wait(*state, start_ps + page * NS);
		done_ps[page] = start_unmap(*state, page * PAGE_2M);
	}
	/* Only 32 can be under way. */
	for (size_t page = 0; page < ARRAY_SIZE(done_ps); page++) {
		test_wait(*state, done_ps[page] - 1);
		assert_int_equal(!test_touch(*state, page * PAGE_2M).status, page >= 8);
		test_wait(*state, done_ps[page]);
		assert_int_equal(test_touch(*state, page * PAGE_2M).cause, LINKMMU_CAUSE_UNMAPPED);
	}
}

static void remap(struct linkmmu *mmu, uint32_t flags)
{
	struct linkmmu_map map = valid_map(0, 0, PAGE_2M);

	map.flags |= LINKMMU_MAP_REPLACE | LINKMMU_MAP_NO_INVALIDATE | flags;
	assert_accepted(mmu, LINKMMU_MAP, &map);
}

static void retry_acts_at_once_and_is_no_fault(void **state)
{
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = 8 };
	char *memory = test_pin(*state, 0, PAGE_4K);
	struct linkmmu_counters counters;

	warm_pages(*state, 1);
	remap(*state, LINKMMU_MAP_RETRY);
	assert_int_equal(test_store(*state, 0, 0, 0, 'a'), LINKMMU_STATUS_RETRY);
	assert_int_equal(memory[0], 0);
	assert_accepted(*state, LINKMMU_GET_LEAF, &leaf);
	assert_int_equal(leaf.spa, 8);
	remap(*state, 0);
	assert_int_equal(test_store(*state, 0, 0, 0, 'b'), LINKMMU_STATUS_OKAY);

	counters = test_counters(*state);
	assert_int_equal(counters.retries, 1);
	assert_int_equal(counters.faults + counters.stale_uses + counters.violations, 0);
}

static void nothing_caches_a_page_that_retries(void **state)
{
	struct linkmmu_map map = valid_map(PAGE_2M, 0, PAGE_2M);
	struct linkmmu_config config = test_config(*state);
	struct linkmmu_completion done;

	memcpy(config.prefetcher, "next-page", sizeof("next-page"));
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	map.flags |= LINKMMU_MAP_RETRY;
	assert_accepted(*state, LINKMMU_MAP, &map);
	test_map(*state, 0, 0, PAGE_2M);
	test_touch(*state, 0);
	test_request(*state, valid_burst(LINKMMU_OP_PREFETCH, PAGE_2M, NULL, 1));
	for (int i = 0; i < 2; i++) {
		test_settle(*state);
		done = test_touch(*state, PAGE_2M);
		assert_int_equal(done.outcome, LINKMMU_WALK);
		assert_int_equal(done.cause, LINKMMU_CAUSE_RETRY);
	}
}

static uint64_t host_ps(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * 1000000000ULL + now.tv_nsec) * NS;
}

static void the_clock_can_follow_the_hosts(void **state)
{
	uint64_t start_ps = host_ps(), first_ps;
	struct linkmmu_completion done;

	test_wait(*state, PS_PER_SECOND);
	test_set_flags(*state, LINKMMU_CONFIG_HOST_CLOCK);
	test_map(*state, 0, 0, PAGE_2M);
	first_ps = test_touch(*state, 0).arrival_ps;
	test_wait(*state, first_ps + 20 * MS);
	done = test_touch(*state, 0);
	assert_int_equal(done.outcome, LINKMMU_L1_HIT);
	assert_int_equal(done.done_ps - done.arrival_ps, 50 * NS);
	assert_in_range(done.arrival_ps - PS_PER_SECOND, 20 * MS, host_ps() - start_ps);
}

static void under_the_hosts_clock_no_time_is_too_early(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 8);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	struct linkmmu_wait wait = { sizeof(wait), .time_ps = 1000 * PS_PER_SECOND };

	test_set_flags(*state, LINKMMU_CONFIG_HOST_CLOCK);
	burst.count = 2;
	burst.interval_ps = 100 * PS_PER_SECOND;
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 8);
	burst.flags = 0;
	assert_in_range(test_request(*state, burst).arrival_ps, 100 * PS_PER_SECOND,
			200 * PS_PER_SECOND);

	assert_accepted(*state, LINKMMU_WAIT, &wait);
	assert_in_range(wait.left_ps, 900 * PS_PER_SECOND, wait.time_ps - 1);
	assert_true(test_counters(*state).clock_ps < wait.time_ps);
}

int run_timed_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(an_old_entry_serves_until_the_invalidation_is_done),
		mmu_test(a_burst_is_cut_where_it_is_done),
		mmu_test(a_burst_that_passes_its_end_hastens_no_other_fill),
		mmu_test(a_missing_wait_corrupts_the_next_buffer),
		mmu_test(each_of_many_invalidations_acts_by_its_time),
		mmu_test(retry_acts_at_once_and_is_no_fault),
		mmu_test(nothing_caches_a_page_that_retries),
		mmu_test(the_clock_can_follow_the_hosts),
		mmu_test(under_the_hosts_clock_no_time_is_too_early),
	};

	return cmocka_run_group_tests_name("timed", tests, NULL, NULL);
}
