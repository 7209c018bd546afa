// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From a virtual address to memory. */
#include "address/address.h"

#define PER_SOURCE LINKMMU_LAYOUT_PER_SOURCE

static void check_round_trip(struct linkmmu_pod *pod, uint32_t gpu, const struct exported *buffer,
			     uint64_t offset)
{
	uint64_t va = import_part(pod, gpu, buffer, 0, 0) + offset;
	uint8_t sent[9001], loaded[sizeof(sent)] = {};
	struct linkmmu_access store;

	for (size_t i = 0; i < sizeof(sent); i++)
		sent[i] = 1 + (i + gpu) % 251;
	store = access_va(pod, gpu, LINKMMU_OP_WRITE, va, sent, sizeof(sent));
	assert_int_equal(store.status, LINKMMU_STATUS_OKAY);
	assert_int_equal(store.outcome == LINKMMU_UNTRANSLATED, gpu == NEIGHBOUR);
	assert_memory_equal(buffer->memory + offset, sent, sizeof(sent));
	assert_int_equal(buffer->memory[offset - 1], 0);
	assert_int_equal(buffer->memory[offset + sizeof(sent)], 0);

	access_va(pod, gpu, LINKMMU_OP_READ, va, loaded, sizeof(loaded));
	assert_memory_equal(loaded, sent, sizeof(sent));
}

static void test_data_arrives_with_every_layout_and_page_size(void **state)
{
	static const uint64_t sizes[] = { LINKMMU_PAGE_4K, LINKMMU_PAGE_2M, LINKMMU_PAGE_1G };

	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		struct shape shape = { .layout = i % 2, .page_size = sizes[i / 2] };
		/* Across the end of a page, where that is affordable. */
		uint64_t offset = (shape.page_size == PAGE ? PAGE : 8192) - 4099;
		struct linkmmu_pod *pod = make_pod(shape);
		struct exported buffer = export_buffer(pod, OWNER, offset + 9002,
						       LINKMMU_RIGHTS_ALL);

		check_round_trip(pod, PEER, &buffer, offset);
		check_round_trip(pod, OTHER_PEER, &buffer, offset);
		check_round_trip(pod, NEIGHBOUR, &buffer, offset);
		assert_int_equal(leaf_at(linkmmu_pod_mmu(pod, OWNER), 0).page_size,
				 shape.page_size);
		assert_violations(pod, "");
		linkmmu_pod_destroy(pod);
	}
}

static void test_buffers_of_all_page_sizes_share_a_pod(void **state)
{
	for (unsigned int layout = 0; layout < 2; layout++) {
		struct linkmmu_pod *pod = make_pod((struct shape){ .layout = layout });
		struct linkmmu *mmu = linkmmu_pod_mmu(pod, OWNER);

		/* Large and small in turn, so that later ones go to the holes. */
		for (unsigned int i = 0; i < 2 * 19; i++) {
			struct linkmmu_alloc alloc = {
				.size = sizeof(alloc),
				.length = 24 * LINKMMU_PAGE_4K,
				.page_size = LINKMMU_PAGE_4K << (i * 7 % 19),
			};
			struct exported buffer;
			uint64_t npa;

			assert_done(linkmmu_pod_alloc(pod, &alloc));
			assert_done(linkmmu_pod_export(pod, alloc.buffer, LINKMMU_RIGHTS_ALL,
						       &buffer.handle));
			buffer.memory = alloc.memory;
			check_round_trip(pod, PEER, &buffer, 60000);
			check_round_trip(pod, NEIGHBOUR, &buffer, 30000);
			npa = route_of(pod, PEER, import_part(pod, PEER, &buffer, 0, 0)).address;
			assert_int_equal(leaf_at(mmu, npa).page_size, alloc.page_size);
		}
		assert_violations(pod, "");
		linkmmu_pod_destroy(pod);
	}
}

