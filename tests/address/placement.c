// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A graph's buffers in a pod, and the check of their data. */
#include "address/address.h"

#include "config/presets.h"
#include "experiment/schedule.h"
#include "memory/verify.h"
#include "support/bare.h"

#define SMALL LINKMMU_PAGE_4K

/* Each test has a graph for two nodes of two GPUs, with 4 KiB pages. */
struct bench {
	struct graph graph;
	struct settings settings;
	struct placement *placement;
	struct experiment_spec spec;
	struct bare_run bare;
	struct error error;
};

static int set_up(void **state)
{
	struct bench *bench = calloc(1, sizeof(*bench));

	*state = bench;
	if (!bench || settings_init(&bench->settings, &bench->error))
		return -1;
	graph_init(&bench->graph, POD_GPUS, true);
	bench->settings.node_gpus = NODE_GPUS;
	bench->settings.mmu.page_size = SMALL;
	bench->settings.mmu.stations = 2;
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	placement_destroy(bench->placement);
	graph_free(&bench->graph);
	free(bench);
	return 0;
}

static struct location input(uint32_t gpu, uint64_t offset)
{
	return location_at(gpu, BUFFER_INPUT, offset);
}

static struct location output(uint64_t offset)
{
	return location_at(OWNER, BUFFER_OUTPUT, offset);
}

static uint32_t send(struct bench *bench, uint32_t source, uint64_t offset, uint64_t bytes)
{
	graph_expect(&bench->graph, output(offset), input(source, 0), bytes);
	return graph_transfer(&bench->graph, input(source, 0), output(offset), bytes, 0);
}

static struct placement *try_to_place(struct bench *bench, bool with_data)
{
	struct placement_request request = {
		.graph = &bench->graph,
		.settings = &bench->settings,
		.backend = test_backend(),
		.with_data = with_data,
	};

	assert_int_equal(graph_finish(&bench->graph, &bench->error), 0);
	placement_destroy(bench->placement);
	bench->placement = placement_create(&request, &bench->error);
	return bench->placement;
}

static void place(struct bench *bench, enum layout layout, bool with_data)
{
	bench->settings.layout = layout;
	if (!try_to_place(bench, with_data))
		fail_msg("%s", bench->error.message);
}

static void assert_npa(const struct bench *bench, uint32_t transfer, uint64_t npa)
{
	struct target target = placement_targets(bench->placement)[transfer];

	assert_true(target.translated);
	assert_int_equal(target.address, npa);
}

static struct linkmmu_counters counters(const struct bench *bench, uint32_t gpu)
{
	return counters_of(placement_mmu(bench->placement, gpu));
}

static int check(struct bench *bench, uint64_t *bytes)
{
	return verify_check(bench->placement, &bench->graph, bytes, &bench->error);
}

static void test_a_shared_buffer_is_one_range(void **state)
{
	struct bench *bench = *state;
	uint32_t far = send(bench, PEER, 9000, 100), near = send(bench, NEIGHBOUR, 100, 100);
	uint32_t scratch = graph_transfer(&bench->graph, input(PEER, 0),
					  location_at(OWNER, BUFFER_SCRATCH, 7), 1, 0);
	struct target target;

	/* No operation goes this far, so it moves no address. */
	graph_expect(&bench->graph, output(50000), output(50000), 1);
	place(bench, LAYOUT_SHARED, true);
	assert_npa(bench, far, 9000);
	assert_npa(bench, scratch, 3 * SMALL + 7);
	target = placement_targets(bench->placement)[near];
	assert_false(target.translated);
	assert_int_equal(placement_spa(bench->placement, NEIGHBOUR, target.address),
			 leaf_at(placement_mmu(bench->placement, OWNER), 100).spa);
	assert_int_equal(counters(bench, OWNER).maps, 0);
	assert_int_equal(counters(bench, OWNER).pinned_bytes, 4 * SMALL);
	assert_int_equal(counters(bench, PEER).pinned_bytes, 0);
	assert_int_equal(placement_buffer_bytes(bench->placement, OWNER, BUFFER_OUTPUT), 50001);
}

