// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Station k of every GPU of a domain is joined to that domain's switch k. Switches over which all
 * traffic is striped act as one. The nodes are the GPUs, those switches, the leaves and the spines.
 */
#include "fabric/topology.h"

#include <math.h>

#include "util/units.h"

static uint32_t domain_gpus(const struct topology *topology)
{
	return topology->domains > 1 ? topology->settings->domain_gpus : topology->gpus;
}

static uint32_t switch_node(const struct topology *topology, uint32_t domain, uint32_t plane)
{
	return topology->gpus + domain * topology->planes + plane;
}

/* The spines follow the leaves. */
static uint32_t leaf_node(const struct topology *topology, uint32_t leaf)
{
	return switch_node(topology, topology->domains, 0) + leaf;
}

static struct next_hop *routes_of(const struct topology *topology, uint32_t node)
{
	return &topology->routes[(size_t)(node - topology->gpus) * topology->gpus];
}

static int plan_leaves(struct topology *topology, struct error *error)
{
	const struct net_settings *net = &topology->settings->net;
	struct leaves *leaves = &topology->leaves;
	uint32_t on_a_rail, fullest;

	leaves->rails = net->layout == NET_RAILS ? domain_gpus(topology) : 1;
	leaves->nics = net->radix / 2;
	on_a_rail = div_round_up(topology->gpus, leaves->rails);
	/* The last domain may lack some rails, and so the last leaves their NICs. */
	for (uint32_t gpu = 0; gpu < topology->gpus; gpu++)
		leaves->count = max_u64(leaves->count, topology_leaf(topology, gpu) + 1);
	if (leaves->count > max_u64(net->radix, leaves->rails))
		return error_bad_input(
			error,
			"net.radix=%u is too small for %u GPUs: they need %u leaves, and each spine a port for every leaf",
			net->radix, topology->gpus, leaves->count);
	if (leaves->count == 1)
		return 0;

	/* Links a little slower than the NICs' make up a ratio that whole ones cannot. */
	fullest = min_u64(leaves->nics, on_a_rail);
	leaves->spines = div_round_up((uint64_t)fullest * THOUSANDTHS, net->oversubscription);
	leaves->spine_rate = (__uint128_t)net->bandwidth * fullest * THOUSANDTHS /
			     net->oversubscription / leaves->spines;
	return 0;
}

static bool add_nodes(struct topology *topology, uint32_t count, uint64_t latency_ps)
{
	while (count--)
		if (!array_append(&topology->node_latencies_ps, latency_ps))
			return false;
	return true;
}

static struct link_spec link_of(const struct topology *topology, enum tier tier, uint32_t stage)
{
	const struct settings *settings = &topology->settings[tier_network(tier)];

	return (struct link_spec){
		.rate = tier < TIER_TO_SPINE ? settings->fabric.bandwidth :
					       topology->leaves.spine_rate,
		.latency_ps = settings->fabric.link_latency_ps,
		.credits = settings->fabric.credits,
		.lanes = lanes_per_port(settings),
		.stage = stage,
		.tier = tier,
	};
}

static bool join_gpu(struct topology *topology, struct link_spec link, uint32_t gpu, uint32_t node)
{
	link.site = gpu;
	link.from = link.stage ? node : gpu;
	link.to = link.stage ? gpu : node;
	if (link.stage)
		routes_of(topology, node)[gpu] = (struct next_hop){ topology->links.count, 1 };
	return array_append(&topology->links, link);
}

/* The links that leave the GPUs in the first stage, or reach them in the last. */
static bool add_edge(struct topology *topology, uint32_t stage)
{
	struct link_spec link = link_of(topology, stage ? TIER_FROM_SWITCH : TIER_TO_SWITCH, stage);
	struct link_spec nic = link_of(topology, stage ? TIER_FROM_LEAF : TIER_TO_LEAF, stage);
	bool ok = true;

	for (uint32_t gpu = 0; ok && gpu < topology->gpus; gpu++) {
		for (uint32_t plane = 0; ok && plane < topology->planes; plane++) {
			link.first_station = plane * link.lanes;
			ok = join_gpu(topology, link, gpu,
				      switch_node(topology, gpu / domain_gpus(topology), plane));
		}
		if (ok && topology->leaves.count)
			ok = join_gpu(topology, nic, gpu,
				      leaf_node(topology, topology_leaf(topology, gpu)));
	}
	return ok;
}

static void route_to_leaf(struct topology *topology, uint32_t spine, uint32_t leaf)
{
	for (uint32_t gpu = 0; gpu < topology->gpus; gpu++)
		if (topology_leaf(topology, gpu) == leaf)
			routes_of(topology, spine)[gpu] = (struct next_hop){ topology->links.count,
									     1 };
}

