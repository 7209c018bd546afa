// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Leaves and spines, against times that are worked out by hand. */
#include <string.h>

#include "config/rules.h"
#include "fabric/suites.h"
#include "fabric/trial.h"

#define LEAVES 3
#define GPUS_PER_LEAF 4
#define GPUS (LEAVES * GPUS_PER_LEAF)

#define NS PS_PER_NS
#define RATE 50000000000ULL
#define LINK_PS (500 * NS)
#define SWITCH_PS (200 * NS)
#define PCIE_PS (400 * NS)
#define MEMORY_PS (150 * NS)
#define MISS_PS (850 * NS)
#define NEAR_PS (2 * LINK_PS + SWITCH_PS)
#define FAR_PS (4 * LINK_PS + 3 * SWITCH_PS)
#define PACKET 4096
#define BYTES (8ULL << 20)

struct outcome {
	uint64_t time_ps;
	uint64_t queue_ps; /* of a packet, in the mean */
	uint64_t bystander_ps; /* when a second submission has ended */
	struct tier_use tiers[TIERS];
	uint64_t translated[NETWORKS];
};

/* Racks of four GPUs, which have nothing but their NICs. */
static struct settings racks_with(const char *const *keys)
{
	struct settings settings =
		settings_with("paper", KEYS("domain_gpus", "1", "net.layout", "rack", "net.radix",
					    "8", "net.link_latency", "500ns", "net.switch_latency",
					    "200ns", "net.overhead", "0", "nic.pcie_latency",
					    "400ns", "net.burst", "16K"));
	struct error error;

	for (; keys && *keys; keys += 2)
		if (settings_set(&settings, keys[0], keys[1], &error))
			fail_msg("%s", error.message);
	return settings;
}

static uint64_t count_requests(const struct placement *placement, enum network network)
{
	uint64_t requests = 0;

	for (uint32_t gpu = 0; gpu < GPUS; gpu++) {
		struct linkmmu_counters counters = { .size = sizeof(counters) };

		assert_int_equal(linkmmu_get_counters(placement_mmu_of(placement, gpu, network),
						      &counters),
				 0);
		requests += counters.requests;
	}
	return requests;
}

/* The last @bystanders operations of @graph are a submission of their own. */
static void run_on(struct outcome *outcome, const struct graph *graph, size_t bystanders,
		   const struct settings *settings, bool translates, uint32_t workers)
{
	struct placement *placement = model_place(graph, settings);
	struct graph parts[2] = { *graph, *graph };
	struct submission submissions[2] = { { .graph = &parts[0],
					       .targets = placement_targets(placement) } };
	struct topology topology;
	struct fabric_config config = {
		.topology = &topology,
		.settings = settings,
		.placement = translates ? placement : NULL,
		.workers = workers,
	};
	struct fabric *fabric;
	struct error error;

	parts[0].ops.count -= bystanders;
	parts[1].ops.items += parts[0].ops.count;
	parts[1].ops.count = bystanders;
	submissions[1] = (struct submission){ .graph = &parts[1],
					      .targets = submissions->targets + parts->ops.count };
	assert_int_equal(topology_init(&topology, settings, GPUS, &error), 0);
	fabric = fabric_create(&config, &error);
	if (!fabric || fabric_submit(fabric, &submissions[0], &error) ||
	    fabric_submit(fabric, &submissions[1], &error) || !fabric_wait(fabric, &error) ||
	    !fabric_wait(fabric, &error))
		fail_msg("%s", error.message);

	memset(outcome, 0, sizeof(*outcome));
	outcome->time_ps = submissions[0].end_ps;
	outcome->bystander_ps = submissions[1].end_ps;
	outcome->queue_ps = submissions->trips[TRIPS_TRANSLATED].queue_ps /
			    max_u64(submissions->trips[TRIPS_TRANSLATED].requests, 1);
	tiers_summarise(outcome->tiers, &topology, fabric_link_uses(fabric));
	for (enum network network = 0; network < NETWORKS; network++)
		outcome->translated[network] = count_requests(placement, network);
	fabric_destroy(fabric);
	topology_free(&topology);
	placement_destroy(placement);
}

/* On one worker and on several, which must agree. */
static struct outcome run(const struct graph *graph, size_t bystanders, struct settings settings,
			  bool translates)
{
	struct outcome alone, shared;

	run_on(&alone, graph, bystanders, &settings, translates, 1);
	run_on(&shared, graph, bystanders, &settings, translates, 3);
	assert_int_equal(shared.time_ps, alone.time_ps);
	assert_int_equal(shared.queue_ps, alone.queue_ps);
	assert_int_equal(shared.bystander_ps, alone.bystander_ps);
	return alone;
}

