// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "common.h"
#include "core/sets.h"

#define WAYS 4
#define NO_VICTIM U64_MAX

static void sets_test_exit(struct kunit *test)
{
	if (test->priv)
		lmmu_sets_destroy(test->priv);
}

static struct lmmu_sets *new_sets(struct kunit *test, const char *policy, u32 entries,
				  enum linkmmu_index index)
{
	struct lmmu_sets_config config = { entries, WAYS, index, policy_named(policy) };

	KUNIT_ASSERT_NOT_NULL(test, config.policy);
	test->priv = kunit_kzalloc(test, sizeof(struct lmmu_sets), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, test->priv);
	KUNIT_ASSERT_EQ(test, lmmu_sets_init(test->priv, &config), LINKMMU_OK);
	return test->priv;
}

/* Returns the page that it replaced. */
static u64 insert(struct lmmu_sets *sets, u64 page)
{
	struct lmmu_entry entry = { .tag = tag_of_page(page) }, victim;

	return lmmu_sets_insert(sets, &entry, &victim) ? lmmu_tag_page(victim.tag) : NO_VICTIM;
}

static u32 slot_of(const struct lmmu_sets *sets, u64 page)
{
	return lmmu_slots_find(&sets->slots, tag_of_page(page)) - sets->slots.entries;
}

/* One set, into which pages 0 to 3 came in order, after which 1 and then 0 were hit. */
static struct lmmu_sets *new_used_set(struct kunit *test, const char *policy)
{
	struct lmmu_sets *sets = new_sets(test, policy, WAYS, LINKMMU_INDEX_MODULO);

	for (u64 page = 0; page < WAYS; page++)
		KUNIT_ASSERT_EQ(test, insert(sets, page), NO_VICTIM);
	lmmu_sets_touch(sets, lmmu_sets_find(sets, tag_of_page(1)));
	lmmu_sets_touch(sets, lmmu_sets_find(sets, tag_of_page(0)));
	return sets;
}

/* What pages 10, 11 and so on replace in that set, when none of them is hit. */
#define SCAN 8

static void expect_victims(struct kunit *test, const char *policy, const u64 victims[SCAN])
{
	struct lmmu_sets *sets = new_used_set(test, policy);

	for (int i = 0; i < SCAN; i++) {
		KUNIT_EXPECT_EQ_MSG(test, insert(sets, 10 + i), victims[i], "arrival %d", i);
		KUNIT_EXPECT_NULL(test, lmmu_sets_find(sets, tag_of_page(victims[i])));
	}
}

static void lru_replaces_the_least_recent(struct kunit *test)
{
	expect_victims(test, "lru", (const u64[]){ 2, 3, 1, 0, 10, 11, 12, 13 });
}

static void fifo_ignores_hits(struct kunit *test)
{
	expect_victims(test, "fifo", (const u64[]){ 0, 1, 2, 3, 10, 11, 12, 13 });
}

static void srrip_lets_hits_outlast_a_short_scan(struct kunit *test)
{
	expect_victims(test, "srrip", (const u64[]){ 2, 3, 10, 11, 1, 0, 12, 13 });
}

/* Returns the way that each of 32 arrivals took, two bits for each. */
static u64 draw_ways(struct lmmu_sets *sets, u64 seed)
{
	u64 ways = 0;

	sets->config.seed = seed;
	lmmu_sets_clear(sets);
	for (u64 page = 0; page < WAYS + 32; page++) {
		insert(sets, page);
		ways = ways * WAYS + slot_of(sets, page);
	}
	return ways;
}

static void random_follows_its_seed_and_uses_every_way(struct kunit *test)
{
	struct lmmu_sets *sets = new_sets(test, "random", WAYS, LINKMMU_INDEX_MODULO);
	u64 ways = draw_ways(sets, 1);
	unsigned long used = 0;

	KUNIT_EXPECT_NE(test, draw_ways(sets, 1000), ways);
	KUNIT_EXPECT_EQ(test, draw_ways(sets, 1), ways);
	for (int i = 0; i < 32; i++, ways /= WAYS)
		used |= BIT(ways % WAYS);
	KUNIT_EXPECT_EQ(test, used, BIT(WAYS) - 1);
}

static void a_removed_entry_frees_its_way(struct kunit *test)
{
	struct lmmu_sets *sets = new_used_set(test, "lru");

	lmmu_sets_remove(sets, slot_of(sets, 0));
	KUNIT_EXPECT_NULL(test, lmmu_sets_find(sets, tag_of_page(0)));
	KUNIT_EXPECT_EQ(test, insert(sets, 10), NO_VICTIM);
	KUNIT_EXPECT_EQ(test, insert(sets, 11), 2);
}

static void modulo_puts_a_stride_in_one_set(struct kunit *test)
{
	const u64 stride = 3;
	struct lmmu_sets *sets = new_sets(test, "lru", stride * WAYS, LINKMMU_INDEX_MODULO);

	for (u64 i = 0; i < WAYS; i++)
		KUNIT_EXPECT_EQ(test, insert(sets, i * stride), NO_VICTIM);
	KUNIT_EXPECT_EQ(test, insert(sets, 1), NO_VICTIM);
	KUNIT_EXPECT_EQ(test, insert(sets, WAYS * stride), 0);
}

static void the_hash_spreads_a_stride(struct kunit *test)
{
	const u64 stride = 256;
	struct lmmu_sets *sets = new_sets(test, "lru", stride * WAYS, LINKMMU_INDEX_HASH);

	for (u64 i = 0; i < 32; i++)
		KUNIT_EXPECT_EQ(test, insert(sets, i * stride), NO_VICTIM);
}

static void a_large_cache_finds_all_its_entries_as_it_fills(struct kunit *test)
{
	const u32 entries = 3000;
	struct lmmu_sets *sets = new_sets(test, "lru", entries, LINKMMU_INDEX_MODULO);

	for (u64 page = 0; page < entries; page++) {
		KUNIT_ASSERT_EQ(test, insert(sets, page), NO_VICTIM);
		KUNIT_ASSERT_NOT_NULL(test, lmmu_sets_find(sets, tag_of_page(page / 2)));
	}
	for (u64 page = 0; page < entries; page++)
		KUNIT_ASSERT_EQ(test, insert(sets, entries + page), page);
}

static struct kunit_case sets_cases[] = {
	KUNIT_CASE(lru_replaces_the_least_recent),
	KUNIT_CASE(fifo_ignores_hits),
	KUNIT_CASE(srrip_lets_hits_outlast_a_short_scan),
	KUNIT_CASE(random_follows_its_seed_and_uses_every_way),
	KUNIT_CASE(a_removed_entry_frees_its_way),
	KUNIT_CASE(modulo_puts_a_stride_in_one_set),
	KUNIT_CASE(the_hash_spreads_a_stride),
	KUNIT_CASE(a_large_cache_finds_all_its_entries_as_it_fills),
	{},
};

static struct kunit_suite sets_suite = {
	.name = "linkmmu_sets",
	.exit = sets_test_exit,
	.test_cases = sets_cases,
};

kunit_test_suite(sets_suite);