static void test_parts_start_pages_in_source_order(void **state)
{
	struct bench *bench = *state;
	uint32_t last = send(bench, OTHER_PEER, 10, 20);
	uint32_t second = send(bench, PEER, 130, 5000), first = send(bench, PEER, 50, 80);

	send(bench, NEIGHBOUR, 30, 20);
	place(bench, LAYOUT_PER_SOURCE, false);
	assert_npa(bench, first, 0);
	assert_npa(bench, second, 80);
	assert_npa(bench, last, 2 * SMALL);
	assert_int_equal(counters(bench, OWNER).mapped_bytes, 3 * SMALL);
	assert_int_equal(counters(bench, OWNER).pinned_bytes, 0);

	bench->settings.layout_stride = 2 * SMALL;
	place(bench, LAYOUT_PER_SOURCE, false);
	assert_npa(bench, second, 2 * SMALL * PEER + 80);
	assert_npa(bench, last, 2 * SMALL * OTHER_PEER);

	bench->settings.layout_stride = SMALL;
	assert_null(try_to_place(bench, false));
	assert_int_equal(bench->error.status, STATUS_BAD_INPUT);
	assert_contains(bench->error.message, "layout.stride is 4K, but GPU 2 stores to 8K");
}

static void test_sources_that_overlap_share_memory_and_import_only_their_pages(void **state)
{
	struct bench *bench = *state;
	uint32_t low = send(bench, PEER, 8, 8), high = send(bench, PEER, 8 + 9 * SMALL, 8);
	uint32_t same = send(bench, OTHER_PEER, 12 + 9 * SMALL, 8);
	struct linkmmu *mmu;

	place(bench, LAYOUT_PER_SOURCE, false);
	mmu = placement_mmu(bench->placement, OWNER);
	assert_npa(bench, low, 0);
	assert_npa(bench, high, SMALL);
	assert_npa(bench, same, 2 * SMALL + 4);
	assert_int_equal(leaf_at(mmu, SMALL).spa, leaf_at(mmu, 2 * SMALL).spa);
}

static void test_a_refused_setting_is_named_by_its_key(void **state)
{
	struct bench *bench = *state;

	bench->settings.mmu.l2.ways = 3;
	assert_null(try_to_place(bench, false));
	assert_contains(bench->error.message, "l2.ways");
}

static void test_local_work_crosses_parts_and_gaps(void **state)
{
	struct bench *bench = *state;
	struct graph *graph = &bench->graph;
	const uint64_t bytes = 20001;
	uint8_t byte;
	uint64_t checked;

	graph_copy(graph, input(OWNER, 3), output(1), bytes);
	graph_copy(graph, output(1), output(6), bytes);
	graph_reduce(graph, input(OWNER, 9), output(6), bytes);
	graph_expect(graph, output(6), input(OWNER, 3), bytes);
	graph_expect(graph, output(6), input(OWNER, 9), bytes);
	/* Never carried out: they only cut the output into pieces. */
	graph_transfer(graph, input(PEER, 0), output(101), 33, 0);
	graph_transfer(graph, input(NEIGHBOUR, 0), output(9000), 5000, 0);
	place(bench, LAYOUT_PER_SOURCE, true);
	assert_int_equal(counters(bench, OWNER).pinned_bytes, 3 * SMALL);

	verify_fill(bench->placement, &bench->graph);
	for (size_t i = 0; i < 3; i++) {
		assert_int_equal(check(bench, &checked), -1);
		verify_local_op(bench->placement, &graph->ops.items[i]);
	}
	assert_int_equal(check(bench, &checked), 0);
	assert_int_equal(checked, bytes);

	placement_read(bench->placement, output(5 + bytes), &byte, 1);
	byte ^= 1;
	placement_write(bench->placement, output(5 + bytes), &byte, 1);
	assert_int_equal(check(bench, &checked), -1);
	assert_contains(bench->error.message, "byte 20006 of GPU 0's output");
	assert_contains(bench->error.message, "1 of 20001 bytes");
}

static void test_nothing_to_check_is_no_pass(void **state)
{
	uint64_t checked;

	place(*state, LAYOUT_SHARED, true);
	assert_int_equal(check(*state, &checked), -1);
}

/* Returns the new run's placement, for a test to spoil. */
static struct placement *open_run(struct bench *bench, enum layout layout)
{
	bench->settings.layout = layout;
	bench->spec = (struct experiment_spec){
		.settings = bench->settings,
		.options = { .backend = test_backend(), .workers = 1, .verify = true },
	};
	if (graph_finish(&bench->graph, &bench->error) ||
	    bare_open(&bench->bare, &bench->graph, &bench->spec, &bench->error))
		fail_msg("%s", bench->error.message);
	return bench->bare.run.placement;
}

static int finish_run(struct bench *bench, struct run_result *result)
{
	int status = run_round(&bench->bare.run, true, NULL, result, &bench->error);

	bare_close(&bench->bare);
	return status;
}