static void add_op(struct graph *graph, enum op_kind kind, uint32_t from, uint32_t to,
		   uint64_t bytes)
{
	graph_add(graph, (struct op){ location_at(from, BUFFER_INPUT, to * bytes),
				      location_at(to, BUFFER_OUTPUT, from * bytes), .bytes = bytes,
				      .kind = kind });
}

static struct outcome run_one(enum op_kind kind, uint32_t to, uint64_t bytes,
			      struct settings settings, bool translates)
{
	struct outcome outcome;
	struct graph graph;

	graph_init(&graph, GPUS, false);
	add_op(&graph, kind, 0, to, bytes);
	outcome = run(&graph, 0, settings, translates);
	graph_free(&graph);
	return outcome;
}

static uint64_t round_trip_ps(uint64_t network_ps)
{
	return 4 * PCIE_PS + MEMORY_PS + 2 * network_ps;
}

static uint64_t wire_ps(uint64_t bytes, uint64_t rate)
{
	return (__uint128_t)bytes * PS_PER_SECOND / rate;
}

static void assert_near(uint64_t found, uint64_t wanted, uint64_t percent)
{
	assert_in_range(found, wanted - wanted * percent / 100, wanted + wanted * percent / 100);
}

static void a_packet_takes_the_latencies_on_its_path(void **state)
{
	struct settings settings = racks_with(NULL);
	uint64_t far_ps = round_trip_ps(FAR_PS) + wire_ps(PACKET, RATE);

	assert_int_equal(run_one(OP_TRANSFER, 1, PACKET, settings, false).time_ps,
			 round_trip_ps(NEAR_PS) + wire_ps(PACKET, RATE));
	assert_int_equal(run_one(OP_TRANSFER, GPUS - 1, PACKET, settings, false).time_ps, far_ps);
	assert_int_equal(run_one(OP_TRANSFER, GPUS - 1, PACKET, settings, true).time_ps,
			 far_ps + MISS_PS);
	/* A request without data is on a link for a picosecond. */
	assert_int_equal(run_one(OP_READ, GPUS - 1, PACKET, settings, false).time_ps, far_ps + 1);
}

static void rails_join_the_same_nic_of_each_domain(void **state)
{
	struct settings settings = racks_with(KEYS("domain_gpus", "4", "net.layout", "rail"));
	struct outcome inside = run_one(OP_TRANSFER, 1, PACKET, settings, true);

	assert_int_equal(run_one(OP_TRANSFER, 8, PACKET, settings, false).time_ps,
			 round_trip_ps(NEAR_PS) + wire_ps(PACKET, RATE));
	assert_int_equal(run_one(OP_TRANSFER, 9, PACKET, settings, false).time_ps,
			 round_trip_ps(FAR_PS) + wire_ps(PACKET, RATE));
	assert_int_equal(inside.tiers[TIER_TO_LEAF].most_busy_ps, 0);
	assert_true(inside.tiers[TIER_TO_SWITCH].most_busy_ps > 0);
}

