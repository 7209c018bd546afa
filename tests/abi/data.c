// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads, writes and atomics on pinned memory. */
#include <pthread.h>
#include <stdatomic.h>

#include "abi/suites.h"

static void submit_one(struct linkmmu *mmu, struct linkmmu_burst burst)
{
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);

	assert_accepted(mmu, LINKMMU_SUBMIT, &submit);
}

static void fill(uint32_t *words, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(*words); i++)
		words[i] = i + 1;
}

static void a_burst_follows_its_page_across_pins(void **state)
{
	uint8_t *second = test_pin(*state, PAGE_1G + PAGE_4K, PAGE_4K);
	uint8_t *first = test_pin(*state, PAGE_1G, PAGE_4K);
	uint32_t written[256], read[256] = {};
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, PAGE_4K - 256, written, 64);

	test_map(*state, 0, PAGE_1G, PAGE_2M);
	fill(written, sizeof(written));
	burst.count = sizeof(written) / burst.bytes;
	submit_one(*state, burst);
	assert_memory_equal(first + PAGE_4K - 256, written, 256);
	assert_memory_equal(second, written + 64, 768);
	assert_int_equal(first[PAGE_4K - 257] | second[768], 0);

	burst.op = LINKMMU_OP_READ;
	burst.data = (uintptr_t)read;
	submit_one(*state, burst);
	assert_memory_equal(read, written, sizeof(read));
}

static void a_burst_may_carry_the_most_data(void **state)
{
	uint32_t most = test_limits(*state).max_burst_data;
	void *memory = test_pin(*state, 0, most);
	void *data = test_pages(most);
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, 0, data, PAGE_4K);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);

	test_map(*state, 0, 0, PAGE_1G);
	fill(data, most);
	burst.count = most / PAGE_4K + 1;
	assert_reason(*state, LINKMMU_SUBMIT, &submit, LINKMMU_ERR_MAX_BURST);
	burst.count--;
	submit_one(*state, burst);
	assert_int_equal(memcmp(memory, data, most), 0);
}

static void a_physical_burst_needs_no_mapping_and_no_time(void **state)
{
	char *memory = test_pin(*state, PAGE_2M, PAGE_4K);
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_WRITE, PAGE_2M + 3, "node", 5);
	struct linkmmu_completion done;

	burst.flags = LINKMMU_BURST_PHYSICAL;
	burst.time_ps = 42;
	done = test_request(*state, burst);
	assert_int_equal(done.outcome, LINKMMU_UNTRANSLATED);
	assert_int_equal(done.done_ps, 42);
	assert_string_equal(memory + 3, "node");
	assert_int_equal(test_counters(*state).untranslated, 1);
	assert_int_equal(test_counters(*state).requests, 0);
}

struct atomic_case {
	enum linkmmu_op op;
	uint16_t bytes;
	uint64_t before, operand, compare, after;
};

/* Those of 4 bytes carry junk in their high halves. */
static const struct atomic_case atomic_cases[] = {
	{ LINKMMU_OP_FETCH_ADD, 8, 0xffffffff, 2, 0, 0x100000001 },
	{ LINKMMU_OP_FETCH_ADD, 8, 5, UINT64_MAX, 0, 4 },
	{ LINKMMU_OP_FETCH_ADD, 4, 0xffffffff, 0x700000002, 0, 1 },
	{ LINKMMU_OP_SWAP, 8, 0x100000002, 0x300000004, 0, 0x300000004 },
	{ LINKMMU_OP_SWAP, 4, 0x80000000, 0x700000004, 0, 4 },
	{ LINKMMU_OP_COMPARE_SWAP, 8, 0x100000002, 9, 0x100000002, 9 },
	{ LINKMMU_OP_COMPARE_SWAP, 8, 0x100000002, 9, 2, 0x100000002 },
	{ LINKMMU_OP_COMPARE_SWAP, 4, 2, 0x700000009, 0x700000002, 9 },
	{ LINKMMU_OP_COMPARE_SWAP, 4, 2, 9, 3, 2 },
};

static void store(void *word, uint16_t bytes, uint64_t value)
{
	if (bytes == sizeof(uint32_t))
		*(uint32_t *)word = value;
	else
		*(uint64_t *)word = value;
}

static void atomics_work_in_both_widths(void **state)
{
	uint8_t *memory = test_pin(*state, 0, PAGE_4K);
	uint8_t *expected = test_pages(PAGE_4K);

	test_map(*state, PAGE_4K, 0, PAGE_4K);
	for (size_t i = 0; i < ARRAY_SIZE(atomic_cases); i++) {
		const struct atomic_case *c = &atomic_cases[i];
		struct linkmmu_atomic atomic = { c->operand, c->compare, UINT64_MAX };

		memset(memory, 0xee, 32);
		memset(expected, 0xee, 32);
		store(memory + c->bytes, c->bytes, c->before);
		store(expected + c->bytes, c->bytes, c->after);
		submit_one(*state, valid_burst(c->op, PAGE_4K + c->bytes, &atomic, c->bytes));
		assert_int_equal(atomic.result, c->before);
		assert_memory_equal(memory, expected, 32);
	}
}