/* A leaf sends everything up, until add_edge() gives it the links to its own NICs. */
static bool add_core(struct topology *topology, enum tier tier, uint32_t stage)
{
	const struct leaves *leaves = &topology->leaves;
	struct link_spec link = link_of(topology, tier, stage);
	uint32_t count = leaves->count * leaves->spines;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t leaf = leaf_node(topology, i / leaves->spines);
		uint32_t spine = leaf_node(topology, leaves->count + i % leaves->spines);

		link.site = (uint64_t)i * topology->gpus / count;
		link.from = tier == TIER_TO_SPINE ? leaf : spine;
		link.to = tier == TIER_TO_SPINE ? spine : leaf;
		if (tier == TIER_FROM_SPINE)
			route_to_leaf(topology, spine, i / leaves->spines);
		else if (i % leaves->spines == 0)
			for (uint32_t gpu = 0; gpu < topology->gpus; gpu++)
				routes_of(topology, leaf)[gpu] =
					(struct next_hop){ topology->links.count, leaves->spines };
		if (!array_append(&topology->links, link))
			return false;
	}
	return true;
}

static bool build(struct topology *topology)
{
	uint32_t switches = topology->domains * topology->planes;
	uint32_t net_switches = topology->leaves.count + topology->leaves.spines;

	topology->stages = topology->leaves.spines ? MAX_LINK_STAGES : 2;
	topology->routes = calloc((size_t)(switches + net_switches) * topology->gpus,
				  sizeof(*topology->routes));
	return topology->routes && add_nodes(topology, topology->gpus, 0) &&
	       add_nodes(topology, switches, topology->settings->fabric.switch_latency_ps) &&
	       add_nodes(topology, net_switches, topology->settings->net.switch_latency_ps) &&
	       add_edge(topology, 0) && add_core(topology, TIER_TO_SPINE, 1) &&
	       add_core(topology, TIER_FROM_SPINE, 2) && add_edge(topology, topology->stages - 1);
}

int topology_init(struct topology *topology, const struct settings *settings, uint32_t gpus,
		  struct error *error)
{
	*topology = (struct topology){
		.gpus = gpus,
		.domains = div_round_up(gpus, settings->domain_gpus ?: gpus),
		.networks = count_networks(settings, gpus),
		.planes = ports_per_gpu(settings),
	};
	for (enum network network = 0; network < NETWORKS; network++)
		topology->settings[network] = settings_of_network(settings, network);
	if (topology->domains > 1 && plan_leaves(topology, error))
		return -1;
	return build(topology) ? 0 : error_no_memory(error);
}

void topology_free(struct topology *topology)
{
	array_free(&topology->node_latencies_ps);
	array_free(&topology->links);
	free(topology->routes);
}

uint64_t topology_latency_ps(const struct topology *topology, uint32_t from, uint32_t to)
{
	uint32_t number = topology_port(topology, from, topology_network(topology, from, to), 0);
	uint64_t latency_ps = 0;

	for (;;) {
		const struct link_spec *link = &topology->links.items[number];

		latency_ps += link->latency_ps + topology->node_latencies_ps.items[link->to];
		if (link->to == to)
			return latency_ps;
		number = topology_route(topology, link->to, to, 0);
	}
}

/* What a leaf cannot pass between its own NICs goes by the spines, as far as those can take it. */
double topology_bisection(const struct topology *topology)
{
	const struct settings *settings = topology->settings;
	const struct leaves *leaves = &topology->leaves;
	uint32_t half = topology->domains > 1 ? topology->domains / 2 * domain_gpus(topology) :
						topology->gpus / 2;
	double nic_rate = (double)topology->settings[NETWORK_SCALE_OUT].fabric.bandwidth;
	double inside = 0, up = 0, down = 0,
	       uplinks = (double)(leaves->spines * leaves->spine_rate);

	if (topology->domains == 1)
		return (double)half * settings->mmu.stations * (double)settings->fabric.bandwidth;
	for (uint32_t leaf = 0; leaf < leaves->count; leaf++) {
		double sides[2] = {};

		for (uint32_t gpu = 0; gpu < topology->gpus; gpu++)
			if (topology_leaf(topology, gpu) == leaf)
				sides[gpu >= half] += nic_rate;
		inside += fmin(sides[0], sides[1]);
		up += fmin(fdim(sides[0], sides[1]), uplinks);
		down += fmin(fdim(sides[1], sides[0]), uplinks);
	}
	return inside + fmin(up, down);
}
