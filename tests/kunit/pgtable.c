// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "common.h"
#include "core/pgtable.h"

#define QUOTA 64
#define MODEL_RANGES 24
#define RANDOM_STEPS 600

static int pgtable_test_init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct lmmu_pgtable), GFP_KERNEL);
	return test->priv && !lmmu_pgtable_init(test->priv, QUOTA) ? 0 : -ENOMEM;
}

/* Whatever a test leaves mapped, one unmap must free every table but the root. */
static void pgtable_test_exit(struct kunit *test)
{
	struct lmmu_pgtable *table = test->priv;

	if (!table || !table->root)
		return;
	lmmu_pgtable_unmap(table, 0, LINKMMU_WHOLE_SPACE);
	KUNIT_EXPECT_EQ(test, table->pages, 1);
	KUNIT_EXPECT_EQ(test, table->folded_pages, 0);
	KUNIT_EXPECT_EQ(test, table->mapped_bytes, 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(table->root, 0, PAGE_4K));
	lmmu_pgtable_destroy(table);
}

/* Not the identity, and as aligned as the NPA. */
static u64 spa_of(u64 npa)
{
	return npa + BIT_ULL(50);
}

static enum linkmmu_reason map(struct lmmu_pgtable *table, struct lmmu_pages pages)
{
	enum linkmmu_reason reason = lmmu_pgtable_prepare(table, pages, false);
	u64 pte = lmmu_pte_make(spa_of(pages.address), LINKMMU_RIGHTS_ALL, LINKMMU_ANY_SOURCE);

	if (!reason)
		lmmu_pgtable_commit(table, pages, pte, lmmu_pte_step(pages.shift));
	return reason;
}

static void a_walk_ends_at_the_first_empty_entry(struct kunit *test)
{
	struct lmmu_pgtable *table = test->priv;

	KUNIT_ASSERT_EQ(test, map(table, (struct lmmu_pages){ 0, PAGE_4K, SHIFT_4K }), LINKMMU_OK);
	KUNIT_EXPECT_EQ(test, table->pages, LMMU_LEVELS);
	for (unsigned int level = 0; level < LMMU_LEVELS; level++) {
		struct lmmu_leaf end = lmmu_pgtable_lookup(table, lmmu_level_size(level));

		KUNIT_EXPECT_EQ(test, end.pte, 0);
		KUNIT_EXPECT_EQ(test, end.shift, lmmu_level_shift(level));
	}
}

static void a_map_past_the_quota_is_rolled_back(struct kunit *test)
{
	struct lmmu_pages pages = { PAGE_2M, (QUOTA - LMMU_LEVELS) * PAGE_2M + PAGE_4K, SHIFT_4K };
	struct lmmu_pgtable *table = test->priv;

	KUNIT_ASSERT_EQ(test, map(table, (struct lmmu_pages){ 0, PAGE_4K, SHIFT_4K }), LINKMMU_OK);
	KUNIT_EXPECT_EQ(test, map(table, pages), LINKMMU_ERR_MAX_TABLE_PAGES);
	KUNIT_EXPECT_EQ(test, table->pages, LMMU_LEVELS);
	KUNIT_EXPECT_EQ(test, table->mapped_bytes, PAGE_4K);
	KUNIT_EXPECT_NE(test, lmmu_pgtable_lookup(table, 0).pte, 0);

	pages.length -= PAGE_4K;
	KUNIT_EXPECT_EQ(test, map(table, pages), LINKMMU_OK);
	KUNIT_EXPECT_EQ(test, table->pages, QUOTA);
}

static void a_cancelled_map_leaves_no_table(struct kunit *test)
{
	struct lmmu_pages pages = { BIT_ULL(48) - PAGE_4K, 2 * PAGE_4K, SHIFT_4K };
	struct lmmu_pgtable *table = test->priv;

	KUNIT_ASSERT_EQ(test, lmmu_pgtable_prepare(table, pages, false), LINKMMU_OK);
	KUNIT_EXPECT_EQ(test, table->pages, 1 + 2 * (LMMU_LEVELS - 1));
	lmmu_pgtable_cancel(table, pages);
	KUNIT_EXPECT_EQ(test, table->pages, 1);
}

