// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "common.h"
#include "core/pool.h"

#define MOST_UNITS 9
#define TAKERS 100

static void expect_as_an_array(struct kunit *test, struct lmmu_pool *pool)
{
	u64 free_at_ps[MOST_UNITS] = {};
	u64 waited_ps = 0;
	u64 dice = pool->units;

	for (u64 ready_ps = 0; ready_ps < TAKERS; ready_ps++) {
		struct lmmu_offer offer = lmmu_pool_offer(pool, ready_ps, 0, 0);
		u64 *earliest = free_at_ps;

		for (u32 unit = 1; unit < pool->units; unit++)
			if (free_at_ps[unit] < *earliest)
				earliest = &free_at_ps[unit];
		KUNIT_EXPECT_EQ(test, offer.start_ps, max(ready_ps, *earliest));
		waited_ps += offer.start_ps - ready_ps;
		*earliest = offer.start_ps + roll(&dice, 3 * MOST_UNITS);
		lmmu_pool_take(pool, offer, *earliest, ready_ps);
	}
	KUNIT_EXPECT_GT(test, waited_ps, 0);
}

static void a_taker_gets_the_unit_that_is_freed_first(struct kunit *test)
{
	for (u32 units = 1; units <= MOST_UNITS; units++) {
		struct lmmu_pool pool;

		KUNIT_ASSERT_EQ(test, lmmu_pool_init(&pool, units, LMMU_NO_GAPS), LINKMMU_OK);
		expect_as_an_array(test, &pool);
		lmmu_pool_destroy(&pool);
	}
}

static u64 book(struct lmmu_pool *pool, u64 ready_ps, u64 length_ps)
{
	struct lmmu_offer offer = lmmu_pool_offer(pool, ready_ps, length_ps, 0);

	lmmu_pool_take(pool, offer, offer.start_ps + length_ps, 0);
	return offer.start_ps;
}

static void a_taker_that_fits_uses_the_time_before_a_booking(struct kunit *test)
{
	struct lmmu_pool pool;

	KUNIT_ASSERT_EQ(test, lmmu_pool_init(&pool, 1, 10), LINKMMU_OK);
	KUNIT_EXPECT_EQ(test, book(&pool, 100, 10), 100);
	KUNIT_EXPECT_EQ(test, book(&pool, 40, 20), 40);
	KUNIT_EXPECT_EQ(test, book(&pool, 0, 41), 110);
	KUNIT_EXPECT_EQ(test, book(&pool, 1, 40), 60);
	KUNIT_EXPECT_EQ(test, book(&pool, 0, 40), 0);
	KUNIT_EXPECT_EQ(test, book(&pool, 0, 10), 151);
	lmmu_pool_destroy(&pool);
}

static void of_too_many_gaps_the_shortest_is_given_up(struct kunit *test)
{
	struct lmmu_pool pool;

	KUNIT_ASSERT_EQ(test, lmmu_pool_init(&pool, 1, 10), LINKMMU_OK);
	for (u64 i = 0; i <= LMMU_MAX_GAPS; i++)
		book(&pool, 10 + 100 * i, 10);
	KUNIT_EXPECT_EQ(test, book(&pool, 0, 10), 20);
	lmmu_pool_destroy(&pool);
}

static struct kunit_case pool_cases[] = {
	KUNIT_CASE(a_taker_gets_the_unit_that_is_freed_first),
	KUNIT_CASE(a_taker_that_fits_uses_the_time_before_a_booking),
	KUNIT_CASE(of_too_many_gaps_the_shortest_is_given_up),
	{},
};

static struct kunit_suite pool_suite = {
	.name = "linkmmu_pool",
	.test_cases = pool_cases,
};

kunit_test_suite(pool_suite);
