// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What becomes of prefetches, in cases that are worked by hand. */
#include "abi/suites.h"

#define MAPPED_PAGES 8

/* A macro, so that a failure names its line. */
#define assert_fates(mmu, useful, late, redundant, victims)                         \
	do {                                                                        \
		assert_int_equal(test_counters(mmu).prefetch_useful, useful);       \
		assert_int_equal(test_counters(mmu).prefetch_late, late);           \
		assert_int_equal(test_counters(mmu).prefetch_redundant, redundant); \
		assert_int_equal(test_counters(mmu).prefetch_victims, victims);     \
	} while (0)

/* Both levels are fully associative and LRU. */
static struct linkmmu *set_up(void **state, uint32_t l1_entries, uint32_t l2_entries)
{
	struct linkmmu_config config = test_config(*state);

	config.l1.entries = l1_entries;
	config.l1.ways = LINKMMU_WAYS_FULL;
	config.l2.entries = l2_entries;
	config.l2.ways = LINKMMU_WAYS_FULL;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	for (uint64_t page = 0; page < MAPPED_PAGES; page++)
		test_map(*state, page * PAGE_2M, 0, PAGE_2M);
	return *state;
}

static void start_prefetch(struct linkmmu *mmu, uint16_t station, uint64_t page, uint8_t flags)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_PREFETCH, page * PAGE_2M, NULL, 1);

	burst.station = station;
	burst.flags |= flags;
	test_request(mmu, burst);
}

static void prefetch(struct linkmmu *mmu, uint16_t station, uint64_t page)
{
	start_prefetch(mmu, station, page, 0);
	test_settle(mmu);
}

/* With no flag, so that a hit is offered to the fast path. Then all that is under way arrives. */
static enum linkmmu_outcome store(struct linkmmu *mmu, uint16_t station, uint64_t page)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, page * PAGE_2M, NULL, 1);
	struct linkmmu_completion done;

	burst.station = station;
	burst.flags = 0;
	burst.time_ps = test_counters(mmu).clock_ps;
	done = test_request(mmu, burst);
	test_settle(mmu);
	return done.outcome;
}

static void only_the_first_use_counts(void **state)
{
	struct linkmmu *mmu = set_up(state, 4, 4);

	/* The second lets the entry in and touches it, which is no use. */
	prefetch(mmu, 0, 0);
	prefetch(mmu, 0, 0);
	assert_fates(mmu, 0, 0, 1, 0);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_L1_HIT);
	assert_fates(mmu, 1, 0, 1, 0);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_L1_HIT);
	assert_int_equal(store(mmu, 1, 0), LINKMMU_L2_HIT);
	assert_fates(mmu, 1, 0, 1, 0);
}

static void a_late_prefetch_never_becomes_useful(void **state)
{
	struct linkmmu *mmu = set_up(state, 4, 4);

	start_prefetch(mmu, 0, 0, 0);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_L1_PENDING);
	start_prefetch(mmu, 0, 1, 0);
	assert_int_equal(store(mmu, 1, 1), LINKMMU_L2_PENDING);
	assert_int_equal(store(mmu, 1, 0), LINKMMU_L2_HIT);
	assert_int_equal(store(mmu, 0, 1), LINKMMU_L1_HIT);
	assert_fates(mmu, 0, 2, 0, 0);
}

static void stations_that_prefetch_one_page_are_each_useful(void **state)
{
	struct linkmmu *mmu = set_up(state, 4, 4);

	/* A walk, a wait for that walk, and a hit in the L2. */
	start_prefetch(mmu, 0, 0, 0);
	prefetch(mmu, 1, 0);
	prefetch(mmu, 2, 0);
	assert_int_equal(test_counters(mmu).prefetch_walks, 1);
	for (uint16_t station = 0; station < 3; station++) {
		assert_fates(mmu, station, 0, 0, 0);
		assert_int_equal(store(mmu, station, 0), LINKMMU_L1_HIT);
	}
	assert_fates(mmu, 3, 0, 0, 0);
}

static void the_copy_in_the_l2_counts_when_the_l1_has_lost_its_own(void **state)
{
	struct linkmmu *mmu = set_up(state, 1, 4);

	prefetch(mmu, 0, 0);
	store(mmu, 0, 1);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_L2_HIT);
	assert_fates(mmu, 1, 0, 0, 0);
}

static void two_walks_for_one_page_are_two_prefetches(void **state)
{
	struct linkmmu *mmu = set_up(state, 4, 1);

	prefetch(mmu, 0, 0);
	store(mmu, 2, 1);
	prefetch(mmu, 1, 0);
	assert_int_equal(test_counters(mmu).prefetch_walks, 2);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_L1_HIT);
	assert_int_equal(store(mmu, 2, 0), LINKMMU_L2_HIT);
	assert_fates(mmu, 2, 0, 0, 0);
	assert_int_equal(store(mmu, 1, 0), LINKMMU_L1_HIT);
	assert_fates(mmu, 2, 0, 0, 0);
}

