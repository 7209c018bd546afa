// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The histogram against a sorted list of the same numbers. */
#include "util/histogram.h"

#include "model/dice.h"
#include "unit/unit.h"

ARRAY_STRUCT(numbers, uint64_t);

static int compare_numbers(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Frees both. A quantile is never too low, and the maximum is exact. */
static void check_quantiles(struct histogram *histogram, struct numbers *numbers)
{
	static const uint64_t thousandths[] = { 1, 250, 500, 990, 999 };

	array_sort(numbers, compare_numbers);
	for (size_t i = 0; i < ARRAY_SIZE(thousandths); i++) {
		uint64_t wanted = numbers->items[(numbers->count * thousandths[i] - 1) / 1000];
		uint64_t found = histogram_quantile(histogram, thousandths[i] / 1000.0);

		assert_true(found >= wanted);
		assert_in_range(found - wanted, 0, wanted / 125);
	}
	assert_int_equal(histogram_quantile(histogram, 1), numbers->items[numbers->count - 1]);
	histogram_free(histogram);
	array_free(numbers);
}

static void test_an_empty_one_gives_zero(void **state)
{
	struct histogram histogram = {};

	assert_int_equal(histogram_quantile(&histogram, 0.5), 0);
	histogram_add(&histogram, 7, 1);
	histogram_free(&histogram);
	assert_int_equal(histogram_quantile(&histogram, 1), 0);
}

static void test_a_quantile_turns_at_its_rank(void **state)
{
	struct histogram histogram = {};

	histogram_add(&histogram, 0, 500);
	histogram_add(&histogram, 1, 490);
	histogram_add(&histogram, 255, 9);
	histogram_add(&histogram, UINT64_MAX, 1);
	assert_int_equal(histogram_quantile(&histogram, 0.5), 0);
	assert_int_equal(histogram_quantile(&histogram, 0.99), 1);
	assert_int_equal(histogram_quantile(&histogram, 0.999), 255);
	assert_int_equal(histogram_quantile(&histogram, 1), UINT64_MAX);

	histogram_add(&histogram, 100, 1ULL << 40);
	assert_int_equal(histogram_quantile(&histogram, 0.999), 100);
	histogram_free(&histogram);
}

static void test_numbers_of_every_size(void **state)
{
	struct dice dice = {};

	for (unsigned int bits = 1; bits < 64; bits++) {
		struct histogram histogram = {};
		struct numbers numbers = {};

		for (uint64_t left = 1 + roll(&dice, 2000); left; left--) {
			uint64_t value = roll(&dice, BIT(bits)) * 2 + left % 2;

			histogram_add(&histogram, value, 1);
			list_add(&numbers, value);
		}
		check_quantiles(&histogram, &numbers);
	}
}

/* From few choices, so that the same series comes again, and so do some that differ in one way. */
static void add_some_series(struct dice *dice, struct histogram *histogram, struct numbers *numbers)
{
	uint64_t least = pick(dice, 0, 50000, 1280000), length = pick(dice, 1, 2, 16, 300);
	int64_t step = pick(dice, 0, 1, 2560, 77777);
	uint64_t first = least;

	if (one_in(dice, 2)) {
		first += (length - 1) * step;
		step = -step;
	}
	histogram_add_series(histogram, first, step, length);
	for (uint64_t i = 0; i < length; i++)
		list_add(numbers, first + i * step);
}

static void test_series_count_as_their_numbers_also_in_a_sum(void **state)
{
	for (uint64_t seed = 0; seed < 100; seed++) {
		struct histogram sum = {}, part = {};
		struct dice dice = { .state = seed };
		struct numbers numbers = {};

		for (uint64_t left = 1 + seed; left; left--) {
			add_some_series(&dice, left % 3 ? &sum : &part, &numbers);
			/* Looking must not change what is counted. */
			if (left == 20)
				histogram_quantile(&sum, 0.5);
		}
		assert_true(histogram_add_all(&sum, &part));
		histogram_free(&part);
		check_quantiles(&sum, &numbers);
	}
}

int run_histogram_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_empty_one_gives_zero),
		cmocka_unit_test(test_a_quantile_turns_at_its_rank),
		cmocka_unit_test(test_numbers_of_every_size),
		cmocka_unit_test(test_series_count_as_their_numbers_also_in_a_sum),
	};

	return cmocka_run_group_tests_name("histogram", tests, NULL, NULL);
}