static void each_atomic_of_a_burst_has_its_own_operand(void **state)
{
	struct linkmmu_atomic atomics[] = { { .operand = 10 },
					    { .operand = 20 },
					    { .operand = 30 } };
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_FETCH_ADD, 0, atomics, 4);
	uint32_t *words = test_pin(*state, 0, PAGE_4K);

	test_map(*state, 0, 0, PAGE_4K);
	fill(words, PAGE_4K);
	burst.count = ARRAY_SIZE(atomics);
	submit_one(*state, burst);
	for (size_t i = 0; i < ARRAY_SIZE(atomics); i++) {
		assert_int_equal(atomics[i].result, i + 1);
		assert_int_equal(words[i], 11 * (i + 1));
	}
}

struct owner {
	_Atomic uint64_t *word;
	atomic_bool stop;
	uint64_t added;
};

static void *add_until_stopped(void *argument)
{
	struct owner *owner = argument;

	for (; !owner->stop; owner->added++)
		++*owner->word;
	return NULL;
}

static void an_atomic_holds_against_the_memorys_owner(void **state)
{
	const uint64_t enough_races = 5000;
	const uint64_t most_rounds = test_runs(200000, 2000, 100);
	struct linkmmu_atomic add = { .operand = 1 };
	struct owner owner = { .word = test_pin(*state, 0, PAGE_4K) };
	struct linkmmu_burst burst = valid_burst(LINKMMU_OP_FETCH_ADD, 0, &add, 8);
	struct linkmmu_submit submit = abi_submit(&burst, 1, NULL, 0);
	uint64_t added = 0, races = 0;
	pthread_t thread;

	test_map(*state, 0, 0, PAGE_4K);
	assert_int_equal(pthread_create(&thread, NULL, add_until_stopped, &owner), 0);
	/* On a busy machine it takes a while until the two threads run at once. */
	for (; added < most_rounds && races < enough_races; added++) {
		uint64_t undisturbed = add.result + 1;

		if (linkmmu_submit(*state, &submit))
			break;
		races += add.result != undisturbed;
	}
	owner.stop = true;
	pthread_join(thread, NULL);
	assert_int_equal(submit.reason, LINKMMU_OK);
	assert_int_equal(*owner.word, added + owner.added);
}

static void the_same_npa_on_two_files_is_different_memory(void **state)
{
	struct linkmmu *mmus[] = { *state, test_open() };
	char *memory[2];

	for (int i = 0; i < 2; i++) {
		memory[i] = test_pin(mmus[i], 0, PAGE_4K);
		test_map(mmus[i], PAGE_1G, 0, PAGE_2M);
	}
	submit_one(mmus[0], valid_burst(LINKMMU_OP_WRITE, PAGE_1G, "one", 4));
	submit_one(mmus[1], valid_burst(LINKMMU_OP_WRITE, PAGE_1G, "two", 4));
	assert_string_equal(memory[0], "one");
	assert_string_equal(memory[1], "two");
	linkmmu_close(mmus[1]);
}

/* The first round walks, and the second hits. */
static void npas_that_differ_in_bit_56_are_different_memory(void **state)
{
	const uint64_t bit_56 = 1ULL << 56;
	char *low = test_pin(*state, bit_56, PAGE_4K);
	char *high = test_pin(*state, 0, PAGE_4K);

	test_map(*state, 0, bit_56, PAGE_4K);
	test_map(*state, bit_56, 0, PAGE_4K);
	for (uint64_t at = 0; at <= 8; at += 8) {
		submit_one(*state, valid_burst(LINKMMU_OP_WRITE, at, "low", 4));
		submit_one(*state, valid_burst(LINKMMU_OP_WRITE, bit_56 + at, "high", 5));
		assert_string_equal(low + at, "low");
		assert_string_equal(high + at, "high");
		test_settle(*state);
	}
	assert_int_equal(test_counters(*state).outcomes[LINKMMU_L1_HIT], 2);
}

static void an_unpin_takes_every_pin_in_its_range(void **state)
{
	struct linkmmu_unpin unpin = valid_unpin(0, LINKMMU_WHOLE_SPACE);

	test_pin(*state, 0, PAGE_4K);
	test_pin(*state, PAGE_2M - PAGE_4K, 2 * PAGE_4K);
	test_pin(*state, LINKMMU_WHOLE_SPACE - PAGE_4K, PAGE_4K);
	assert_int_equal(test_counters(*state).pinned_bytes, 4 * PAGE_4K);
	assert_accepted(*state, LINKMMU_UNPIN, &unpin);
	assert_int_equal(unpin.unpinned_bytes, 4 * PAGE_4K);
	assert_int_equal(test_counters(*state).pinned_bytes, 0);
}

int run_data_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(a_burst_follows_its_page_across_pins),
		mmu_test(a_burst_may_carry_the_most_data),
		mmu_test(a_physical_burst_needs_no_mapping_and_no_time),
		mmu_test(atomics_work_in_both_widths),
		mmu_test(each_atomic_of_a_burst_has_its_own_operand),
		mmu_test(an_atomic_holds_against_the_memorys_owner),
		mmu_test(the_same_npa_on_two_files_is_different_memory),
		mmu_test(npas_that_differ_in_bit_56_are_different_memory),
		mmu_test(an_unpin_takes_every_pin_in_its_range),
	};

	return cmocka_run_group_tests_name("data", tests, NULL, NULL);
}
