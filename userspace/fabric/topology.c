// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/topology.h"

static bool add_node(struct topology *topology, uint64_t latency_ps, struct route_rule rule)
{
	struct node node = { .latency_ps = latency_ps, .first_rule = topology->rules.count };

	return array_append(&topology->nodes, node) && array_append(&topology->rules, rule);
}

/* The links between each GPU and each of the @planes switches, in one direction. */
static bool add_tier(struct topology *topology, const struct settings *settings, uint32_t planes)
{
	bool is_up = !topology->tiers;
	struct link_spec link = {
		.rate = settings->fabric.bandwidth,
		.latency_ps = settings->fabric.link_latency_ps,
		.credits = settings->fabric.credits,
		.lanes = lanes_per_port(settings),
		.tier = topology->tiers++,
	};

	for (link.site = 0; link.site < topology->gpus; link.site++) {
		for (uint32_t plane = 0; plane < planes; plane++) {
			link.from = is_up ? link.site : topology->gpus + plane;
			link.to = is_up ? topology->gpus + plane : link.site;
			link.first_station = plane * link.lanes;
			if (!array_append(&topology->links, link))
				return false;
		}
	}
	return true;
}

int topology_one_level(struct topology *topology, const struct settings *settings, uint32_t gpus,
		       struct error *error)
{
	/* Switches over which all traffic is striped act as one. */
	uint32_t planes = ports_per_gpu(settings);
	bool ok = true;

	*topology = (struct topology){ .gpus = gpus };
	for (uint32_t gpu = 0; ok && gpu < gpus; gpu++)
		ok = add_node(topology, 0, (struct route_rule){ 0, gpus, gpu * planes, 0, planes });
	for (uint32_t plane = 0; ok && plane < planes; plane++)
		ok = add_node(topology, settings->fabric.switch_latency_ps,
			      (struct route_rule){ 0, gpus, gpus * planes + plane, planes, 1 });
	while (ok && topology->tiers < 2)
		ok = add_tier(topology, settings, planes);
	return ok ? 0 : error_no_memory(error);
}

void topology_free(struct topology *topology)
{
	array_free(&topology->nodes);
	array_free(&topology->links);
	array_free(&topology->rules);
}

uint64_t topology_latency_ps(const struct topology *topology, uint32_t from, uint32_t to)
{
	uint64_t latency_ps = 0;

	do {
		const struct link_spec *link =
			&topology->links.items[topology_route(topology, from, to, 0)];

		from = link->to;
		latency_ps += link->latency_ps + topology->nodes.items[from].latency_ps;
	} while (from != to);
	return latency_ps;
}