static void next_finds_each_leaf_in_order(struct kunit *test)
{
	static const struct lmmu_pages leaves[] = {
		{ PAGE_2M, PAGE_2M, SHIFT_2M },
		{ BIT_ULL(56), PAGE_1G, SHIFT_1G },
		{ BIT_ULL(56) + PAGE_1G, 16 * PAGE_4K, SHIFT_64K },
		{ LINKMMU_WHOLE_SPACE - PAGE_4K, PAGE_4K, SHIFT_4K },
	};
	struct lmmu_pgtable *table = test->priv;
	u64 address = PAGE_2M + PAGE_4K;

	for (int i = 0; i < ARRAY_SIZE(leaves); i++)
		KUNIT_ASSERT_EQ(test, map(table, leaves[i]), LINKMMU_OK);
	for (int i = 0; i < ARRAY_SIZE(leaves); i++) {
		struct lmmu_leaf leaf = lmmu_pgtable_next(table, &address, LINKMMU_WHOLE_SPACE - 1);

		KUNIT_EXPECT_EQ(test, address, leaves[i].address);
		KUNIT_EXPECT_EQ(test, leaf.shift, leaves[i].shift);
		address += leaves[i].length;
	}
	address = 2 * PAGE_2M;
	KUNIT_EXPECT_EQ(test, lmmu_pgtable_next(table, &address, BIT_ULL(56) - 1).pte, 0);
}

static void a_hole_in_a_sparse_map_unfolds_one_path(struct kunit *test)
{
	struct lmmu_pages pages = { 0, BIT_ULL(48), SHIFT_64K, .sparse = true };
	const u64 hole = 5 * PAGE_1G + 7 * PAGE_2M + BIT(SHIFT_64K), end = hole + BIT(SHIFT_64K);
	const u64 tables = 2 + BIT(9) + BIT(18) + BIT(27);
	struct lmmu_pgtable *table = test->priv;

	KUNIT_ASSERT_EQ(test, map(table, pages), LINKMMU_OK);
	KUNIT_EXPECT_EQ(test, table->pages, 1);
	KUNIT_EXPECT_EQ(test, table->pages + table->folded_pages, tables);
	KUNIT_EXPECT_EQ(test, lmmu_pgtable_span(table, hole), pages.length);

	table->max_pages = LMMU_LEVELS - 1;
	KUNIT_EXPECT_EQ(test, lmmu_pgtable_isolate(table, hole, end - hole),
			LINKMMU_ERR_MAX_TABLE_PAGES);
	table->max_pages++;
	KUNIT_ASSERT_EQ(test, lmmu_pgtable_isolate(table, hole, end - hole), LINKMMU_OK);
	lmmu_pgtable_unmap(table, hole, end - hole);
	KUNIT_EXPECT_EQ(test, table->pages + table->folded_pages, tables);
	KUNIT_EXPECT_EQ(test, lmmu_pgtable_lookup(table, end - 1).pte, 0);
	KUNIT_EXPECT_EQ(test, lmmu_leaf_translate(lmmu_pgtable_lookup(table, end), end),
			spa_of(end));
	KUNIT_EXPECT_EQ(test, lmmu_pgtable_span(table, end), BIT(SHIFT_64K));
}

/* The model is an array of what each map added. A length of 0 marks a free place. */
static const struct lmmu_pages *model_find(const struct lmmu_pages *model, u64 address, u64 length)
{
	for (int i = 0; i < MODEL_RANGES; i++)
		if (model[i].length && model[i].address < address + length &&
		    address < model[i].address + model[i].length)
			return &model[i];
	return NULL;
}

/* Near the edges of tables at every level, so that ranges collide and straddle. */
static struct lmmu_pages draw_pages(u64 *dice)
{
	static const u64 slots[] = { 0, 1, LMMU_TABLE_ENTRIES - 1 };
	struct lmmu_pages pages = { .shift = SHIFT_4K + roll(dice, 19), .sparse = roll(dice, 2) };

