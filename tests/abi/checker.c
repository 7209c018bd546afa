// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The checker, for a driver that has only the table and the memory. */
#include "abi/suites.h"
#include "model/dice.h"

#define NPA (5 * PAGE_2M)
#define SPA (9 * PAGE_2M)

static void set_up_buffer(struct linkmmu *mmu)
{
	test_pin(mmu, SPA + PAGE_4K, PAGE_4K);
	test_map(mmu, NPA, SPA, PAGE_2M);
	test_touch(mmu, NPA);
}

static void unmap_quietly(struct linkmmu *mmu, uint64_t npa, uint64_t length)
{
	struct linkmmu_unmap unmap = valid_unmap(npa, length);

	unmap.flags |= LINKMMU_MAP_NO_INVALIDATE;
	assert_accepted(mmu, LINKMMU_UNMAP, &unmap);
}

static const char *free_buffer(struct linkmmu *mmu)
{
	test_unpin(mmu, SPA, PAGE_2M);
	return test_violations(mmu);
}

static void freeing_what_a_leaf_reaches_is_named_and_carried_out(void **state)
{
	struct linkmmu_violation_record record = { .size = sizeof(record) };

	set_up_buffer(*state);
	test_unpin(*state, SPA, PAGE_2M);
	assert_accepted(*state, LINKMMU_READ_VIOLATION, &record);
	assert_int_equal(record.kind, LINKMMU_MISSED_UNMAP);
	assert_int_equal(record.npa, NPA + PAGE_4K);
	assert_int_equal(record.spa, SPA + PAGE_4K);
	assert_int_equal(test_counters(*state).pinned_bytes, 0);

	assert_int_equal(test_store(*state, 0, 0, NPA + PAGE_4K, 1), LINKMMU_STATUS_TARGET_ABORT);
	assert_string_equal(test_violations(*state), "use_after_revoke");
	assert_int_equal(test_counters(*state).violations, 2);
}

static void any_way_of_emptying_the_tlbs_passes(void **state)
{
	struct linkmmu_invalidate all = valid_invalidate(0, LINKMMU_WHOLE_SPACE);

	for (int way = 0; way < 5; way++) {
		set_up_buffer(*state);
		if (way)
			unmap_quietly(*state, NPA, PAGE_2M);
		else
			test_unmap(*state, NPA, PAGE_2M);
		if (way == 1)
			assert_accepted(*state, LINKMMU_INVALIDATE, &all);
		if (way == 2)
			test_reset(*state);
		if (way == 3)
			test_set_flags(*state, 0);
		assert_string_equal(free_buffer(*state), way == 4 ? "missed_invalidate" : "");
	}
}

static void a_page_that_no_tlb_holds_needs_no_invalidation(void **state)
{
	test_pin(*state, SPA, PAGE_4K);
	test_map(*state, NPA, SPA, PAGE_2M);
	unmap_quietly(*state, NPA, PAGE_2M);
	assert_string_equal(free_buffer(*state), "");
}

static void handing_out_what_a_stale_entry_reaches_is_named(void **state)
{
	set_up_buffer(*state);
	test_map(*state, 0, SPA, PAGE_2M);
	assert_string_equal(test_violations(*state), "");
	unmap_quietly(*state, NPA, PAGE_2M);
	test_map(*state, PAGE_2M, SPA, PAGE_2M);
	assert_string_equal(test_violations(*state), "missed_invalidate");
}

static void a_second_release_is_named_unless_the_memory_was_reused(void **state)
{
	struct linkmmu_unpin unpin = valid_unpin(SPA, PAGE_4K);
	struct linkmmu_unpin all = valid_unpin(0, LINKMMU_WHOLE_SPACE);

	assert_reason(*state, LINKMMU_UNPIN, &unpin, LINKMMU_ERR_NOT_PINNED);
	for (int i = 0; i < 2; i++) {
		test_pin(*state, SPA, PAGE_4K);
		assert_accepted(*state, LINKMMU_UNPIN, &unpin);
	}
	assert_reason(*state, LINKMMU_UNPIN, &all, LINKMMU_ERR_NOT_PINNED);
	assert_string_equal(test_violations(*state), "");
	assert_reason(*state, LINKMMU_UNPIN, &unpin, LINKMMU_ERR_NOT_PINNED);
	assert_string_equal(test_violations(*state), "double_release");
}

