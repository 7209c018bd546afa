// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cost/meter.h"
#include "support/system.h"

/* Generous, since compilers differ. A loop over what it should not loop over is far above. */
#define STEPS_FOR_A_REFUSAL 1000
#define STEPS_FOR_A_TABLE (40 * 512)
#define STEPS_FOR_A_MISS 800
#define STEPS_FOR_AN_L2_HIT 250
#define LONGEST_STRETCH 50000

#define MANY (1 << 17)
#define BATCH 1024

static uint64_t steps_of(struct linkmmu *mmu, unsigned int command, void *args,
			 enum linkmmu_reason reason)
{
	uint64_t before = meter.steps;

	linkmmu_ioctl(mmu, command, args);
	assert_int_equal(((struct abi_header *)args)->reason, reason);
	return meter.steps - before;
}

static struct linkmmu_map map_of(uint64_t length)
{
	struct linkmmu_map map = valid_map(0, 0, PAGE_4K);

	map.length = length;
	return map;
}

static void assert_quick(struct linkmmu *mmu, unsigned int command, void *args,
			 enum linkmmu_reason reason)
{
	uint64_t allocations = meter.allocations;

	assert_in_range(steps_of(mmu, command, args, reason), 1, STEPS_FOR_A_REFUSAL);
	assert_int_equal(meter.allocations, allocations);
}

static void what_can_never_fit_is_refused_before_any_work(void **state)
{
	const struct linkmmu_limits limits = test_limits(*state);
	struct linkmmu_pin pin = valid_pin(0, test_pages(PAGE_4K), 2 * limits.max_pinned_bytes);
	struct linkmmu_submit submit = abi_submit(NULL, limits.max_batch + 1, NULL, 0);
	struct linkmmu_map map = map_of(LINKMMU_WHOLE_SPACE);
	struct linkmmu_config config = test_config(*state);

	config.l2.entries = limits.max_entries;
	assert_quick(*state, LINKMMU_SET_CONFIG, &config, LINKMMU_ERR_MAX_ENTRIES);
	assert_quick(*state, LINKMMU_MAP, &map, LINKMMU_ERR_MAX_TABLE_PAGES);
	assert_quick(*state, LINKMMU_PIN, &pin, LINKMMU_ERR_MAX_PINNED);
	assert_quick(*state, LINKMMU_SUBMIT, &submit, LINKMMU_ERR_MAX_BATCH);
}

static void unmapping_or_unpinning_everything_costs_the_tables_that_exist(void **state)
{
	struct linkmmu_unmap unmap = valid_unmap(0, LINKMMU_WHOLE_SPACE);
	struct linkmmu_unpin unpin = valid_unpin(0, LINKMMU_WHOLE_SPACE);

	for (uint64_t pages = 1; pages <= 64; pages *= 8) {
		uint64_t tables;

		for (uint64_t i = 1; i <= pages; i++) {
			uint64_t address = LINKMMU_WHOLE_SPACE / pages * i - PAGE_4K;

			test_map(*state, address, 0, PAGE_4K);
			test_pin(*state, address, PAGE_4K);
		}
		tables = test_counters(*state).table_pages;
		assert_in_range(steps_of(*state, LINKMMU_UNMAP, &unmap, LINKMMU_OK), tables,
				tables * STEPS_FOR_A_TABLE);
		assert_in_range(steps_of(*state, LINKMMU_UNPIN, &unpin, LINKMMU_OK), tables,
				2 * tables * STEPS_FOR_A_TABLE);
	}
}

/* Only its two ends need tables, one at each level below the root. */
static void a_sparse_map_costs_its_ends(void **state)
{
	const uint64_t ends = 2 * 4, allocations = meter.allocations;
	struct linkmmu_map map = map_of(LINKMMU_WHOLE_SPACE - 2 * PAGE_4K);
	struct linkmmu_unmap unmap = valid_unmap(0, LINKMMU_WHOLE_SPACE);

	map.npa = PAGE_4K;
	map.flags |= LINKMMU_MAP_SPARSE;
	assert_in_range(steps_of(*state, LINKMMU_MAP, &map, LINKMMU_OK), ends,
			2 * ends * STEPS_FOR_A_TABLE);
	assert_int_equal(meter.allocations - allocations, ends);
	assert_in_range(steps_of(*state, LINKMMU_UNMAP, &unmap, LINKMMU_OK), ends,
			2 * ends * STEPS_FOR_A_TABLE);
}