static void a_second_prefetch_from_the_l2_is_judged_apart(void **state)
{
	struct linkmmu *mmu = set_up(state, 1, 4);

	prefetch(mmu, 0, 0);
	store(mmu, 0, 1);
	prefetch(mmu, 0, 0);
	assert_int_equal(store(mmu, 1, 0), LINKMMU_L2_HIT);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_L1_HIT);
	assert_fates(mmu, 2, 0, 0, 0);
}

static void redundant_is_judged_at_the_level_aimed_at(void **state)
{
	struct linkmmu *mmu = set_up(state, 4, 4);

	start_prefetch(mmu, 0, 0, LINKMMU_BURST_SKIP_L1);
	start_prefetch(mmu, 0, 0, 0);
	assert_fates(mmu, 0, 0, 0, 0);
	start_prefetch(mmu, 1, 0, LINKMMU_BURST_SKIP_L1);
	start_prefetch(mmu, 0, 0, 0);
	start_prefetch(mmu, 0, MAPPED_PAGES, 0);
	assert_fates(mmu, 0, 0, 3, 0);
}

static void a_victim_counts_once_in_each_tlb(void **state)
{
	struct linkmmu *mmu = set_up(state, 1, 1);

	store(mmu, 0, 0);
	prefetch(mmu, 0, 1);
	assert_int_equal(store(mmu, 1, 0), LINKMMU_WALK);
	assert_fates(mmu, 0, 0, 0, 1);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_L2_HIT);
	assert_fates(mmu, 0, 0, 0, 2);

	/* What requests replace is no victim. */
	assert_int_equal(store(mmu, 0, 1), LINKMMU_WALK);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_WALK);
	assert_fates(mmu, 0, 0, 0, 2);
}

static void the_oldest_victim_is_forgotten(void **state)
{
	struct linkmmu *mmu = set_up(state, 2, 0);

	/* Pages 0, 1 and 2 are replaced, and there is room to remember two. */
	for (uint64_t page = 0; page < 5; page++)
		prefetch(mmu, 0, page);
	store(mmu, 0, 0);
	assert_fates(mmu, 0, 0, 0, 0);
	store(mmu, 0, 1);
	store(mmu, 0, 2);
	assert_fates(mmu, 0, 0, 0, 2);
}

static void a_page_that_came_back_is_no_victim(void **state)
{
	struct linkmmu *mmu = set_up(state, 2, 0);

	for (uint64_t page = 0; page < 4; page++)
		prefetch(mmu, 0, page % 3);
	store(mmu, 0, 3);
	store(mmu, 0, 4);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_WALK);
	assert_fates(mmu, 0, 0, 0, 0);
}

static void an_invalidation_ends_prefetches_and_victims(void **state)
{
	struct linkmmu_invalidate invalidate = valid_invalidate(0, 2 * PAGE_2M);
	struct linkmmu *mmu = set_up(state, 1, 1);

	store(mmu, 0, 0);
	prefetch(mmu, 0, 1);
	assert_accepted(mmu, LINKMMU_INVALIDATE, &invalidate);
	assert_int_equal(store(mmu, 0, 1), LINKMMU_WALK);
	assert_int_equal(store(mmu, 0, 0), LINKMMU_WALK);
	assert_fates(mmu, 0, 0, 0, 0);
}

static void the_prefetcher_is_counted_alike(void **state)
{
	struct linkmmu *mmu = set_up(state, 0, 2);
	struct linkmmu_config config = test_config(mmu);

	memcpy(config.prefetcher, "next-page", sizeof("next-page"));
	assert_accepted(mmu, LINKMMU_SET_CONFIG, &config);
	test_touch(mmu, 5 * PAGE_2M);
	assert_int_equal(store(mmu, 0, 6), LINKMMU_L2_PENDING);
	assert_int_equal(store(mmu, 0, 7), LINKMMU_L2_HIT);
	assert_fates(mmu, 1, 1, 1, 0);

	/* Page 7 has replaced it. */
	assert_int_equal(store(mmu, 0, 5), LINKMMU_WALK);
	assert_fates(mmu, 1, 1, 1, 1);
}

int run_prefetch_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(only_the_first_use_counts),
		mmu_test(a_late_prefetch_never_becomes_useful),
		mmu_test(stations_that_prefetch_one_page_are_each_useful),
		mmu_test(the_copy_in_the_l2_counts_when_the_l1_has_lost_its_own),
		mmu_test(two_walks_for_one_page_are_two_prefetches),
		mmu_test(a_second_prefetch_from_the_l2_is_judged_apart),
		mmu_test(redundant_is_judged_at_the_level_aimed_at),
		mmu_test(a_victim_counts_once_in_each_tlb),
		mmu_test(the_oldest_victim_is_forgotten),
		mmu_test(a_page_that_came_back_is_no_victim),
		mmu_test(an_invalidation_ends_prefetches_and_victims),
		mmu_test(the_prefetcher_is_counted_alike),
	};

	return cmocka_run_group_tests_name("prefetches", tests, NULL, NULL);
}
