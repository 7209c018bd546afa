// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Protection, and the fault queue. */
#include "abi/suites.h"

#define OWNER 1023

static void map_for(struct linkmmu *mmu, uint64_t npa, uint16_t rights, uint16_t source)
{
	struct linkmmu_map map = valid_map(npa, 0, PAGE_4K);

	map.rights = rights;
	map.source = source;
	assert_accepted(mmu, LINKMMU_MAP, &map);
}

static void assert_intruder_refused(struct linkmmu *mmu, uint16_t station,
				    enum linkmmu_outcome outcome)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, 0, "theirs", 7);
	struct linkmmu_completion done;

	burst.station = station;
	burst.source = OWNER / 2;
	done = test_request(mmu, burst);
	assert_int_equal(done.outcome, outcome);
	assert_int_equal(done.status, LINKMMU_STATUS_PROTECTION_VIOLATION);
	assert_int_equal(done.cause, LINKMMU_CAUSE_SOURCE);
	assert_int_equal(done.spa, 0);
}

static void a_forbidden_source_is_refused_however_warm_the_tlb(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, 0, "ours", 5);
	char *memory = test_pin(*state, 0, PAGE_4K);

	map_for(*state, 0, LINKMMU_RIGHTS_ALL, OWNER);
	assert_intruder_refused(*state, 0, LINKMMU_WALK);
	burst.source = OWNER;
	assert_int_equal(test_request(*state, burst).outcome, LINKMMU_WALK);
	assert_intruder_refused(*state, 0, LINKMMU_L1_PENDING);
	assert_intruder_refused(*state, 1, LINKMMU_L2_PENDING);
	test_settle(*state);
	assert_intruder_refused(*state, 0, LINKMMU_L1_HIT);
	assert_intruder_refused(*state, 2, LINKMMU_L2_HIT);
	assert_string_equal(memory, "ours");
}

static void each_operation_needs_its_own_right(void **state)
{
	static const uint16_t needed[] = {
		[LINKMMU_OP_READ] = LINKMMU_RIGHT_READ,
		[LINKMMU_OP_WRITE] = LINKMMU_RIGHT_WRITE,
		[LINKMMU_OP_FETCH_ADD] = LINKMMU_RIGHT_ATOMIC,
		[LINKMMU_OP_SWAP] = LINKMMU_RIGHT_ATOMIC,
		[LINKMMU_OP_COMPARE_SWAP] = LINKMMU_RIGHT_ATOMIC,
		[LINKMMU_OP_PREFETCH] = 0,
	};

	for (uint16_t rights = 0; rights <= LINKMMU_RIGHTS_ALL; rights++) {
		uint64_t npa = rights * PAGE_4K;

		map_for(*state, npa, rights, LINKMMU_ANY_SOURCE);
		for (size_t op = 0; op < ARRAY_SIZE(needed); op++)
			assert_int_equal(test_request(*state, valid_burst(op, npa, NULL, 8)).cause,
					 needed[op] & ~rights ? LINKMMU_CAUSE_RIGHTS :
								LINKMMU_CAUSE_NONE);
	}
}