static void the_checker_reads_a_table_once_or_without_memory_each_time(void **state)
{
	const uint64_t pages = 20000;
	struct linkmmu_unpin unpin = valid_unpin(0, PAGE_4K);
	uint64_t steps = 0;

	unpin.flags = LINKMMU_UNPIN_UNBACKED;
	for (uint64_t page = 0; page < pages; page++)
		test_map(*state, page * PAGE_4K, (pages - page) * PAGE_4K, PAGE_4K);
	meter.no_memory = true;
	for (unpin.spa = 0; unpin.spa <= PAGE_4K; unpin.spa += PAGE_4K)
		assert_true(steps_of(*state, LINKMMU_UNPIN, &unpin, LINKMMU_OK) > pages);
	meter.no_memory = false;
	assert_string_equal(test_violations(*state), "missed_unmap");

	test_reset(*state);
	for (uint64_t page = 1; page < pages - 1; page++) {
		test_unmap(*state, page * PAGE_4K, PAGE_4K);
		unpin.spa = (pages - page) * PAGE_4K;
		steps += steps_of(*state, LINKMMU_UNPIN, &unpin, LINKMMU_OK);
	}
	assert_in_range(steps / pages, 1, STEPS_FOR_A_REFUSAL);
	assert_string_equal(test_violations(*state), "");
}

static void sharing_and_revoking_cost_the_same_however_many_buffers_there_are(void **state)
{
	const uint64_t count = 4096, before = meter.steps;

	for (uint64_t id = 1; id <= count; id++) {
		struct linkmmu_export export = test_export(*state, id * PAGE_4K, id);

		assert_int_equal(test_import(*state, &export, 1), id);
	}
	for (uint64_t id = 1; id <= count; id++) {
		struct linkmmu_unexport unexport = { sizeof(unexport), .export_id = id };
		struct linkmmu_withdraw withdraw = { sizeof(withdraw), .import_id = id };
		struct linkmmu_unpin unpin = valid_unpin(id * PAGE_4K, PAGE_4K);

		unpin.flags = LINKMMU_UNPIN_UNBACKED;
		unpin.buffer = id;
		steps_of(*state, LINKMMU_UNEXPORT, &unexport, LINKMMU_OK);
		assert_int_equal(unexport.importers, 1);
		steps_of(*state, LINKMMU_WITHDRAW, &withdraw, LINKMMU_OK);
		steps_of(*state, LINKMMU_UNPIN, &unpin, LINKMMU_OK);
		unexport.flags = LINKMMU_UNEXPORT_REUSE;
		steps_of(*state, LINKMMU_UNEXPORT, &unexport, LINKMMU_OK);
	}
	assert_in_range((meter.steps - before) / count, 1, STEPS_FOR_A_REFUSAL);
	assert_string_equal(test_violations(*state), "");
}

static void the_checker_reads_the_tlbs_only_while_an_invalidation_is_owed(void **state)
{
	const uint64_t pages = 512;
	struct linkmmu_unmap unmap = valid_unmap(PAGE_4K, 2 * PAGE_4K);
	struct linkmmu_invalidate invalidate = valid_invalidate(PAGE_4K, PAGE_4K);
	struct linkmmu_map map = map_of(pages * PAGE_4K);

	steps_of(*state, LINKMMU_MAP, &map, LINKMMU_OK);
	for (uint64_t page = 0; page < pages; page++)
		test_touch(*state, page * PAGE_4K);
	unmap.flags |= LINKMMU_MAP_NO_INVALIDATE;
	steps_of(*state, LINKMMU_UNMAP, &unmap, LINKMMU_OK);

	steps_of(*state, LINKMMU_INVALIDATE, &invalidate, LINKMMU_OK);
	map = valid_map(PAGE_4K, PAGE_1G, PAGE_4K);
	assert_true(steps_of(*state, LINKMMU_MAP, &map, LINKMMU_OK) > pages);

	invalidate = valid_invalidate(PAGE_4K, 2 * PAGE_4K);
	steps_of(*state, LINKMMU_INVALIDATE, &invalidate, LINKMMU_OK);
	map = valid_map(2 * PAGE_4K, PAGE_1G + PAGE_4K, PAGE_4K);
	assert_in_range(steps_of(*state, LINKMMU_MAP, &map, LINKMMU_OK), 1, pages / 2);
}

