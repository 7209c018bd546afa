// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/topology_json.h"

#include "cli/output/json.h"

#define BYTES_PER_GB 1e9

struct tier_summary summarise_tier(const struct topology *topology, enum tier tier)
{
	const struct fabric_settings *fabric = &topology->settings[tier_network(tier)].fabric;
	const struct leaves *leaves = &topology->leaves;
	uint32_t stations = topology->settings->mmu.stations;
	struct tier_summary summary = {
		.name = "scale-up",
		.switches = topology->domains * stations,
		.links = topology->gpus * stations,
		.gb_per_s = (double)fabric->bandwidth / BYTES_PER_GB,
		.link_ps = fabric->link_latency_ps,
		.switch_ps = fabric->switch_latency_ps,
		.one_way_ps = 2 * fabric->chip_latency_ps + fabric_network_ps(fabric),
	};

	if (tier == TIER_TO_LEAF) {
		summary.name = "leaf";
		summary.switches = leaves->count;
		summary.links = leaves->count ? topology->gpus : 0;
	} else if (tier == TIER_TO_SPINE) {
		summary.name = "spine";
		summary.switches = leaves->spines;
		summary.links = leaves->count * leaves->spines;
		summary.gb_per_s = (double)leaves->spine_rate / BYTES_PER_GB;
		summary.one_way_ps += 2 * (fabric->link_latency_ps + fabric->switch_latency_ps);
	}
	return summary;
}

/* Shares of the time for which its links were busy. */
static json_t *json_load(const struct tier_use *use, uint64_t elapsed_ps)
{
	double whole = (double)max_u64(elapsed_ps, 1);

	return json_pack("{sfsf}", "mean", (double)use->mean_busy_ps / whole, "most",
			 (double)use->most_busy_ps / whole);
}

/*
 * Fields of tier: One level of switches.
 * @name: "scale-up", "leaf" or "spine".
 * @switches, links: How many it has.
 * @link_gb_per_s, link_latency_ns, switch_latency_ns: A link's rate in each direction, and the time
 *     on a link and in a switch.
 * @one_way_ns: From one GPU to another, by the shortest path that reaches this tier.
 * @{load_up,load_down}.{mean,most}: In a run, the share of the time for which its links were busy,
 *     towards the switches and away from them.
 */
static json_t *json_tier(const struct tier_summary *summary)
{
	json_t *tier = json_pack("{ss}", "name", summary->name);

	tier = json_with(tier, "switches", json_count(summary->switches));
	tier = json_with(tier, "links", json_count(summary->links));
	tier = json_with(tier, "link_gb_per_s", json_real(summary->gb_per_s));
	tier = json_with(tier, "link_latency_ns", json_ns(summary->link_ps));
	tier = json_with(tier, "switch_latency_ns", json_ns(summary->switch_ps));
	return json_with(tier, "one_way_ns", json_ns(summary->one_way_ps));
}

/*
 * Fields of network: The GPUs and the switches between them.
 * @gpus, domains: The numbers of GPUs and of scale-up domains.
 * @tiers -> tier: A list of the levels of switches.
 * @bisection_gb_per_s: The bisection bandwidth, in one direction.
 */
json_t *json_topology(const struct topology *topology, const struct tier_use *uses,
		      uint64_t elapsed_ps)
{
	json_t *object = json_with(json_object(), "gpus", json_count(topology->gpus));
	json_t *tiers = json_array();

	for (enum tier up = 0; up < TIERS; up += 2) {
		struct tier_summary summary = summarise_tier(topology, up);
		json_t *tier;

		if (!summary.links)
			continue;
		tier = json_tier(&summary);
		if (uses) {
			tier = json_with(tier, "load_up", json_load(&uses[up], elapsed_ps));
			tier = json_with(tier, "load_down", json_load(&uses[up + 1], elapsed_ps));
		}
		tiers = json_with_item(tiers, tier);
	}
	object = json_with(object, "domains", json_count(topology->domains));
	object = json_with(object, "tiers", tiers);
	return json_with(object, "bisection_gb_per_s",
			 json_real(topology_bisection(topology) / BYTES_PER_GB));
}