	pages.address = roll(dice, 2) * BIT_ULL(56);
	for (unsigned int level = 0; level <= lmmu_shift_level(SHIFT_1G); level++)
		pages.address += slots[roll(dice, ARRAY_SIZE(slots))] * lmmu_level_size(level);
	pages.address &= -BIT_ULL(pages.shift);
	pages.length = (1ULL + roll(dice, 2)) << (pages.shift + pages.sparse * roll(dice, 20));
	return pages;
}

static void expect_as_in_model(struct kunit *test, const struct lmmu_pages *model, u64 address)
{
	const struct lmmu_pages *expected = model_find(model, address, 1);
	struct lmmu_leaf leaf = lmmu_pgtable_lookup(test->priv, address);

	KUNIT_ASSERT_EQ_MSG(test, !leaf.pte, !expected, "at %#llx", address);
	if (!expected)
		return;
	KUNIT_ASSERT_EQ(test, leaf.shift, expected->shift);
	KUNIT_ASSERT_EQ(test, lmmu_leaf_translate(leaf, address), spa_of(address));
}

static void unmap_whole(struct kunit *test, struct lmmu_pages *pages)
{
	struct lmmu_pgtable *table = test->priv;
	u64 bytes = 0;

	if (pages->shift > SHIFT_4K)
		KUNIT_ASSERT_EQ(test, lmmu_pgtable_measure(table, pages->address, PAGE_4K, &bytes),
				LINKMMU_ERR_SPLITS_PAGE);
	KUNIT_ASSERT_EQ(test, lmmu_pgtable_measure(table, pages->address, pages->length, &bytes),
			LINKMMU_OK);
	KUNIT_ASSERT_EQ(test, bytes, pages->length);
	lmmu_pgtable_unmap(table, pages->address, pages->length);
	pages->length = 0;
}

static void random_maps_agree_with_a_list(struct kunit *test)
{
	struct lmmu_pages model[MODEL_RANGES] = {};
	struct lmmu_pgtable *table = test->priv;
	unsigned int overlaps = 0;
	u64 dice = 1;

	table->max_pages = U32_MAX;
	for (int step = 0; step < RANDOM_STEPS; step++) {
		struct lmmu_pages *place = &model[roll(&dice, MODEL_RANGES)];
		struct lmmu_pages pages = place->length ? *place : draw_pages(&dice);

		if (place->length) {
			unmap_whole(test, place);
		} else if (model_find(model, pages.address, pages.length)) {
			KUNIT_ASSERT_EQ(test, map(table, pages), LINKMMU_ERR_OVERLAP);
			overlaps++;
		} else {
			KUNIT_ASSERT_EQ(test, map(table, pages), LINKMMU_OK);
			*place = pages;
		}
		expect_as_in_model(test, model, pages.address);
		expect_as_in_model(test, model, pages.address + pages.length - 1);
		expect_as_in_model(test, model, pages.address + pages.length);
		expect_as_in_model(test, model, draw_pages(&dice).address);
	}
	KUNIT_EXPECT_GT(test, overlaps, 0);
	for (int i = 0; i < MODEL_RANGES; i++)
		if (model[i].length)
			unmap_whole(test, &model[i]);
	KUNIT_EXPECT_EQ(test, table->pages, 1);
}

static struct kunit_case pgtable_cases[] = {
	KUNIT_CASE(a_walk_ends_at_the_first_empty_entry),
	KUNIT_CASE(a_map_past_the_quota_is_rolled_back),
	KUNIT_CASE(a_cancelled_map_leaves_no_table),
	KUNIT_CASE(next_finds_each_leaf_in_order),
	KUNIT_CASE(a_hole_in_a_sparse_map_unfolds_one_path),
	KUNIT_CASE(random_maps_agree_with_a_list),
	{},
};

static struct kunit_suite pgtable_suite = {
	.name = "linkmmu_pgtable",
	.init = pgtable_test_init,
	.exit = pgtable_test_exit,
	.test_cases = pgtable_cases,
};

kunit_test_suite(pgtable_suite);