static void invalidating_everything_costs_the_entries_that_are_held(void **state)
{
	struct linkmmu_invalidate invalidate = valid_invalidate(0, LINKMMU_WHOLE_SPACE);
	struct linkmmu_config config = test_config(*state);
	struct linkmmu_map map = map_of(PAGE_1G);

	config.l2.entries = MANY;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	assert_accepted(*state, LINKMMU_MAP, &map);
	assert_quick(*state, LINKMMU_INVALIDATE, &invalidate, LINKMMU_OK);

	/* Free slots go by a word of bits at a time. */
	invalidate.flags = 0;
	for (uint64_t pages = 4096; pages; pages /= 16) {
		for (uint64_t page = 0; page < pages; page++)
			test_touch(*state, page * PAGE_4K);
		invalidate.time_ps += PS_PER_SECOND;
		assert_in_range(steps_of(*state, LINKMMU_INVALIDATE, &invalidate, LINKMMU_OK),
				pages, pages * STEPS_FOR_A_MISS + MANY / 2);
	}
}

/* Without its random half, the hash puts all of these in one bucket. */
static uint64_t steps_of_misses_a_fibonacci_number_apart(uint32_t random)
{
	const uint64_t stride = 433494437 * PAGE_4K;
	struct linkmmu *mmu = test_open();
	struct linkmmu_config config = test_config(mmu);
	uint64_t steps;

	meter.random = random;
	config.l2.entries = 2 * BATCH;
	config.l2.ways = LINKMMU_WAYS_FULL;
	assert_accepted(mmu, LINKMMU_SET_CONFIG, &config);
	for (uint64_t i = 0; i < config.l2.entries; i++)
		test_map(mmu, i * stride, 0, PAGE_4K);
	steps = meter.steps;
	for (uint64_t i = 0; i < config.l2.entries; i++) {
		struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, i * stride, NULL, 1);

		burst.flags = 0;
		burst.time_ps = i * PS_PER_SECOND;
		test_request(mmu, burst);
	}
	steps = meter.steps - steps;
	linkmmu_close(mmu);
	return steps / config.l2.entries;
}

static void chosen_addresses_make_no_long_chains(void **state)
{
	assert_true(steps_of_misses_a_fibonacci_number_apart(0) > 2 * STEPS_FOR_A_MISS);
	for (uint32_t i = 1; i <= 4; i++)
		assert_in_range(steps_of_misses_a_fibonacci_number_apart(i * 0x2545f491), 1,
				STEPS_FOR_A_MISS);
}

/* Bursts of 16 requests, one in each microsecond. Returns the mean. */
static uint64_t steps_of_bursts(struct linkmmu *mmu, uint16_t station, uint64_t first_page,
				uint64_t pages)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 256);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	uint64_t steps = 0;

	burst.flags = 0;
	burst.count = 16;
	burst.station = station;
	burst.time_ps = test_counters(mmu).clock_ps;
	for (uint64_t page = first_page; page < first_page + pages; page++) {
		burst.time_ps += 1000 * NS;
		burst.npa = page * PAGE_4K;
		steps += steps_of(mmu, LINKMMU_SUBMIT, &submit, LINKMMU_OK);
	}
	return steps / pages;
}

static void an_l2_hit_and_those_that_wait_for_it_are_cheap(void **state)
{
	const uint64_t pages = test_config(*state).l2.entries / 2;
	struct linkmmu_map map = map_of(pages * PAGE_4K);

	assert_accepted(*state, LINKMMU_MAP, &map);
	steps_of_bursts(*state, 0, 0, pages);
	assert_in_range(steps_of_bursts(*state, 0, 0, pages), 1, STEPS_FOR_AN_L2_HIT);
	assert_int_equal(test_counters(*state).outcomes[LINKMMU_L2_HIT], pages);
}

/* The queue at station 0 makes the L2 replace thousands of entries that station 1 can still see. */
static void a_station_that_is_far_ahead_does_not_slow_the_others(void **state)
{
	const uint64_t queued = 8 * BATCH;
	struct linkmmu_config config = test_config(*state);
	struct linkmmu_map map = map_of(PAGE_1G);

	config.l1.mshrs = 1;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	assert_accepted(*state, LINKMMU_MAP, &map);
	for (uint64_t page = 0; page < queued; page++)
		test_touch(*state, page * PAGE_4K);
	assert_in_range(steps_of_bursts(*state, 1, queued, BATCH), 1, STEPS_FOR_A_MISS);
}

static void setting_up_and_resetting_cost_the_sets_and_not_the_entries(void **state)
{
	struct linkmmu_reset reset = { .size = sizeof(reset) };
	struct linkmmu_config config = test_config(*state);

	config.l2.entries = MANY;
	config.l2.ways = 64;
	assert_in_range(steps_of(*state, LINKMMU_SET_CONFIG, &config, LINKMMU_OK), 1, MANY / 2);
	test_map(*state, 0, 0, PAGE_4K);
	test_touch(*state, 0);
	assert_in_range(steps_of(*state, LINKMMU_RESET, &reset, LINKMMU_OK), 1, MANY / 2);
}