static void the_flags_say_what_an_unpin_frees(void **state)
{
	struct linkmmu_unpin unpin = valid_unpin(SPA, PAGE_2M);

	set_up_buffer(*state);
	unpin.flags = LINKMMU_UNPIN_KEEP | LINKMMU_UNPIN_UNBACKED;
	assert_reason(*state, LINKMMU_UNPIN, &unpin, LINKMMU_ERR_FLAG_CONFLICT);
	unpin.flags = LINKMMU_UNPIN_KEEP;
	assert_accepted(*state, LINKMMU_UNPIN, &unpin);
	assert_string_equal(test_violations(*state), "");
	unpin.flags = LINKMMU_UNPIN_UNBACKED;
	assert_accepted(*state, LINKMMU_UNPIN, &unpin);
	assert_string_equal(test_violations(*state), "missed_unmap");
}

static void a_final_audit_finds_memory_that_is_left(void **state)
{
	struct linkmmu_audit audit = { sizeof(audit), .flags = LINKMMU_AUDIT_FINAL };

	set_up_buffer(*state);
	assert_accepted(*state, LINKMMU_AUDIT, &audit);
	test_unmap(*state, NPA, PAGE_2M);
	assert_accepted(*state, LINKMMU_AUDIT, &audit);
	test_unpin(*state, SPA, PAGE_2M);
	assert_accepted(*state, LINKMMU_AUDIT, &audit);
	assert_string_equal(test_violations(*state), "never_revoked missed_release");
}

static void a_full_queue_keeps_the_first_and_counts_all(void **state)
{
	struct linkmmu_violation_record record = { .size = sizeof(record) };
	struct linkmmu_audit audit = { sizeof(audit), .flags = LINKMMU_AUDIT_FINAL };
	uint64_t count = 0;

	set_up_buffer(*state);
	for (int i = 0; i < 70; i++)
		assert_accepted(*state, LINKMMU_AUDIT, &audit);
	while (!linkmmu_read_violation(*state, &record))
		assert_int_equal(record.sequence, count++);
	assert_int_equal(count, 64);
	assert_int_equal(test_counters(*state).violations, 70);
}

static void a_leaf_is_found_in_a_huge_table_and_among_many_later_maps(void **state)
{
	struct linkmmu_map huge = valid_map(1ULL << 50, 1ULL << 40, PAGE_4K);
	struct linkmmu_unpin unpin = valid_unpin((1ULL << 49) + PAGE_4K, PAGE_4K);

	huge.flags |= LINKMMU_MAP_SPARSE;
	huge.length = 1ULL << 50;
	assert_accepted(*state, LINKMMU_MAP, &huge);
	unpin.flags = LINKMMU_UNPIN_UNBACKED;
	assert_accepted(*state, LINKMMU_UNPIN, &unpin);
	assert_string_equal(test_violations(*state), "missed_unmap");

	for (uint64_t page = 0; page < 600; page++) {
		test_map(*state, page * PAGE_4K, 2 * (600 - page) * PAGE_4K, PAGE_4K);
		if (page < 508 && page % 100)
			continue;
		for (unsigned int hole = 0; hole < 2; hole++) {
			unpin.spa = (2 * (600 - page) + hole) * PAGE_4K;
			assert_accepted(*state, LINKMMU_UNPIN, &unpin);
		}
		assert_string_equal(test_violations(*state), "missed_unmap");
	}
}

#define SLOTS 6
#define STATIONS 2