/* Points the second page of what @op uses at the memory of its third. */
static void misdirect(struct placement *placement, uint32_t op)
{
	struct linkmmu *mmu = placement_mmu(placement, OWNER);
	struct linkmmu_map map = {
		.size = sizeof(map),
		.flags = LINKMMU_MAP_REPLACE,
		.rights = LINKMMU_RIGHTS_ALL,
		.source = PEER,
		.length = SMALL,
		.npa = placement_targets(placement)[op].address + SMALL,
	};

	map.spa = leaf_at(mmu, map.npa + SMALL).spa;
	assert_int_equal(linkmmu_map(mmu, &map), 0);
}

static void passes_until_misdirected(struct bench *bench, uint32_t op, const char *complaint)
{
	struct run_result result;

	for (enum layout layout = LAYOUT_SHARED; layout <= LAYOUT_PER_SOURCE; layout++) {
		open_run(bench, layout);
		assert_int_equal(finish_run(bench, &result), 0);
		assert_true(result.bytes_verified >= 4 * SMALL);

		misdirect(open_run(bench, layout), op);
		assert_int_equal(finish_run(bench, &result), -1);
		assert_int_equal(bench->error.status, STATUS_FAILED);
		assert_contains(bench->error.message, complaint);
	}
}

static void test_one_wrong_page_table_entry_fails_the_check(void **state)
{
	passes_until_misdirected(*state, send(*state, PEER, 0, 4 * SMALL),
				 "byte 4096 of GPU 0's output");
}

static void test_a_read_of_the_wrong_page_fails_the_check(void **state)
{
	struct op read = { location_at(PEER, BUFFER_OUTPUT, 0), input(OWNER, 0), .bytes = 4 * SMALL,
			   .kind = OP_READ };
	struct bench *bench = *state;

	graph_expect(&bench->graph, read.from, read.to, read.bytes);
	passes_until_misdirected(bench, graph_add(&bench->graph, read),
				 "byte 4096 of GPU 2's output");
}

static void test_an_atomic_on_the_wrong_page_fails_the_check(void **state)
{
	struct op atomic = { input(PEER, 0), output(0), .bytes = 4 * SMALL, .kind = OP_ATOMIC };
	struct bench *bench = *state;

	passes_until_misdirected(bench, graph_add(&bench->graph, atomic), "4096");
}

static void test_traffic_inside_a_node_is_checked(void **state)
{
	static _Alignas(SMALL) uint8_t elsewhere[SMALL];
	struct bench *bench = *state;
	uint32_t transfer = send(bench, NEIGHBOUR, 0, 3 * SMALL);
	struct linkmmu_unpin unpin = { .size = sizeof(unpin), .length = SMALL };
	struct linkmmu_pin pin = { sizeof(pin), .length = SMALL, .address = (uintptr_t)elsewhere };
	struct placement *placement;
	struct run_result result;

	open_run(bench, LAYOUT_SHARED);
	assert_int_equal(finish_run(bench, &result), 0);
	assert_int_equal(result.bytes_verified, 3 * SMALL);
	assert_int_equal(result.counters.requests, 0);

	placement = open_run(bench, LAYOUT_SHARED);
	pin.spa = placement_spa(placement, NEIGHBOUR,
				placement_targets(placement)[transfer].address + 2 * SMALL);
	unpin.spa = pin.spa;
	assert_int_equal(linkmmu_unpin(placement_mmu(placement, OWNER), &unpin), 0);
	assert_int_equal(linkmmu_pin(placement_mmu(placement, OWNER), &pin), 0);
	assert_int_equal(finish_run(bench, &result), -1);
	assert_contains(bench->error.message, "byte 8192 of GPU 0's output");
}

#define bench_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int run_placement_tests(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(test_a_shared_buffer_is_one_range),
		bench_test(test_parts_start_pages_in_source_order),
		bench_test(test_sources_that_overlap_share_memory_and_import_only_their_pages),
		bench_test(test_a_refused_setting_is_named_by_its_key),
		bench_test(test_local_work_crosses_parts_and_gaps),
		bench_test(test_nothing_to_check_is_no_pass),
		bench_test(test_one_wrong_page_table_entry_fails_the_check),
		bench_test(test_a_read_of_the_wrong_page_fails_the_check),
		bench_test(test_an_atomic_on_the_wrong_page_fails_the_check),
		bench_test(test_traffic_inside_a_node_is_checked),
	};

	return cmocka_run_group_tests_name("placement", tests, NULL, NULL);
}
