/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A pod's networks as data: nodes, directed links and routes. The first nodes are the GPUs.
 *
 * The links over which traffic is striped are one link here, with several lanes. Each link is
 * served in a stage, and a route passes through rising stages, from 0 to the last.
 */
#ifndef FABRIC_TOPOLOGY_H
#define FABRIC_TOPOLOGY_H

#include "config/settings.h"
#include "util/array.h"

#define MAX_LINK_STAGES 4

/* In pairs: away from the GPUs, and towards them. */
enum tier {
	TIER_TO_SWITCH,
	TIER_FROM_SWITCH,
	TIER_TO_LEAF,
	TIER_FROM_LEAF,
	TIER_TO_SPINE,
	TIER_FROM_SPINE,
	TIERS,
};

struct link_spec {
	uint64_t rate; /* bytes per second, on each lane */
	uint64_t latency_ps;
	uint32_t credits; /* at its far end, for each lane and virtual channel, or UNLIMITED */
	uint32_t from;
	uint32_t to;
	uint16_t lanes;
	uint16_t first_station; /* of those that its lanes join, if one end is a GPU */
	uint16_t site; /* the GPU whose worker serves it: the one at its end, if it has one */
	uint8_t stage;
	uint8_t tier;
};

/* Any of @choices links from @first_link on. */
struct next_hop {
	uint32_t first_link;
	uint32_t choices;
};

/* How the scale-out network is laid out. All zeros if there is none. */
struct leaves {
	uint32_t count;
	uint32_t rails; /* 1 for racks */
	uint32_t nics; /* that each has room for */
	uint32_t spines; /* each has one link to every leaf; none if there is one leaf */
	uint64_t spine_rate;
};

struct topology {
	uint32_t gpus;
	uint32_t domains;
	uint32_t networks;
	uint32_t stages;
	uint32_t planes; /* switches in a domain, each with a port of every GPU */
	struct leaves leaves;
	struct settings settings[NETWORKS];
	ARRAY(uint64_t) node_latencies_ps; /* to cross each */
	ARRAY(struct link_spec) links; /* by stage, then by site */
	struct next_hop *routes; /* by switch, then by the GPU to be reached */
};

/* Call topology_free() also after a failure. */
int topology_init(struct topology *topology, const struct settings *settings, uint32_t gpus,
		  struct error *error);
void topology_free(struct topology *topology);

static inline enum network tier_network(enum tier tier)
{
	return tier < TIER_TO_LEAF ? NETWORK_SCALE_UP : NETWORK_SCALE_OUT;
}

static inline enum network topology_network(const struct topology *topology, uint32_t from,
					    uint32_t to)
{
	return topology->networks == 1 ? NETWORK_SCALE_UP :
					 network_between(topology->settings, from, to);
}

/* A link of the first stage. Traffic with the same @choice keeps to one. */
static inline uint32_t topology_port(const struct topology *topology, uint32_t gpu,
				     enum network network, uint32_t choice)
{
	uint32_t first = gpu * (topology->planes + topology->networks - 1);

	if (network == NETWORK_SCALE_OUT)
		return first + topology->planes;
	return first + (topology->planes > 1 ? choice % topology->planes : 0);
}

/* The link from the switch @node towards @gpu. */
static inline uint32_t topology_route(const struct topology *topology, uint32_t node, uint32_t gpu,
				      uint32_t choice)
{
	struct next_hop hop =
		topology->routes[(size_t)(node - topology->gpus) * topology->gpus + gpu];

	return hop.first_link + (hop.choices > 1 ? choice % hop.choices : 0);
}

/* From one GPU's port to another's station, with no queue and no serialisation. */
uint64_t topology_latency_ps(const struct topology *topology, uint32_t from, uint32_t to);

/* The leaf of a GPU's NIC. */
static inline uint32_t topology_leaf(const struct topology *topology, uint32_t gpu)
{
	const struct leaves *leaves = &topology->leaves;

	return gpu / leaves->rails / leaves->nics * leaves->rails + gpu % leaves->rails;
}

/*
 * Bytes per second, at the links' nominal rates, from the first half of the domains to the
 * others. In one domain, from the first half of its GPUs.
 */
double topology_bisection(const struct topology *topology);

#endif /* FABRIC_TOPOLOGY_H */
