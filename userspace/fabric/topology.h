/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A network as data: nodes, directed links and routes. The first nodes are the GPUs.
 *
 * The links over which traffic is striped are one link here, with several lanes.
 * Each link is in a tier, and a route passes through rising tiers, from 0 to the last.
 */
#ifndef FABRIC_TOPOLOGY_H
#define FABRIC_TOPOLOGY_H

#include "config/settings.h"
#include "util/array.h"

#define MAX_TIERS 4

struct link_spec {
	uint64_t rate; /* bytes per second, on each lane */
	uint64_t latency_ps;
	uint32_t credits; /* at its far end, for each lane and virtual channel, or UNLIMITED */
	uint32_t from;
	uint32_t to;
	uint16_t lanes;
	uint16_t first_station; /* of those that its lanes join, if one end is a GPU */
	uint16_t site; /* the GPU whose worker serves it: the one at its end, if it has one */
	uint16_t tier;
};

/* GPU first_gpu + i is reached by any of @choices links from first_link + i * stride on. */
struct route_rule {
	uint32_t first_gpu;
	uint32_t end_gpu;
	uint32_t first_link;
	uint32_t stride;
	uint32_t choices;
};

struct node {
	uint64_t latency_ps; /* to cross a switch */
	uint32_t first_rule; /* the first of its rules that names a GPU applies */
};

struct topology {
	uint32_t gpus;
	uint32_t tiers;
	ARRAY(struct node) nodes;
	ARRAY(struct link_spec) links; /* by tier, then by site */
	ARRAY(struct route_rule) rules;
};

/* Station k of every GPU is joined to switch k. Call topology_free() also after a failure. */
int topology_one_level(struct topology *topology, const struct settings *settings, uint32_t gpus,
		       struct error *error);
void topology_free(struct topology *topology);

/* The link from @node towards @gpu. Traffic with the same @choice keeps to one path. */
static inline uint32_t topology_route(const struct topology *topology, uint32_t node, uint32_t gpu,
				      uint32_t choice)
{
	const struct route_rule *rule =
		&topology->rules.items[topology->nodes.items[node].first_rule];

	while (gpu < rule->first_gpu || gpu >= rule->end_gpu)
		rule++;
	return rule->first_link + (gpu - rule->first_gpu) * rule->stride +
	       (rule->choices > 1 ? choice % rule->choices : 0);
}

/* From one GPU's port to another's station, with no queue and no serialisation. */
uint64_t topology_latency_ps(const struct topology *topology, uint32_t from, uint32_t to);

#endif /* FABRIC_TOPOLOGY_H */
