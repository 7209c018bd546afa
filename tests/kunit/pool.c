// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "common.h"
#include "core/pool.h"

#define MOST_UNITS 9
#define TAKERS 100

static void expect_as_an_array(struct kunit *test, struct lmmu_pool *pool)
{
	u64 free_at_ps[MOST_UNITS] = {};
	u64 waited_ps = 0, expected_wait_ps = 0;
	u64 dice = pool->units;

	for (u64 ready_ps = 0; ready_ps < TAKERS; ready_ps++) {
		u64 start_ps = lmmu_pool_wait(pool, ready_ps, &waited_ps);
		u64 *earliest = free_at_ps;

		for (u32 unit = 1; unit < pool->units; unit++)
			if (free_at_ps[unit] < *earliest)
				earliest = &free_at_ps[unit];
		KUNIT_EXPECT_EQ(test, start_ps, max(ready_ps, *earliest));
		expected_wait_ps += start_ps - ready_ps;
		*earliest = start_ps + roll(&dice, 3 * MOST_UNITS);
		lmmu_pool_hold(pool, ready_ps, *earliest);
	}
	KUNIT_EXPECT_GT(test, waited_ps, 0);
	KUNIT_EXPECT_EQ(test, waited_ps, expected_wait_ps);
}

static void a_taker_gets_the_unit_that_is_freed_first(struct kunit *test)
{
	for (u32 units = 1; units <= MOST_UNITS; units++) {
		struct lmmu_pool pool;

		KUNIT_ASSERT_EQ(test, lmmu_pool_init(&pool, units), LINKMMU_OK);
		expect_as_an_array(test, &pool);
		lmmu_pool_destroy(&pool);
	}
}

static struct kunit_case pool_cases[] = {
	KUNIT_CASE(a_taker_gets_the_unit_that_is_freed_first),
	{},
};

static struct kunit_suite pool_suite = {
	.name = "linkmmu_pool",
	.test_cases = pool_cases,
};

kunit_test_suite(pool_suite);
