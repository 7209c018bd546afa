// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "common.h"
#include "core/fills.h"

#define FILLS 200

static int fills_test_init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct lmmu_fills), GFP_KERNEL);
	if (!test->priv)
		return -ENOMEM;
	lmmu_fills_init(test->priv, true);
	return 0;
}

static void fills_test_exit(struct kunit *test)
{
	if (test->priv)
		lmmu_fills_destroy(test->priv);
}

/* Pages 0 to @count - 1, due at so few times that many tie. The queue grows as they come. */
static void add_pages(struct kunit *test, u32 count, u32 *budget)
{
	u64 dice = 1;

	for (u32 page = 0; page < count; page++) {
		struct lmmu_entry *entry;

		KUNIT_ASSERT_EQ(test, lmmu_fills_reserve(test->priv, 1, budget), LINKMMU_OK);
		entry = lmmu_fills_new(test->priv);
		*entry = (struct lmmu_entry){ .tag = tag_of_page(page), .due_ps = roll(&dice, 20) };
		lmmu_fills_add(test->priv, entry);
	}
}

static void expect_in_order(struct kunit *test, u32 count)
{
	struct lmmu_fills *fills = test->priv;
	struct lmmu_entry last = {}, next;

	KUNIT_ASSERT_EQ(test, fills->count, count);
	for (; count; count--, last = next) {
		u64 due_ps = fills->next_due_ps;

		lmmu_fills_take_next(fills, &next);
		KUNIT_ASSERT_EQ(test, next.due_ps, due_ps);
		KUNIT_ASSERT_GE(test, next.due_ps, last.due_ps);
		KUNIT_ASSERT_TRUE(test, next.due_ps > last.due_ps || next.tag > last.tag);
		KUNIT_ASSERT_NULL(test, lmmu_fills_find(fills, next.tag));
	}
	KUNIT_EXPECT_EQ(test, fills->next_due_ps, U64_MAX);
}

static void fills_leave_by_time_and_then_by_order(struct kunit *test)
{
	u32 budget = FILLS;

	add_pages(test, FILLS, &budget);
	expect_in_order(test, FILLS);
}

static void a_cancel_drops_the_pages_that_it_touches(struct kunit *test)
{
	u32 budget = FILLS;

	add_pages(test, FILLS, &budget);
	lmmu_fills_cancel(test->priv, 51 * PAGE_4K - 1, 99 * PAGE_4K);
	for (u32 page = 0; page < FILLS; page++) {
		bool gone = !lmmu_fills_find(test->priv, tag_of_page(page));

		KUNIT_EXPECT_EQ_MSG(test, gone, page >= 50 && page <= 99, "page %u", page);
	}
	expect_in_order(test, FILLS - 50);
}

static void the_queue_grows_no_further_than_its_budget(struct kunit *test)
{
	u32 budget = 11;

	add_pages(test, 11, &budget);
	KUNIT_EXPECT_EQ(test, budget, 0);
	KUNIT_EXPECT_EQ(test, lmmu_fills_reserve(test->priv, 1, &budget), LINKMMU_ERR_MAX_FILLS);
	expect_in_order(test, 11);
	KUNIT_EXPECT_EQ(test, lmmu_fills_reserve(test->priv, 11, &budget), LINKMMU_OK);
}

static struct kunit_case fills_cases[] = {
	KUNIT_CASE(fills_leave_by_time_and_then_by_order),
	KUNIT_CASE(a_cancel_drops_the_pages_that_it_touches),
	KUNIT_CASE(the_queue_grows_no_further_than_its_budget),
	{},
};

static struct kunit_suite fills_suite = {
	.name = "linkmmu_fills",
	.init = fills_test_init,
	.exit = fills_test_exit,
	.test_cases = fills_cases,
};

kunit_test_suite(fills_suite);