static void a_long_burst_takes_no_more_memory_than_a_short_one(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 256);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	struct linkmmu_reset reset = { .size = sizeof(reset) };
	uint64_t bytes;

	test_map(*state, 0, 0, PAGE_2M);
	meter = (struct meter){};
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	bytes = meter.bytes;

	assert_accepted(*state, LINKMMU_RESET, &reset);
	burst.count = PAGE_2M / burst.bytes;
	meter = (struct meter){};
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	assert_in_range(meter.bytes, 1, bytes);
}

static void an_owner_who_keeps_writing_cannot_hold_up_an_atomic(void **state)
{
	uint64_t *word = test_pages(PAGE_4K), undisturbed;
	struct linkmmu_atomic atomic = { .operand = 1 };
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_FETCH_ADD, 0, &atomic, sizeof(*word));
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	struct linkmmu_pin pin = valid_pin(0, word, PAGE_4K);

	burst.flags |= LINKMMU_BURST_PHYSICAL;
	assert_accepted(*state, LINKMMU_PIN, &pin);
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	undisturbed = steps_of(*state, LINKMMU_SUBMIT, &submit, LINKMMU_OK);
	meter.busy_word = word;
	meter.writes_left = MANY;
	assert_int_equal(steps_of(*state, LINKMMU_SUBMIT, &submit, LINKMMU_OK), undisturbed);
	meter.writes_left = 0;
	assert_int_equal(*word, 3 + undisturbed);
}

static void a_killed_caller_gets_no_further_than_one_table(void **state)
{
	struct linkmmu_map map = map_of(PAGE_1G);
	struct linkmmu_unmap unmap = valid_unmap(0, PAGE_1G);

	meter.killed = true;
	assert_in_range(steps_of(*state, LINKMMU_MAP, &map, LINKMMU_ERR_KILLED), 1,
			2 * STEPS_FOR_A_TABLE);
	meter.killed = false;
	assert_accepted(*state, LINKMMU_MAP, &map);
	meter.killed = true;
	assert_in_range(steps_of(*state, LINKMMU_UNMAP, &unmap, LINKMMU_ERR_KILLED), 1,
			STEPS_FOR_A_TABLE);
	meter.killed = false;
}

/* A return to user space yields too. */
static void assert_yields(struct linkmmu *mmu, unsigned int command, void *args)
{
	steps_of(mmu, command, args, LINKMMU_OK);
	meter_yield();
	if (meter.longest_stretch > LONGEST_STRETCH)
		fail_msg("command %u took %lu steps without yielding", _IOC_NR(command),
			 meter.longest_stretch);
}

static void miss_many_pages_at_once(struct linkmmu *mmu)
{
	struct linkmmu_burst bursts[BATCH] = {};
	struct linkmmu_submit submit = abi_submit(bursts, BATCH, NULL, 0);

	for (uint64_t page = 0; page < MANY; page++) {
		bursts[page % BATCH] = valid_burst(LINKMMU_OP_READ, page * PAGE_4K, NULL, 1);
		if (page % BATCH == BATCH - 1)
			assert_yields(mmu, LINKMMU_SUBMIT, &submit);
	}
}

/* Takes a large Link MMU through its whole life, with each loop at its longest. */
static void live_large(const char *policy, uint32_t ways)
{
	struct linkmmu_pin pin = valid_pin(0, test_pages(MANY * PAGE_4K), MANY * PAGE_4K);
	struct linkmmu_invalidate invalidate = valid_invalidate(0, PAGE_4K);
	struct linkmmu_unmap unmap = valid_unmap(0, LINKMMU_WHOLE_SPACE);
	struct linkmmu_reset reset = { .size = sizeof(reset) };
	struct linkmmu_map map = map_of(MANY * PAGE_4K);
	struct linkmmu *mmu = test_open();
	struct linkmmu_config config = test_config(mmu);
	uint64_t allocations;

	config.l2.entries = config.pwc_entries[3] = MANY;
	config.l2.ways = ways;
	config.walkers = MANY;
	strcpy(config.l2.policy, policy);
	strcpy(config.prefetcher, "next-page");
	meter = (struct meter){};
	assert_yields(mmu, LINKMMU_SET_CONFIG, &config);
	assert_yields(mmu, LINKMMU_MAP, &map);
	assert_yields(mmu, LINKMMU_PIN, &pin);
	miss_many_pages_at_once(mmu);

	/* One that finds the fills awaited, one that lets them all in, and one that drops them. */
	assert_yields(mmu, LINKMMU_INVALIDATE, &invalidate);
	invalidate.flags = 0;
	invalidate.time_ps = PS_PER_SECOND;
	assert_yields(mmu, LINKMMU_INVALIDATE, &invalidate);
	assert_yields(mmu, LINKMMU_UNMAP, &unmap);
	assert_yields(mmu, LINKMMU_RESET, &reset);
	assert_yields(mmu, LINKMMU_MAP, &map);

	allocations = meter.allocations;
	meter.killed = true;
	linkmmu_close(mmu);
	meter.killed = false;
	meter_yield();
	assert_in_range(meter.longest_stretch, 1, LONGEST_STRETCH);
	assert_int_equal(meter.allocations, allocations);
}