static void a_fault_leaves_its_data_and_the_batch_alone(void **state)
{
	static const uint8_t statuses[] = {
		LINKMMU_STATUS_OKAY,	     LINKMMU_STATUS_PROTECTION_VIOLATION,
		LINKMMU_STATUS_DECODE_ERROR, LINKMMU_STATUS_TARGET_ABORT,
		LINKMMU_STATUS_OKAY,
	};
	char unmapped[] = "kept", unbacked[] = "kept", read[] = "?????";
	const struct linkmmu_burst bursts[] = {
		valid_burst(LINKMMU_OP_WRITE, 0, "first", 6),
		valid_burst(LINKMMU_OP_WRITE, PAGE_4K, "wrong", 6),
		valid_burst(LINKMMU_OP_READ, 2 * PAGE_4K, unmapped, 4),
		valid_burst(LINKMMU_OP_READ, 3 * PAGE_4K, unbacked, 4),
		valid_burst(LINKMMU_OP_READ, PAGE_4K, read, 5),
	};
	struct linkmmu_completion done[ARRAY_SIZE(bursts)];
	struct linkmmu_submit submit = abi_submit(bursts, ARRAY_SIZE(bursts), done,
						  ARRAY_SIZE(done));

	test_pin(*state, 0, PAGE_4K);
	map_for(*state, 0, LINKMMU_RIGHT_WRITE, LINKMMU_ANY_SOURCE);
	map_for(*state, PAGE_4K, LINKMMU_RIGHT_READ, LINKMMU_ANY_SOURCE);
	test_map(*state, 3 * PAGE_4K, PAGE_4K, PAGE_4K);
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	for (size_t i = 0; i < ARRAY_SIZE(bursts); i++)
		assert_int_equal(done[i].status, statuses[i]);
	assert_string_equal(unmapped, "kept");
	assert_string_equal(unbacked, "kept");
	assert_string_equal(read, "first");
}

static void a_fault_is_queued_with_its_request(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_SWAP, 0x1238, NULL, 8);
	const struct linkmmu_fault expected = {
		.time_ps = 77,
		.npa = 0x1238,
		.station = 3,
		.source = 9,
		.op = LINKMMU_OP_SWAP,
		.status = LINKMMU_STATUS_DECODE_ERROR,
		.cause = LINKMMU_CAUSE_UNMAPPED,
	};
	struct linkmmu_fault faults[2];

	burst.flags = 0;
	burst.time_ps = expected.time_ps;
	burst.station = expected.station;
	burst.source = expected.source;
	test_request(*state, burst);
	test_request(*state, valid_burst(LINKMMU_OP_PREFETCH, 0, NULL, 1));
	assert_int_equal(linkmmu_read_faults(*state, faults, 0), -EINVAL);
	assert_int_equal(linkmmu_read_faults(*state, faults, 2), 1);
	assert_memory_equal(faults, &expected, sizeof(expected));
}

static void poll_reports_faults_while_there_are_any(void **state)
{
	struct linkmmu_fault fault;
	int fd;

	test_touch(*state, 0);
	fd = linkmmu_poll_fd(*state);
	assert_true(test_is_readable(fd));
	test_reset(*state);
	assert_false(test_is_readable(fd));

	test_touch(*state, 0);
	test_touch(*state, 0);
	for (int i = 0; i < 2; i++) {
		assert_true(test_is_readable(fd));
		assert_int_equal(linkmmu_read_faults(*state, &fault, 1), 1);
	}
	assert_false(test_is_readable(fd));
}

static void a_full_queue_drops_new_faults_and_counts_them(void **state)
{
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_READ, 0, NULL, 1);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	uint32_t most = test_limits(*state).max_faults;
	struct linkmmu_fault *faults = test_pages(2 * sizeof(*faults) * most);

	burst.count = most + 5;
	assert_accepted(*state, LINKMMU_SUBMIT, &submit);
	assert_int_equal(test_counters(*state).faults, most + 5);
	assert_int_equal(test_counters(*state).faults_dropped, 5);

	assert_int_equal(linkmmu_read_faults(*state, faults, 1), 1);
	test_touch(*state, 0);
	assert_int_equal(linkmmu_read_faults(*state, faults + 1, most + 1), most);
	for (uint32_t i = 0; i < most; i++) {
		assert_int_equal(faults[i].sequence, i);
		assert_int_equal(faults[i].npa, i);
	}
	assert_int_equal(faults[most].sequence, most + 5);
}

int run_fault_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(a_forbidden_source_is_refused_however_warm_the_tlb),
		mmu_test(each_operation_needs_its_own_right),
		mmu_test(a_fault_leaves_its_data_and_the_batch_alone),
		mmu_test(a_fault_is_queued_with_its_request),
		mmu_test(poll_reports_faults_while_there_are_any),
		mmu_test(a_full_queue_drops_new_faults_and_counts_them),
	};

	return cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}
