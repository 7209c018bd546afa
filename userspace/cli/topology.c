// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu topology */
#include "cli/commands.h"
#include "cli/options/options.h"
#include "cli/output/json.h"
#include "cli/output/settings_json.h"
#include "cli/output/topology_json.h"
#include "config/affinity.h"
#include "config/presets.h"

#define ROW "%-9s%10s%8s%16s%10s%10s%10s\n"

enum topology_option {
	OPTION_GPUS,
};

static const struct command_option topology_options[] = {
	[OPTION_GPUS] = { "--gpus", "N", "GPUs in the pod, 2 to 1024 (default: max_gpus)" },
};

static const struct syntax syntax = {
	.usage = "Usage: linkmmu topology [OPTION]...\n"
		 "\n"
		 "Shows the tiers of switches that a run would have, with the rates and latencies\n"
		 "of their links, and the bisection bandwidth. Rates are for each direction.\n",
	.examples = "  linkmmu topology --preset h100-ib --gpus 512\n"
		    "  linkmmu topology --preset h100-roce --set net.oversubscription=2 --json\n",
	.shared = TAKES_SETTINGS | TAKES_JSON,
	.options = topology_options,
	.nr_options = ARRAY_SIZE(topology_options),
};

static void print_tier(const struct tier_summary *tier)
{
	char rate[32];

	snprintf(rate, sizeof(rate), "%.4g GB/s", tier->gb_per_s);
	printf(ROW, tier->name, format_grouped(tier->switches).text,
	       format_grouped(tier->links).text, rate, format_time(tier->link_ps).text,
	       format_time(tier->switch_ps).text, format_time(tier->one_way_ps).text);
}

static void print_network(const struct topology *topology)
{
	const struct net_settings *net = &topology->settings->net;

	printf("Each GPU has a NIC, and a leaf up to %u of those %s.\n", topology->leaves.nics,
	       net->layout == NET_RAILS ? "on one rail" : "in one rack");
	if (topology->leaves.spines)
		printf("Leaves are oversubscribed %s to 1, and %s.\n",
		       format_decimal(net->oversubscription).text,
		       net->routing == NET_ECMP ? "a connection keeps to one spine (ECMP)" :
						  "traffic is sprayed over the spines");
}

static void print_topology(const struct topology *topology)
{
	printf("%u GPUs in %u scale-up domain%s, preset %s\n", topology->gpus, topology->domains,
	       topology->domains > 1 ? "s" : "", preset_name(topology->settings));
	if (topology->domains > 1)
		print_network(topology);
	printf("\n" ROW, "Tier", "switches", "links", "rate of a link", "link", "switch",
	       "one way");
	for (enum tier up = 0; up < TIERS; up += 2) {
		struct tier_summary tier = summarise_tier(topology, up);

		if (tier.links)
			print_tier(&tier);
	}
	printf("\nBisection: %s GB/s in each direction, between two halves of the %s\n",
	       format_decimal((uint64_t)(topology_bisection(topology) / 1e9 * THOUSANDTHS + 0.5))
		       .text,
	       topology->domains > 1 ? "domains" : "GPUs");
}

/*
 * Fields of topology: What topology --json prints.
 * @format_version: 1.
 * @...network
 * @...settings
 */
static json_t *json_listing(const struct topology *topology, const struct settings *settings)
{
	json_t *listing = json_versioned();

	if (json_object_update_new(listing, json_topology(topology, NULL, 0))) {
		json_decref(listing);
		return NULL;
	}
	return json_with_settings(listing, settings);
}

/* As in a run, the pod reaches up to the last GPU that the key "ranks" puts one on. */
static int count_gpus(const struct options *options, uint32_t *gpus, struct error *error)
{
	int rank_gpus = affinity_count(&options->settings, error);
	uint32_t ranks = rank_gpus > 0 ? (uint32_t)rank_gpus : options->settings.max_gpus;

	if (rank_gpus < 0 || options_count(options, OPTION_GPUS, 2, POD_MAX_GPUS, &ranks, error))
		return -1;
	return affinity_size_pod(&options->settings, ranks, gpus, error);
}

int command_topology(int argc, char **argv, struct error *error)
{
	struct topology topology;
	struct options options;
	uint32_t gpus;
	int result;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (count_gpus(&options, &gpus, error))
		return -1;

	result = topology_init(&topology, &options.settings, gpus, error);
	if (!result && options.json)
		result = print_json(json_listing(&topology, &options.settings), error);
	else if (!result)
		print_topology(&topology);
	topology_free(&topology);
	return result;
}