/* The SPA of a byte of a new buffer without memory. */
static uint64_t spa_in_new_buffer(struct linkmmu_pod *pod, uint64_t length, uint64_t offset)
{
	struct linkmmu_alloc alloc = {
		.size = sizeof(alloc),
		.flags = LINKMMU_ALLOC_NO_MEMORY,
		.length = length,
	};
	struct exported buffer;

	assert_done(linkmmu_pod_alloc(pod, &alloc));
	assert_done(linkmmu_pod_export(pod, alloc.buffer, LINKMMU_RIGHTS_ALL, &buffer.handle));
	return route_of(pod, NEIGHBOUR, import_part(pod, NEIGHBOUR, &buffer, 0, 0) + offset)
		.address;
}

static void test_a_vast_buffer_shares_no_frame_with_scattered_ones(void **state)
{
	const uint64_t length = (1ULL << 50) + PAGE;
	struct linkmmu_pod *pod = make_pod((struct shape){});
	uint64_t before = 0, first;

	for (int i = 0; i < 8; i++)
		before = max_u64(before, spa_in_new_buffer(pod, PAGE, 0));
	first = spa_in_new_buffer(pod, length, length - 1) - (length - 1);
	assert_true(first > before);
	for (int i = 0; i < 4096; i++)
		assert_true(spa_in_new_buffer(pod, PAGE, 0) >= first + length);
	linkmmu_pod_destroy(pod);
}

static void test_pages_are_scattered_and_distinct(void **state)
{
	const uint64_t pages = 5000;
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct linkmmu_alloc alloc = {
		.size = sizeof(alloc),
		.flags = LINKMMU_ALLOC_NO_MEMORY,
		.length = pages * PAGE,
	};
	static uint8_t taken[8192];
	struct exported buffer;
	uint64_t va, last = 0;

	assert_done(linkmmu_pod_alloc(pod, &alloc));
	assert_null(alloc.memory);
	assert_done(linkmmu_pod_export(pod, alloc.buffer, LINKMMU_RIGHTS_ALL, &buffer.handle));
	va = import_part(pod, NEIGHBOUR, &buffer, 0, 0);
	for (uint64_t page = 0; page < pages; page++) {
		uint64_t spa = route_of(pod, NEIGHBOUR, va + page * PAGE).address;

		assert_int_not_equal(spa, page * PAGE);
		assert_int_not_equal(spa, last + PAGE);
		assert_int_equal(taken[spa / PAGE % sizeof(taken)]++, 0);
		last = spa;
	}
	linkmmu_pod_destroy(pod);
}

static void test_only_bytes_in_use_are_pinned(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){ .page_size = LINKMMU_PAGE_1G });
	struct exported buffer = export_buffer(pod, OWNER, 8193, LINKMMU_RIGHTS_ALL);
	uint64_t va = import_part(pod, PEER, &buffer, 0, 0);

	assert_int_equal(counters_of(linkmmu_pod_mmu(pod, OWNER)).pinned_bytes, 12288);
	assert_int_equal(store_byte(pod, PEER, va + 8192, 1).status, LINKMMU_STATUS_OKAY);
	assert_int_equal(store_byte(pod, PEER, va + 12288, 1).status, LINKMMU_STATUS_TARGET_ABORT);
	linkmmu_pod_destroy(pod);
}

static uint64_t npa_of_import(struct linkmmu_pod *pod, uint32_t gpu, const struct exported *buffer,
			      uint64_t offset)
{
	return route_of(pod, gpu, import_part(pod, gpu, buffer, offset, 0)).address;
}

static void test_shared_ranges_are_packed_and_reused(void **state)
{
	const uint64_t page = LINKMMU_PAGE_4K;
	struct linkmmu_pod *pod = make_pod((struct shape){ .page_size = page });
	struct exported first = export_buffer(pod, OWNER, 2 * page, LINKMMU_RIGHTS_ALL);
	struct exported second = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
	struct exported large = export_buffer(pod, OWNER, 3 * page, LINKMMU_RIGHTS_ALL);
	struct exported small = export_buffer(pod, OWNER, page, LINKMMU_RIGHTS_ALL);

	assert_int_equal(npa_of_import(pod, PEER, &first, page), page);
	assert_int_equal(npa_of_import(pod, OTHER_PEER, &first, 0), 0);
	assert_int_equal(npa_of_import(pod, PEER, &second, 0), 2 * page);
	assert_int_equal(leaf_at(linkmmu_pod_mmu(pod, OWNER), 0).source, LINKMMU_ANY_SOURCE);

	assert_done(linkmmu_pod_revoke(pod, first.buffer, LINKMMU_REVOKE_ALL));
	assert_int_equal(npa_of_import(pod, PEER, &large, 0), 3 * page);
	assert_int_equal(npa_of_import(pod, PEER, &small, 0), 0);
	linkmmu_pod_destroy(pod);
}

