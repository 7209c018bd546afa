// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A network of two levels, built by hand, against times that are worked out by hand. */
#include "fabric/suites.h"
#include "fabric/trial.h"

#define LEAVES 3
#define GPUS_PER_LEAF 4
#define GPUS (LEAVES * GPUS_PER_LEAF)
#define SPINES 2

#define NS PS_PER_NS
#define GB 1000000000ULL
#define EDGE_RATE (100 * GB)
#define EDGE_PS (100 * NS)
#define LEAF_PS (200 * NS)
#define CORE_PS (500 * NS)
#define SPINE_PS (300 * NS)
#define NEAR_PS (2 * EDGE_PS + LEAF_PS)
#define FAR_PS (2 * (EDGE_PS + LEAF_PS + CORE_PS) + SPINE_PS)

/* The paper's GPUs. */
#define CHIP_PS (120 * NS)
#define MEMORY_PS (150 * NS)
#define REQUEST 256
#define BYTES (4ULL << 20)

#define LEAF(leaf) (GPUS + (leaf))
#define SPINE(spine) (GPUS + LEAVES + (spine))

/* The first link of each tier. */
enum {
	TO_LEAVES = 0,
	TO_SPINES = TO_LEAVES + GPUS,
	FROM_SPINES = TO_SPINES + LEAVES * SPINES,
	FROM_LEAVES = FROM_SPINES + LEAVES * SPINES,
	LINKS = FROM_LEAVES + GPUS,
};

/* The links between leaves and spines. */
struct core {
	uint64_t rate;
	uint32_t credits;
};

struct outcome {
	uint64_t time_ps;
	uint64_t whole_trips_ps;
	struct link_use uses[LINKS];
	struct linkmmu_counters counters;
};

static void add_links(struct topology *topology, struct core core)
{
	for (uint16_t tier = 0; tier < 4; tier++) {
		bool is_edge = tier == 0 || tier == 3, is_up = tier < 2;

		for (uint32_t i = 0; i < (is_edge ? GPUS : LEAVES * SPINES); i++) {
			uint32_t lower = is_edge ? i : LEAF(i / SPINES);
			uint32_t upper = is_edge ? LEAF(i / GPUS_PER_LEAF) : SPINE(i % SPINES);
			struct link_spec link = {
				.rate = is_edge ? EDGE_RATE : core.rate,
				.latency_ps = is_edge ? EDGE_PS : CORE_PS,
				.credits = is_edge ? 4096 : core.credits,
				.from = is_up ? lower : upper,
				.to = is_up ? upper : lower,
				.lanes = 1,
				.site = is_edge ? i : i / SPINES * GPUS_PER_LEAF + i % SPINES,
				.tier = tier,
			};

			list_add(&topology->links, link);
		}
	}
}

static void add_node(struct topology *topology, uint64_t latency_ps)
{
	list_add(&topology->nodes, ((struct node){ latency_ps, topology->rules.count }));
}

static void add_rule(struct topology *topology, uint32_t first_gpu, uint32_t gpus,
		     uint32_t first_link, uint32_t stride, uint32_t choices)
{
	list_add(&topology->rules,
		 ((struct route_rule){ first_gpu, first_gpu + gpus, first_link, stride, choices }));
}

static struct topology leaves_and_spines(struct core core)
{
	struct topology topology = { .gpus = GPUS, .tiers = 4 };

	add_links(&topology, core);
	for (uint32_t gpu = 0; gpu < GPUS; gpu++) {
		add_node(&topology, 0);
		add_rule(&topology, 0, GPUS, TO_LEAVES + gpu, 0, 1);
	}
	for (uint32_t leaf = 0; leaf < LEAVES; leaf++) {
		uint32_t first = leaf * GPUS_PER_LEAF;

		add_node(&topology, LEAF_PS);
		add_rule(&topology, first, GPUS_PER_LEAF, FROM_LEAVES + first, 1, 1);
		add_rule(&topology, 0, GPUS, TO_SPINES + leaf * SPINES, 0, SPINES);
	}
	for (uint32_t spine = 0; spine < SPINES; spine++) {
		add_node(&topology, SPINE_PS);
		for (uint32_t leaf = 0; leaf < LEAVES; leaf++)
			add_rule(&topology, leaf * GPUS_PER_LEAF, GPUS_PER_LEAF,
				 FROM_SPINES + leaf * SPINES + spine, 0, 1);
	}
	return topology;
}

static struct outcome run_on(const struct graph *graph, struct core core, bool translates,
			     uint32_t workers)
{
	struct settings settings = settings_with("paper", KEYS("stations", "1", "node_gpus", "1",
							       "fabric.tags", "65536"));
	struct placement *placement = model_place(graph, &settings);
	struct topology topology = leaves_and_spines(core);
	struct fabric_config config = {
		.topology = &topology,
		.settings = &settings,
		.placement = translates ? placement : NULL,
		.workers = workers,
	};
	struct job job = { .graph = graph, .targets = placement_targets(placement) };
	struct outcome outcome = {};
	struct fabric *fabric;
	struct error error;

	fabric = fabric_create(&config, &error);
	if (!fabric || fabric_submit(fabric, &job, &error) || !fabric_wait(fabric, &error))
		fail_msg("%s", error.message);
	outcome.time_ps = job.end_ps;
	outcome.whole_trips_ps = job.trips[TRIPS_TRANSLATED].whole_ps;
	for (int link = 0; link < LINKS; link++)
		outcome.uses[link] = fabric_link_uses(fabric)[link];
	outcome.counters = sum_counters(placement);
	fabric_destroy(fabric);
	topology_free(&topology);
	placement_destroy(placement);
	return outcome;
}

