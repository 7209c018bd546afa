// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "common.h"
#include "core/tlb.h"

#define ENTRIES 2
#define MOST_FILLS 8

struct fixture {
	struct lmmu_tlb tlb;
	u64 evictions;
};

static int tlb_test_init(struct kunit *test)
{
	struct lmmu_sets_config config = { .entries = ENTRIES, .policy = policy_named("lru") };
	struct fixture *fixture = kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);
	u32 budget = MOST_FILLS;

	if (!fixture)
		return -ENOMEM;
	test->priv = &fixture->tlb;
	if (lmmu_tlb_init(&fixture->tlb, &config, true, &fixture->evictions) ||
	    lmmu_fills_reserve(&fixture->tlb.fills, MOST_FILLS, &budget) ||
	    lmmu_history_reserve(&fixture->tlb.history, MOST_FILLS, 0))
		return -ENOMEM;
	return 0;
}

static void tlb_test_exit(struct kunit *test)
{
	if (test->priv)
		lmmu_tlb_destroy(test->priv);
}

static void await(struct lmmu_tlb *tlb, u64 npa, unsigned int shift, u64 due_ps)
{
	struct lmmu_leaf leaf = { lmmu_pte_make(0, LINKMMU_RIGHTS_ALL, 0), shift };

	lmmu_tlb_await(tlb, npa, leaf, due_ps);
}

static struct lmmu_entry *hit_at(struct lmmu_tlb *tlb, u64 npa, u64 time_ps)
{
	struct lmmu_entry *entry = lmmu_tlb_look_up(tlb, npa, time_ps);

	if (!entry || entry->due_ps > time_ps)
		return NULL;
	lmmu_tlb_hit(tlb, entry);
	return entry;
}

static void an_entry_arrives_when_it_is_due(struct kunit *test)
{
	struct lmmu_tlb *tlb = test->priv;

	await(tlb, PAGE_2M, SHIFT_2M, 100);
	KUNIT_EXPECT_NULL(test, hit_at(tlb, PAGE_2M, 99));
	KUNIT_EXPECT_NOT_NULL(test, lmmu_tlb_look_up(tlb, 2 * PAGE_2M - 1, 99));
	KUNIT_EXPECT_NULL(test, lmmu_tlb_look_up(tlb, 2 * PAGE_2M, 99));
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, PAGE_2M, 100));
	KUNIT_EXPECT_EQ(test, tlb->fills.count, 0);
}

static void an_earlier_lookup_sees_the_cache_of_its_own_time(struct kunit *test)
{
	struct lmmu_tlb *tlb = test->priv;

	for (u64 page = 0; page <= ENTRIES; page++)
		await(tlb, page * PAGE_4K, SHIFT_4K, 100 * (page + 1));
	KUNIT_EXPECT_NULL(test, hit_at(tlb, 0, 1000));
	KUNIT_EXPECT_NULL(test, hit_at(tlb, 0, 300));
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, 0, 299));
	KUNIT_EXPECT_NULL(test, hit_at(tlb, 0, 99));
	KUNIT_EXPECT_NULL(test, hit_at(tlb, 2 * PAGE_4K, 299));
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, 2 * PAGE_4K, 300));

	lmmu_tlb_invalidate(tlb, 0, 0, 0);
	KUNIT_EXPECT_NULL(test, hit_at(tlb, 0, 299));
}

static void an_entry_of_two_walks_dates_from_the_earlier(struct kunit *test)
{
	struct lmmu_tlb *tlb = test->priv;

	await(tlb, 0, SHIFT_4K, 500);
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, 0, 500));
	await(tlb, 0, SHIFT_4K, 100);
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, 0, 100));
	KUNIT_EXPECT_EQ(test, lmmu_tlb_busy_until(tlb, 0, 0), 500);
}

