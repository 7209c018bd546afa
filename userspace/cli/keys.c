// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu keys */
#include "cli/commands.h"
#include "cli/options/options.h"
#include "cli/output/json.h"
#include "cli/output/settings_json.h"
#include "config/presets.h"

#define ROW "%-22s %-14s %-9s %s\n"

static const struct syntax syntax = {
	.usage = "Usage: linkmmu keys [OPTION]...\n"
		 "\n"
		 "Lists every key with its value, its meaning and where that value comes from:\n"
		 "\n"
		 "  published  by the system's makers or authors; 'linkmmu presets' says where\n"
		 "  fitted     chosen because it reproduces a result\n"
		 "  assumed    not known, so picked\n"
		 "  changed    by --config or --set\n"
		 "\n"
		 "Sizes are binary (1M = 1MB = 1MiB), rates are decimal (800Gbps = 100GB/s), and\n"
		 "times carry a unit (50ns).\n",
	.examples = "  linkmmu keys\n"
		    "  linkmmu keys --preset h100 --set walkers=16 --json\n",
	.shared = TAKES_SETTINGS | TAKES_JSON,
};

/*
 * Fields of keys: What keys --json prints.
 * @format_version: 1.
 * @preset: The preset's name.
 * @keys -> key: A list of all keys.
 */
static json_t *json_listing(const struct settings *settings)
{
	json_t *listing = json_with(json_versioned(), "preset", json_string(preset_name(settings)));

	return json_with(listing, "keys", json_keys(settings));
}

int command_keys(int argc, char **argv, struct error *error)
{
	struct options options;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (options.json)
		return print_json(json_listing(&options.settings), error);

	printf(ROW, "KEY", "VALUE", "ORIGIN", "MEANING");
	for (const struct key *key = keys; key < keys + nr_keys; key++)
		printf(ROW, key->name, key_format(key, &options.settings).text,
		       origin_names[key_origin(key, &options.settings)], key->meaning);
	return 0;
}