/* On one worker and on several, which must agree. Frees @graph. */
static struct outcome run(struct graph *graph, struct core core, bool translates)
{
	static const uint32_t crews[] = { 2, 5 };
	struct outcome alone = run_on(graph, core, translates, 1);

	for (size_t i = 0; i < ARRAY_SIZE(crews); i++) {
		struct outcome shared = run_on(graph, core, translates, crews[i]);

		assert_memory_equal(&shared, &alone, sizeof(alone));
	}
	graph_free(graph);
	return alone;
}

static void add_op(struct graph *graph, enum op_kind kind, uint32_t from, uint32_t to,
		   uint64_t bytes)
{
	graph_add(graph, (struct op){ location_at(from, BUFFER_INPUT, to * bytes),
				      location_at(to, BUFFER_OUTPUT, from * bytes), .bytes = bytes,
				      .kind = kind });
}

static struct outcome run_one(enum op_kind kind, uint32_t to, uint64_t bytes, struct core core,
			      bool translates)
{
	struct graph graph;

	graph_init(&graph, GPUS, false);
	add_op(&graph, kind, 0, to, bytes);
	return run(&graph, core, translates);
}

static uint64_t round_trip_ps(uint64_t network_ps)
{
	return 4 * CHIP_PS + MEMORY_PS + 2 * network_ps;
}

static uint64_t wire_ps(uint64_t bytes, uint64_t rate)
{
	return bytes * PS_PER_SECOND / rate;
}

static void assert_near(uint64_t found, uint64_t wanted)
{
	assert_in_range(found, wanted - wanted / 100, wanted + wanted / 100);
}

static void a_request_takes_the_latencies_on_its_path(void **state)
{
	const struct core core = { EDGE_RATE, UNLIMITED };
	uint64_t each_ps = wire_ps(REQUEST, EDGE_RATE), cold_walk_ps = 1280 * NS;

	assert_int_equal(run_one(OP_TRANSFER, 1, REQUEST, core, false).time_ps,
			 round_trip_ps(NEAR_PS) + each_ps);
	assert_int_equal(run_one(OP_TRANSFER, GPUS - 1, REQUEST, core, false).time_ps,
			 round_trip_ps(FAR_PS) + each_ps);
	assert_int_equal(run_one(OP_TRANSFER, GPUS - 1, REQUEST, core, true).time_ps,
			 round_trip_ps(FAR_PS) + each_ps + cold_walk_ps);
	/* A request without data is on a link for a picosecond. */
	assert_int_equal(run_one(OP_READ, GPUS - 1, REQUEST, core, false).time_ps,
			 round_trip_ps(FAR_PS) + each_ps + 1);
}

static void the_slowest_link_sets_the_rate(void **state)
{
	static const uint64_t rates[] = { EDGE_RATE / 4, 4 * EDGE_RATE };

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		uint64_t least_ps = round_trip_ps(FAR_PS) +
				    wire_ps(BYTES, min_u64(rates[i], EDGE_RATE));
		struct core core = { rates[i], 8192 };

		assert_in_range(run_one(OP_TRANSFER, GPUS - 1, BYTES, core, false).time_ps,
				least_ps, least_ps + least_ps / 100);
		assert_in_range(run_one(OP_READ, GPUS - 1, BYTES, core, false).time_ps, least_ps,
				least_ps + least_ps / 100);
	}
}

/* The link from a spine has the longest way for its credits: there, over the leaf, back, and over the spine. */
static void few_credits_in_the_core_set_the_rate(void **state)
{
	const struct core core = { EDGE_RATE, 512 };
	uint64_t trip_ps = 2 * CORE_PS + LEAF_PS + SPINE_PS + wire_ps(REQUEST, EDGE_RATE);
	struct outcome outcome = run_one(OP_TRANSFER, GPUS - 1, 4 * BYTES, core, false);

	assert_near(outcome.time_ps, 4 * BYTES / (core.credits * CREDIT_BYTES) * trip_ps);
	assert_true(outcome.uses[TO_LEAVES].credit_wait_ps > outcome.time_ps / 2);
}

static void an_all_to_all_is_bound_by_the_spines(void **state)
{
	const struct core core = { EDGE_RATE / 2, 4096 };
	const uint64_t share = BYTES / 8, far_peers = GPUS - GPUS_PER_LEAF;
	uint64_t core_ps = wire_ps(GPUS_PER_LEAF * far_peers * share / SPINES, core.rate);
	struct outcome outcome;
	struct graph graph;

	graph_init(&graph, GPUS, false);
	for (uint32_t from = 0; from < GPUS; from++)
		for (uint32_t to = 0; to < GPUS; to++)
			if (to != from)
				add_op(&graph, OP_TRANSFER, from, to, share);
	outcome = run(&graph, core, true);

	for (int link = 0; link < LINKS; link++)
		assert_int_equal(outcome.uses[link].busy_ps,
				 link >= TO_SPINES && link < FROM_LEAVES ?
					 core_ps :
					 wire_ps((GPUS - 1) * share, EDGE_RATE));
	assert_in_range(outcome.time_ps, core_ps, core_ps + core_ps / 20);
	assert_int_equal(outcome.counters.requests, GPUS * (GPUS - 1) * share / REQUEST);
}

int run_spine_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_takes_the_latencies_on_its_path),
		cmocka_unit_test(the_slowest_link_sets_the_rate),
		cmocka_unit_test(few_credits_in_the_core_set_the_rate),
		cmocka_unit_test(an_all_to_all_is_bound_by_the_spines),
	};

	return cmocka_run_group_tests_name("spine", tests, NULL, NULL);
}