static void a_fill_replaces_nothing_until_it_arrives(struct kunit *test)
{
	struct lmmu_tlb *tlb = test->priv;

	await(tlb, 2 * PAGE_4K, SHIFT_4K, 300);
	await(tlb, 0, SHIFT_4K, 100);
	await(tlb, PAGE_4K, SHIFT_4K, 200);
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, 0, 299));
	KUNIT_EXPECT_EQ(test, *tlb->evictions, 0);
	KUNIT_EXPECT_NULL(test, hit_at(tlb, PAGE_4K, 300));
	KUNIT_EXPECT_EQ(test, *tlb->evictions, 1);

	/* What has left counts as part of every range. */
	KUNIT_EXPECT_EQ(test, lmmu_tlb_busy_until(tlb, PAGE_1G, PAGE_1G), 200);
}

static void the_smallest_of_overlapping_entries_wins(struct kunit *test)
{
	struct lmmu_tlb *tlb = test->priv;
	struct lmmu_entry *entry;

	await(tlb, 0, SHIFT_1G, 1);
	await(tlb, 0, SHIFT_4K, 2);
	entry = hit_at(tlb, 0, 2);
	KUNIT_ASSERT_NOT_NULL(test, entry);
	KUNIT_EXPECT_EQ(test, lmmu_entry_leaf(entry).shift, SHIFT_4K);
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, PAGE_4K, 2));
}

static void an_invalidation_drops_held_and_awaited_entries(struct kunit *test)
{
	struct lmmu_tlb *tlb = test->priv;

	await(tlb, 0, SHIFT_2M, 100);
	await(tlb, PAGE_2M, SHIFT_4K, 500);
	await(tlb, PAGE_2M + PAGE_4K, SHIFT_4K, 900);
	KUNIT_EXPECT_EQ(test, lmmu_tlb_busy_until(tlb, PAGE_2M - 1, PAGE_2M), 500);
	lmmu_tlb_invalidate(tlb, 200, PAGE_2M - 1, PAGE_2M);
	KUNIT_EXPECT_NULL(test, hit_at(tlb, 0, 1000));
	KUNIT_EXPECT_NULL(test, hit_at(tlb, PAGE_2M, 1000));
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, PAGE_2M + PAGE_4K, 1000));
	KUNIT_EXPECT_EQ(test, *tlb->evictions, 0);
}

static void a_run_of_leaves_is_one_entry_and_goes_whole(struct kunit *test)
{
	struct lmmu_tlb *tlb = test->priv;

	await(tlb, 17 * PAGE_4K, SHIFT_64K, 1);
	await(tlb, 32 * PAGE_4K, SHIFT_4K, 1);
	for (u64 leaf = 15; leaf <= 33; leaf++)
		KUNIT_EXPECT_EQ(test, !!hit_at(tlb, leaf * PAGE_4K, 1), leaf >= 16 && leaf <= 32);
	lmmu_tlb_invalidate(tlb, 1, 20 * PAGE_4K, 20 * PAGE_4K);
	KUNIT_EXPECT_NULL(test, hit_at(tlb, 16 * PAGE_4K, 1));
	KUNIT_EXPECT_NOT_NULL(test, hit_at(tlb, 32 * PAGE_4K, 1));
}

static struct kunit_case tlb_cases[] = {
	KUNIT_CASE(an_entry_arrives_when_it_is_due),
	KUNIT_CASE(an_earlier_lookup_sees_the_cache_of_its_own_time),
	KUNIT_CASE(an_entry_of_two_walks_dates_from_the_earlier),
	KUNIT_CASE(a_fill_replaces_nothing_until_it_arrives),
	KUNIT_CASE(the_smallest_of_overlapping_entries_wins),
	KUNIT_CASE(an_invalidation_drops_held_and_awaited_entries),
	KUNIT_CASE(a_run_of_leaves_is_one_entry_and_goes_whole),
	{},
};

static struct kunit_suite tlb_suite = {
	.name = "linkmmu_tlb",
	.init = tlb_test_init,
	.exit = tlb_test_exit,
	.test_cases = tlb_cases,
};

kunit_test_suite(tlb_suite);