static void the_slowest_link_sets_the_rate(void **state)
{
	/* One spine at half the rate; and PCIe, whose 24 bytes come on top of every 64. */
	const struct {
		struct settings settings;
		uint64_t rate;
	} cases[] = {
		{ racks_with(NULL), RATE },
		{ racks_with(KEYS("net.oversubscription", "8")), RATE / 2 },
		{ racks_with(KEYS("nic.path", "root", "nic.root_latency", "0ns",
				  "nic.pcie_bandwidth", "44GB/s")),
		  32000000000ULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t least_ps = round_trip_ps(FAR_PS) + wire_ps(BYTES, cases[i].rate);

		for (enum op_kind kind = OP_TRANSFER; kind <= OP_READ; kind++)
			assert_in_range(
				run_one(kind, GPUS - 1, BYTES, cases[i].settings, false).time_ps,
				least_ps, least_ps + least_ps / 100);
	}
}

/* A link between switches has the longest way for its credits: there and back, over both. */
static void a_small_buffer_sets_the_rate(void **state)
{
	uint64_t trip_ps = 2 * (LINK_PS + SWITCH_PS) + wire_ps(PACKET, RATE);
	struct settings settings = racks_with(KEYS("net.buffer", "32K", "net.routing", "ecmp"));
	struct outcome outcome = run_one(OP_TRANSFER, GPUS - 1, 4 * BYTES, settings, false);

	assert_near(outcome.time_ps, 4 * BYTES / (32 << 10) * trip_ps, 1);
	assert_true(outcome.tiers[TIER_TO_LEAF].most_credit_wait_ps > outcome.time_ps / 2);
}

static void an_all_to_all_is_bound_by_the_spines(void **state)
{
	const uint64_t share = BYTES / 8, far_peers = GPUS - GPUS_PER_LEAF;
	uint64_t core_ps = wire_ps(GPUS_PER_LEAF * far_peers * share, RATE);
	struct outcome outcome;
	struct graph graph;

	graph_init(&graph, GPUS, false);
	for (uint32_t from = 0; from < GPUS; from++)
		for (uint32_t to = 0; to < GPUS; to++)
			if (to != from)
				add_op(&graph, OP_TRANSFER, from, to, share);
	outcome = run(&graph, 0, racks_with(KEYS("net.oversubscription", "4")), true);
	graph_free(&graph);

	for (enum tier tier = TIER_TO_LEAF; tier < TIERS; tier++)
		assert_int_equal(outcome.tiers[tier].mean_busy_ps,
				 tier >= TIER_TO_SPINE ? core_ps :
							 wire_ps((GPUS - 1) * share, RATE));
	assert_in_range(outcome.time_ps, core_ps, core_ps + core_ps / 20);
	assert_int_equal(outcome.translated[NETWORK_SCALE_OUT], GPUS * (GPUS - 1) * share / PACKET);
	assert_int_equal(outcome.translated[NETWORK_SCALE_UP], 0);
}

/* Twelve connections on four spines each, so that hardly a seed keeps them all apart. */
static void connections_collide_where_spraying_does_not(void **state)
{
	uint64_t alone_ps = round_trip_ps(FAR_PS) + wire_ps(BYTES, RATE);
	struct graph graph;

	graph_init(&graph, GPUS, false);
	for (uint32_t from = 0; from < GPUS; from++)
		add_op(&graph, OP_TRANSFER, from, (from + GPUS_PER_LEAF) % GPUS, BYTES);
	assert_near(run(&graph, 0, racks_with(NULL), false).time_ps, alone_ps, 2);
	assert_true(run(&graph, 0, racks_with(KEYS("net.routing", "ecmp")), false).time_ps >
		    alone_ps * 18 / 10);
	graph_free(&graph);
}

/* Seven GPUs of two racks send to GPU 0. The eighth sends to GPU 1, over the same spines. */
static void rate_control_spares_the_bystander_of_an_incast(void **state)
{
	const uint64_t bytes = 4 * BYTES, incast_ps = wire_ps(7 * bytes, RATE);
	struct outcome credits, pfc, ecn;
	struct graph graph;

	graph_init(&graph, GPUS, false);
	for (uint32_t from = GPUS_PER_LEAF; from < GPUS; from++)
		add_op(&graph, OP_TRANSFER, from, from == GPUS - 1, bytes);
	credits = run(&graph, 1, racks_with(NULL), true);
	pfc = run(&graph, 1, racks_with(KEYS("net.flow_control", "pfc", "net.buffer", "1M")), true);
	ecn = run(&graph, 1,
		  racks_with(
			  KEYS("net.flow_control", "pfc", "net.buffer", "1M", "net.ecn", "400K")),
		  true);
	graph_free(&graph);

	assert_near(credits.time_ps, incast_ps, 1);
	assert_near(pfc.time_ps, incast_ps, 1);
	assert_in_range(ecn.time_ps, incast_ps, incast_ps * 120 / 100);
	assert_true(credits.bystander_ps > 4 * wire_ps(bytes, RATE));
	assert_true(pfc.bystander_ps > 4 * wire_ps(bytes, RATE));
	assert_in_range(ecn.bystander_ps, 0, pfc.bystander_ps * 2 / 3);
	assert_true(ecn.queue_ps < pfc.queue_ps / 4);
}

/* Both hold the same bytes at most, but a pause lets the buffer run low before it ends. */
static void a_pause_lasts_until_the_buffer_has_drained(void **state)
{
	struct settings credits = racks_with(KEYS("net.buffer", "1M"));
	struct settings pfc = racks_with(KEYS("net.buffer", "1M", "net.flow_control", "pfc"));
	struct graph graph;

	graph_init(&graph, GPUS, false);
	for (uint32_t from = 1; from < GPUS_PER_LEAF; from++)
		add_op(&graph, OP_TRANSFER, from, 0, 4 * BYTES);
	assert_near(run(&graph, 0, credits, false).queue_ps, wire_ps(3 << 20, RATE), 10);
	assert_near(run(&graph, 0, pfc, false).queue_ps, wire_ps(3 << 20, RATE) * 5 / 8, 25);
	graph_free(&graph);
}

int run_cluster_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_packet_takes_the_latencies_on_its_path),
		cmocka_unit_test(rails_join_the_same_nic_of_each_domain),
		cmocka_unit_test(the_slowest_link_sets_the_rate),
		cmocka_unit_test(a_small_buffer_sets_the_rate),
		cmocka_unit_test(an_all_to_all_is_bound_by_the_spines),
		cmocka_unit_test(connections_collide_where_spraying_does_not),
		cmocka_unit_test(rate_control_spares_the_bystander_of_an_incast),
		cmocka_unit_test(a_pause_lasts_until_the_buffer_has_drained),
	};

	return cmocka_run_group_tests_name("cluster", tests, NULL, NULL);
}