/* The first request for a page that is not mapped can still be served by an old entry. */
static bool some_request_gets_to(struct linkmmu *mmu, uint64_t spa)
{
	bool found = false;

	for (unsigned int i = 0; i < SLOTS * STATIONS; i++) {
		struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, i / STATIONS * PAGE_4K,
							 NULL, 1);

		burst.station = i % STATIONS;
		found |= test_request(mmu, burst).spa == spa;
	}
	return found;
}

static void take_random_step(struct linkmmu *mmu, uint64_t random)
{
	uint64_t npa = (random >> 8) % SLOTS * PAGE_4K, spa = (1 + (random >> 16) % 3) * PAGE_4K;
	uint32_t quiet = random >> 24 & LINKMMU_MAP_NO_INVALIDATE;
	struct linkmmu_invalidate invalidate = valid_invalidate(npa, 2 * PAGE_4K);
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, npa, NULL, 1);
	struct linkmmu_unmap unmap = valid_unmap(npa, PAGE_4K);
	struct linkmmu_map map = valid_map(npa, spa, PAGE_4K);

	map.flags |= LINKMMU_MAP_REPLACE | quiet;
	unmap.flags |= quiet;
	burst.station = (random >> 32) % STATIONS;
	if (random % 8 < 2)
		linkmmu_map(mmu, &map);
	else if (random % 8 < 4)
		linkmmu_unmap(mmu, &unmap);
	else if (random % 8 == 4)
		linkmmu_invalidate(mmu, &invalidate);
	else if (random % 8 == 5)
		test_wait(mmu, test_counters(mmu).clock_ps + (random >> 40) % (2000 * NS));
	else
		test_request(mmu, burst);
}

/* The oracle knows nothing of the checker: it tries every address, before and after a flush. */
static void a_free_is_a_violation_just_if_a_request_can_get_there(void **state)
{
	struct linkmmu_unpin unpin = valid_unpin(PAGE_4K, PAGE_4K);
	unsigned int rounds = test_runs(3000, 300, 40), guilty = 0;
	struct linkmmu_config config = test_config(*state);

	config.stations = STATIONS;
	unpin.flags = LINKMMU_UNPIN_UNBACKED;
	for (unsigned int round = 0; round < rounds; round++) {
		bool reported, reached;

		for (unsigned int step = 0; step < 12; step++)
			take_random_step(*state, mix(round * 64ULL + step));
		test_violations(*state);
		assert_accepted(*state, LINKMMU_UNPIN, &unpin);
		reported = strstr(test_violations(*state), "missed_");
		reached = some_request_gets_to(*state, unpin.spa);

		config.flags = round % 2 ? LINKMMU_CONFIG_TIMED_INVALIDATION : 0;
		assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
		reached |= some_request_gets_to(*state, unpin.spa);
		if (reported != reached)
			fail_msg("round %u: reported %d, but reached %d", round, reported, reached);
		guilty += reached;
	}
	assert_in_range(guilty, rounds / 5, rounds - rounds / 10);
}

int run_checker_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(freeing_what_a_leaf_reaches_is_named_and_carried_out),
		mmu_test(any_way_of_emptying_the_tlbs_passes),
		mmu_test(a_page_that_no_tlb_holds_needs_no_invalidation),
		mmu_test(handing_out_what_a_stale_entry_reaches_is_named),
		mmu_test(a_second_release_is_named_unless_the_memory_was_reused),
		mmu_test(the_flags_say_what_an_unpin_frees),
		mmu_test(a_final_audit_finds_memory_that_is_left),
		mmu_test(a_full_queue_keeps_the_first_and_counts_all),
		mmu_test(a_leaf_is_found_in_a_huge_table_and_among_many_later_maps),
		mmu_test(a_free_is_a_violation_just_if_a_request_can_get_there),
	};

	return cmocka_run_group_tests_name("checker", tests, NULL, NULL);
}