static void no_call_runs_long_without_yielding(void **state)
{
	struct linkmmu_plugin plugin = { .size = sizeof(plugin), .kind = LINKMMU_PLUGIN_POLICY };

	for (; !linkmmu_get_plugin(*state, &plugin); plugin.index++)
		live_large(plugin.name, 1);
	assert_int_not_equal(plugin.index, 0);
	live_large("lru", LINKMMU_WAYS_FULL);
}

static void all_that_outlasts_a_call_is_charged(void **state)
{
	struct linkmmu *mmu;
	char byte;

	meter = (struct meter){};
	mmu = test_open();
	test_map(mmu, 0, 0, PAGE_4K);
	test_pin(mmu, 0, PAGE_4K);
	assert_int_not_equal(meter.allocations, 0);
	assert_int_equal(meter.uncharged, 0);

	/* A batch's own few KiB are the exception. */
	test_request(mmu, valid_burst(LINKMMU_OP_READ, 0, &byte, 1));
	assert_int_equal(meter.uncharged, 1);
	linkmmu_close(mmu);
}

/* With a prefetch, after which a TLB also remembers the pages that prefetches replace. */
static void assert_charged_at_most(struct linkmmu *mmu, struct linkmmu_config *config,
				   uint64_t bytes)
{
	meter = (struct meter){};
	assert_accepted(mmu, LINKMMU_SET_CONFIG, config);
	test_request(mmu, valid_burst(LINKMMU_OP_PREFETCH, 0, NULL, 1));
	assert_in_range(meter.bytes, bytes / 2, bytes);
	assert_int_equal(meter.uncharged, 1);
}

/* One past a power of two has the most buckets, and one way the most sets. */
static void entries_and_walkers_take_no_more_memory_than_the_manual_says(void **state)
{
	struct linkmmu_plugin plugin = { .size = sizeof(plugin), .kind = LINKMMU_PLUGIN_POLICY };
	struct linkmmu_config walkers = test_config(*state), entries = walkers;

	walkers.walkers = MANY + 1;
	assert_charged_at_most(*state, &walkers, 430ULL * MANY);
	entries.l2.entries = MANY + 1;
	entries.l2.ways = 1;
	for (; !linkmmu_get_plugin(*state, &plugin); plugin.index++) {
		strcpy(entries.l2.policy, plugin.name);
		assert_charged_at_most(*state, &entries, 220ULL * MANY);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(what_can_never_fit_is_refused_before_any_work),
		mmu_test(unmapping_or_unpinning_everything_costs_the_tables_that_exist),
		mmu_test(a_sparse_map_costs_its_ends),
		mmu_test(the_checker_reads_a_table_once_or_without_memory_each_time),
		mmu_test(sharing_and_revoking_cost_the_same_however_many_buffers_there_are),
		mmu_test(the_checker_reads_the_tlbs_only_while_an_invalidation_is_owed),
		mmu_test(invalidating_everything_costs_the_entries_that_are_held),
		cmocka_unit_test(chosen_addresses_make_no_long_chains),
		mmu_test(an_l2_hit_and_those_that_wait_for_it_are_cheap),
		mmu_test(a_station_that_is_far_ahead_does_not_slow_the_others),
		mmu_test(setting_up_and_resetting_cost_the_sets_and_not_the_entries),
		mmu_test(a_long_burst_takes_no_more_memory_than_a_short_one),
		mmu_test(an_owner_who_keeps_writing_cannot_hold_up_an_atomic),
		mmu_test(a_killed_caller_gets_no_further_than_one_table),
		mmu_test(no_call_runs_long_without_yielding),
		cmocka_unit_test(all_that_outlasts_a_call_is_charged),
		mmu_test(entries_and_walkers_take_no_more_memory_than_the_manual_says),
	};

	return cmocka_run_group_tests_name("cost", tests, NULL, NULL) != 0;
}