static void test_per_source_ranges_admit_one_source(void **state)
{
	static const uint64_t strides[] = { 0, 1ULL << 41 };

	for (size_t i = 0; i < ARRAY_SIZE(strides); i++) {
		struct linkmmu_pod *pod =
			make_pod((struct shape){ PER_SOURCE, .stride = strides[i] });
		struct exported buffer = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
		struct linkmmu *mmu = linkmmu_pod_mmu(pod, OWNER);
		uint64_t first, second;

		import_part(pod, NEIGHBOUR, &buffer, 0, 0);
		assert_int_equal(counters_of(mmu).mapped_bytes, 0);
		first = npa_of_import(pod, OTHER_PEER, &buffer, 0);
		second = npa_of_import(pod, PEER, &buffer, 0);
		assert_int_equal(first, OTHER_PEER * strides[i]);
		assert_int_equal(second, strides[i] ? PEER * strides[i] : PAGE);
		assert_int_equal(leaf_at(mmu, first).source, OTHER_PEER);
		assert_int_equal(leaf_at(mmu, second).source, PEER);
		linkmmu_pod_destroy(pod);
	}
}

static void test_a_part_is_imported_at_a_chosen_address(void **state)
{
	const uint64_t page = LINKMMU_PAGE_4K, va = 1ULL << 56;

	for (unsigned int i = 0; i < 4; i++) {
		struct linkmmu_pod *pod = make_pod((struct shape){ i % 2, .page_size = page });
		struct exported buffer = export_buffer(pod, OWNER, 4 * page, LINKMMU_RIGHTS_ALL);
		struct linkmmu_import import = {
			.size = sizeof(import),
			.source = i / 2 ? PEER : NEIGHBOUR,
			.handle = buffer.handle,
			.offset = 2 * page,
			.length = 1,
			.va = va,
		};
		struct linkmmu_access past = describe_access(import.source, LINKMMU_OP_WRITE,
							     va + page - 1, "ab", 2);

		assert_done(linkmmu_pod_import(pod, &import));
		store_byte(pod, import.source, va + 5, 7);
		assert_int_equal(buffer.memory[2 * page + 5], 7);
		assert_refused(linkmmu_pod_access(pod, &past), -EFAULT, "0x100000000001000");
		assert_int_equal(buffer.memory[3 * page - 1], 0);
		linkmmu_pod_destroy(pod);
	}
}

static void test_one_npa_on_two_gpus_is_different_memory(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported buffers[2];

	for (uint32_t gpu = 0; gpu < 2; gpu++) {
		uint64_t va;

		buffers[gpu] = export_buffer(pod, gpu, 1, LINKMMU_RIGHTS_ALL);
		va = import_part(pod, PEER, &buffers[gpu], 0, 0);
		assert_int_equal(route_of(pod, PEER, va).address, 0);
		assert_int_equal(route_of(pod, PEER, va).owner, gpu);
		store_byte(pod, PEER, va, 10 + gpu);
	}
	assert_int_equal(buffers[0].memory[0], 10);
	assert_int_equal(buffers[1].memory[0], 11);
	linkmmu_pod_destroy(pod);
}

static void test_atomics_return_the_old_value(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported buffer = export_buffer(pod, OWNER, 16, LINKMMU_RIGHT_ATOMIC);
	uint64_t far = import_part(pod, PEER, &buffer, 0, 0) + 8;
	uint64_t near = import_part(pod, NEIGHBOUR, &buffer, 0, 0) + 8;
	struct linkmmu_atomic atomic = { .operand = 5 };

	access_va(pod, PEER, LINKMMU_OP_SWAP, far, &atomic, 8);
	access_va(pod, NEIGHBOUR, LINKMMU_OP_FETCH_ADD, near, &atomic, 8);
	assert_int_equal(atomic.result, 5);
	atomic = (struct linkmmu_atomic){ .operand = 1ULL << 40, .compare = 10 };
	access_va(pod, PEER, LINKMMU_OP_COMPARE_SWAP, far, &atomic, 8);
	assert_int_equal(atomic.result, 10);
	assert_memory_equal(buffer.memory + 8, &atomic.operand, 8);
	linkmmu_pod_destroy(pod);
}

