// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The page table, as the ioctls show it. */
#include "abi/suites.h"

static void assert_leaf(struct linkmmu *mmu, uint64_t npa, uint64_t spa, uint64_t page_size)
{
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = npa };

	assert_int_equal(linkmmu_get_leaf(mmu, &leaf), 0);
	assert_int_equal(leaf.spa, spa);
	assert_int_equal(leaf.page_size, page_size);
	assert_true(leaf.span >= page_size);
	assert_int_equal(test_touch(mmu, npa).spa, spa);
}

static void leaves_of_all_sizes_mix(void **state)
{
	static const struct {
		uint64_t npa, spa, size, cold_ns;
	} pages[] = {
		{ PAGE_2M - PAGE_4K, 7 * PAGE_4K, PAGE_4K, 1550 },
		{ PAGE_2M, 5 * PAGE_2M, PAGE_2M, 1280 },
		{ PAGE_1G, 3 * PAGE_1G, PAGE_1G, 1010 },
		{ LINKMMU_WHOLE_SPACE - PAGE_4K, LINKMMU_WHOLE_SPACE - PAGE_4K, PAGE_4K, 1550 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		test_map(*state, pages[i].npa, pages[i].spa, pages[i].size);
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		uint64_t last = pages[i].size - 1;

		test_reset(*state);
		assert_int_equal(test_touch(*state, pages[i].npa).done_ps, pages[i].cold_ns * NS);
		assert_leaf(*state, pages[i].npa, pages[i].spa, pages[i].size);
		assert_leaf(*state, pages[i].npa + last, pages[i].spa + last, pages[i].size);
	}
}

/* All sizes side by side: each page starts at its own size. */
static void a_page_of_any_size_takes_one_walk_and_one_entry(void **state)
{
	for (uint64_t size = PAGE_4K; size <= PAGE_1G; size *= 2)
		test_map(*state, size, 5 * size, size);
	for (uint64_t size = PAGE_4K; size <= PAGE_1G; size *= 2) {
		struct linkmmu_completion first;

		test_reset(*state);
		first = test_touch(*state, size + size / 2);
		assert_int_equal(first.reads, size < PAGE_2M ? 5 : size < PAGE_1G ? 4 : 3);
		test_settle(*state);
		assert_leaf(*state, size, 5 * size, size);
		assert_leaf(*state, 2 * size - 1, 6 * size - 1, size);
		assert_int_equal(test_counters(*state).outcomes[LINKMMU_L1_HIT], 2);
		assert_int_equal(test_touch(*state, size - 1).outcome, LINKMMU_WALK);
		assert_int_equal(test_touch(*state, 2 * size).outcome, LINKMMU_WALK);
	}
}

static void a_run_of_leaves_changes_only_as_a_whole(void **state)
{
	const uint64_t size = 256 * PAGE_2M;
	struct linkmmu_invalidate byte = valid_invalidate(2 * size - 1, 1);
	struct linkmmu_unmap front = valid_unmap(0, size + PAGE_2M);
	struct linkmmu_unmap back = valid_unmap(2 * size - PAGE_2M, size);
	struct linkmmu_map leaf = valid_map(size, 0, PAGE_2M);

	test_map(*state, size, 0, size);
	leaf.flags |= LINKMMU_MAP_REPLACE;
	assert_reason(*state, LINKMMU_MAP, &leaf, LINKMMU_ERR_OVERLAP);
	assert_reason(*state, LINKMMU_UNMAP, &front, LINKMMU_ERR_SPLITS_PAGE);
	assert_reason(*state, LINKMMU_UNMAP, &back, LINKMMU_ERR_SPLITS_PAGE);
	test_touch(*state, size);
	assert_accepted(*state, LINKMMU_INVALIDATE, &byte);
	assert_int_equal(test_touch(*state, size).outcome, LINKMMU_WALK);
}

static void a_sparse_map_of_all_small_pages_can_be_changed_anywhere(void **state)
{
	const uint64_t tables = 1 + (1ULL << 9) + (1ULL << 18) + (1ULL << 27) + (1ULL << 36);
	const uint64_t hole = 0x123456789abc000, moved = 0xedcba987654000;
	struct linkmmu_map all = valid_map(0, 0, PAGE_4K), one = valid_map(moved, 0, PAGE_4K);
	struct linkmmu_leaf far = { .size = sizeof(far), .npa = PAGE_1G };

	all.length = LINKMMU_WHOLE_SPACE;
	all.flags |= LINKMMU_MAP_SPARSE;
	assert_accepted(*state, LINKMMU_MAP, &all);
	assert_int_equal(test_touch(*state, hole).done_ps, 1550 * NS);
	test_unmap(*state, hole, PAGE_4K);
	assert_reason(*state, LINKMMU_MAP, &one, LINKMMU_ERR_OVERLAP);
	one.flags |= LINKMMU_MAP_REPLACE;
	assert_accepted(*state, LINKMMU_MAP, &one);

	assert_int_equal(test_touch(*state, hole).cause, LINKMMU_CAUSE_UNMAPPED);
	assert_leaf(*state, moved + 1, 1, PAGE_4K);
	assert_accepted(*state, LINKMMU_GET_LEAF, &far);
	assert_int_equal(far.span, 1ULL << 48);
	for (uint64_t away = PAGE_4K; away <= 1ULL << 52; away *= 2) {
		assert_leaf(*state, hole - away, hole - away, PAGE_4K);
		assert_leaf(*state, moved + away, moved + away, PAGE_4K);
	}
	assert_int_equal(test_counters(*state).table_pages, tables);
	assert_int_equal(test_counters(*state).mapped_bytes, LINKMMU_WHOLE_SPACE - PAGE_4K);
	test_unmap(*state, 0, LINKMMU_WHOLE_SPACE);
	assert_int_equal(test_counters(*state).table_pages, 1);
}

static void a_map_without_a_page_size_takes_the_configured_one(void **state)
{
	struct linkmmu_config config = test_config(*state);
	struct linkmmu_map map = valid_map(0, PAGE_2M, PAGE_2M);

	config.page_size = PAGE_4K;
	assert_accepted(*state, LINKMMU_SET_CONFIG, &config);
	map.page_size = 0;
	assert_accepted(*state, LINKMMU_MAP, &map);
	assert_leaf(*state, PAGE_2M - 1, 2 * PAGE_2M - 1, PAGE_4K);
}

static void an_unmap_frees_the_tables_that_it_empties(void **state)
{
	assert_int_equal(test_counters(*state).table_pages, 1);
	test_map(*state, 0, 0, PAGE_4K);
	test_map(*state, PAGE_4K, 0, PAGE_4K);
	test_map(*state, PAGE_2M, 0, PAGE_2M);
	assert_int_equal(test_counters(*state).table_pages, 5);
	test_unmap(*state, 0, PAGE_4K);
	assert_int_equal(test_counters(*state).table_pages, 5);
	test_unmap(*state, PAGE_4K, PAGE_4K);
	assert_int_equal(test_counters(*state).table_pages, 4);
	test_unmap(*state, PAGE_2M, PAGE_2M);
	assert_int_equal(test_counters(*state).table_pages, 1);
	test_map(*state, 0, 0, PAGE_1G);
	assert_int_equal(test_counters(*state).table_pages, 3);
}

static void the_whole_space_can_be_unmapped_at_once(void **state)
{
	struct linkmmu_unmap unmap = valid_unmap(0, LINKMMU_WHOLE_SPACE);

	test_map(*state, 0, 0, PAGE_4K);
	test_map(*state, 1ULL << 48, 0, PAGE_2M);
	test_map(*state, LINKMMU_WHOLE_SPACE - PAGE_1G, 0, PAGE_1G);
	assert_accepted(*state, LINKMMU_UNMAP, &unmap);
	assert_int_equal(unmap.unmapped_bytes, PAGE_4K + PAGE_2M + PAGE_1G);
	assert_int_equal(test_counters(*state).table_pages, 1);
	assert_int_equal(test_counters(*state).mapped_bytes, 0);
}

static void a_map_that_overlaps_at_its_end_leaves_no_table(void **state)
{
	struct linkmmu_map map = valid_map(PAGE_1G - 3 * PAGE_2M, 0, PAGE_4K);

	test_map(*state, PAGE_1G, 0, PAGE_1G);
	map.length = 3 * PAGE_2M + PAGE_4K;
	assert_reason(*state, LINKMMU_MAP, &map, LINKMMU_ERR_OVERLAP);
	assert_int_equal(test_touch(*state, map.npa).cause, LINKMMU_CAUSE_UNMAPPED);
}

static void only_pages_of_the_same_size_are_replaced(void **state)
{
	static const uint64_t sizes[] = { PAGE_4K, PAGE_1G, PAGE_2M };

	test_map(*state, 0, 0, PAGE_2M);
	assert_leaf(*state, 0, 0, PAGE_2M);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct linkmmu_map map = valid_map(0, PAGE_1G, sizes[i]);

		map.flags |= LINKMMU_MAP_REPLACE;
		assert_reason(*state, LINKMMU_MAP, &map,
			      sizes[i] == PAGE_2M ? LINKMMU_OK : LINKMMU_ERR_OVERLAP);
	}
	assert_leaf(*state, 0, PAGE_1G, PAGE_2M);
	assert_int_equal(test_counters(*state).mapped_bytes, PAGE_2M);
}

int run_mapping_tests(void)
{
	const struct CMUnitTest tests[] = {
		mmu_test(leaves_of_all_sizes_mix),
		mmu_test(a_page_of_any_size_takes_one_walk_and_one_entry),
		mmu_test(a_run_of_leaves_changes_only_as_a_whole),
		mmu_test(a_sparse_map_of_all_small_pages_can_be_changed_anywhere),
		mmu_test(a_map_without_a_page_size_takes_the_configured_one),
		mmu_test(an_unmap_frees_the_tables_that_it_empties),
		mmu_test(the_whole_space_can_be_unmapped_at_once),
		mmu_test(a_map_that_overlaps_at_its_end_leaves_no_table),
		mmu_test(only_pages_of_the_same_size_are_replaced),
	};

	return cmocka_run_group_tests_name("mapping", tests, NULL, NULL);
}