static void test_rights_hold_inside_and_outside_a_node(void **state)
{
	static const uint32_t importers[] = { NEIGHBOUR, PEER };
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported buffer = export_buffer(pod, OWNER, 8, LINKMMU_RIGHT_READ);

	buffer.memory[0] = 42;
	for (size_t i = 0; i < ARRAY_SIZE(importers); i++) {
		uint64_t va = import_part(pod, importers[i], &buffer, 0, 0);
		struct linkmmu_access store = store_byte(pod, importers[i], va, 1);
		uint8_t loaded = 0;

		assert_int_equal(store.status, LINKMMU_STATUS_PROTECTION_VIOLATION);
		assert_int_equal(store.cause, LINKMMU_CAUSE_RIGHTS);
		access_va(pod, importers[i], LINKMMU_OP_READ, va, &loaded, 1);
		assert_int_equal(loaded, 42);
	}
	linkmmu_pod_destroy(pod);
}

static void test_the_clock_follows_accesses_that_wait(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported buffer = export_buffer(pod, OWNER, 4096, LINKMMU_RIGHTS_ALL);
	uint64_t va = import_part(pod, PEER, &buffer, 0, 0);
	struct linkmmu_access posted = describe_access(PEER, LINKMMU_OP_WRITE, va + 255, NULL, 600);

	posted.flags = LINKMMU_ACCESS_POSTED;
	assert_done(linkmmu_pod_access(pod, &posted));
	assert_int_equal(posted.outcome, LINKMMU_WALK);
	assert_int_equal(posted.done_ps, 1280 * PS_PER_NS);
	assert_int_equal(counters_of(linkmmu_pod_mmu(pod, OWNER)).requests, 4);
	assert_int_equal(linkmmu_pod_time(pod), 0);

	assert_int_equal(store_byte(pod, PEER, va, 1).outcome, LINKMMU_L1_PENDING);
	assert_int_equal(store_byte(pod, PEER, va, 1).outcome, LINKMMU_L1_HIT);
	assert_done(linkmmu_pod_wait(pod, 1));
	assert_int_equal(linkmmu_pod_time(pod), 1330 * PS_PER_NS);
	linkmmu_pod_destroy(pod);
}

static void test_flush_on_map_makes_unrelated_buffers_cold(void **state)
{
	for (uint32_t flags = 0; flags <= LINKMMU_CONFIG_FLUSH_ON_MAP; flags++) {
		struct linkmmu_pod *pod = make_pod((struct shape){ .mmu_flags = flags });
		struct exported used = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
		struct exported other = export_buffer(pod, OWNER, 1, LINKMMU_RIGHTS_ALL);
		unsigned int outcome = flags ? LINKMMU_WALK : LINKMMU_L1_HIT;
		uint64_t va = import_part(pod, PEER, &used, 0, 0);

		store_byte(pod, PEER, va, 1);
		import_part(pod, OTHER_PEER, &other, 0, 0);
		assert_int_equal(store_byte(pod, PEER, va, 1).outcome, outcome);
		assert_done(linkmmu_pod_revoke(pod, other.buffer, LINKMMU_REVOKE_ALL));
		assert_int_equal(store_byte(pod, PEER, va, 1).outcome, outcome);
		linkmmu_pod_destroy(pod);
	}
}

static void test_an_import_tells_its_npa(void **state)
{
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct exported buffer = export_buffer(pod, OWNER, 2 * PAGE, LINKMMU_RIGHTS_ALL);
	struct linkmmu_import import = {
		.size = sizeof(import), .source = PEER, .handle = buffer.handle, .offset = PAGE
	};

	assert_done(linkmmu_pod_import(pod, &import));
	assert_int_equal(import.npa, PAGE);
	assert_int_equal(route_of(pod, PEER, import.va).address, PAGE);
	import.source = NEIGHBOUR;
	assert_done(linkmmu_pod_import(pod, &import));
	assert_int_equal(import.npa, 0);
	linkmmu_pod_destroy(pod);
}

static void test_attached_memory_takes_stores_until_it_is_detached(void **state)
{
	static _Alignas(LINKMMU_PAGE_4K) uint8_t memory[2][LINKMMU_PAGE_4K];
	struct linkmmu_pod *pod = make_pod((struct shape){});
	struct linkmmu *mmu = linkmmu_pod_mmu(pod, OWNER);
	struct linkmmu_alloc alloc = { sizeof(alloc), LINKMMU_ALLOC_NO_MEMORY, .length = 2 * PAGE };
	struct linkmmu_attach second = { sizeof(second), .buffer = 1, .memory = memory[1],
					 .offset = PAGE, .length = sizeof(*memory) };
	struct linkmmu_attach both = { sizeof(both), .buffer = 1, .memory = memory,
				       .offset = PAGE - sizeof(*memory), .length = sizeof(memory) };
	struct exported buffer = {};
	uint64_t va;

	assert_done(linkmmu_pod_alloc(pod, &alloc));
	assert_done(linkmmu_pod_export(pod, alloc.buffer, LINKMMU_RIGHTS_ALL, &buffer.handle));
	va = import_part(pod, PEER, &buffer, 0, 0);

	assert_done(linkmmu_pod_attach(pod, &second));
	assert_int_equal(linkmmu_pod_attach(pod, &both), -EEXIST);
	assert_int_equal(counters_of(mmu).pinned_bytes, sizeof(*memory));
	assert_done(linkmmu_pod_detach(pod, alloc.buffer));
	assert_int_equal(counters_of(mmu).pinned_bytes, 0);

	assert_done(linkmmu_pod_attach(pod, &both));
	store_byte(pod, PEER, va + PAGE - 1, 7);
	store_byte(pod, PEER, va + PAGE, 8);
	assert_int_equal(memory[0][LINKMMU_PAGE_4K - 1], 7);
	assert_int_equal(memory[1][0], 8);

	second.offset = 2 * PAGE;
	assert_refused(linkmmu_pod_attach(pod, &second), -EINVAL, "leaves");
	second.offset = 1;
	assert_refused(linkmmu_pod_attach(pod, &second), -EINVAL, "multiple");
	assert_done(linkmmu_pod_revoke(pod, alloc.buffer, LINKMMU_REVOKE_ALL));
	assert_int_equal(counters_of(mmu).pinned_bytes, 0);
	assert_violations(pod, "");
	assert_refused(linkmmu_pod_attach(pod, &both), -ENOENT, "released");
	linkmmu_pod_destroy(pod);
}

int run_path_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_data_arrives_with_every_layout_and_page_size),
		cmocka_unit_test(test_pages_are_scattered_and_distinct),
		cmocka_unit_test(test_buffers_of_all_page_sizes_share_a_pod),
		cmocka_unit_test(test_a_vast_buffer_shares_no_frame_with_scattered_ones),
		cmocka_unit_test(test_only_bytes_in_use_are_pinned),
		cmocka_unit_test(test_shared_ranges_are_packed_and_reused),
		cmocka_unit_test(test_per_source_ranges_admit_one_source),
		cmocka_unit_test(test_a_part_is_imported_at_a_chosen_address),
		cmocka_unit_test(test_one_npa_on_two_gpus_is_different_memory),
		cmocka_unit_test(test_atomics_return_the_old_value),
		cmocka_unit_test(test_rights_hold_inside_and_outside_a_node),
		cmocka_unit_test(test_the_clock_follows_accesses_that_wait),
		cmocka_unit_test(test_flush_on_map_makes_unrelated_buffers_cold),
		cmocka_unit_test(test_an_import_tells_its_npa),
		cmocka_unit_test(test_attached_memory_takes_stores_until_it_is_detached),
	};

	return cmocka_run_group_tests_name("path", tests, NULL, NULL);
}
