// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu keys */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/settings_json.h"

#define ROW "%-22s %-13s %-8s %s\n"

static const struct syntax syntax = {
	.usage = "Usage: linkmmu keys [OPTION]...\n"
		 "\n"
		 "Lists every key with its value, its meaning and where that value comes from:\n"
		 "\n"
		 "  paper    Fatima, Ta and Beckmann, arXiv 2604.02473, by a published summary\n"
		 "  assumed  not known from the paper\n"
		 "  fitted   chosen because it reproduces the paper's result\n"
		 "  changed  by the options below\n"
		 "\n"
		 "Sizes are binary (1M = 1MB = 1MiB), rates are decimal (800Gbps = 100GB/s), and\n"
		 "times carry a unit (50ns).\n",
	.examples = "  linkmmu keys\n"
		    "  linkmmu keys --config userspace/presets/paper.ini --set walkers=16 --json\n",
	.shared = TAKES_SETTINGS | TAKES_JSON,
};

static const char *origin(const struct key *key, const struct settings *settings,
			  const struct settings *defaults)
{
	return key_differs(key, settings, defaults) ? "changed" : key_origin_name(key->origin);
}

static json_t *json_keys(const struct settings *settings, const struct settings *defaults)
{
	json_t *list = json_array();

	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		json_t *row = json_pack("{ss}", "key", key->name);

		row = json_with(row, "value", json_key_value(key, settings));
		row = json_with(row, "default", json_key_value(key, defaults));
		row = json_with(row, "origin", json_string(origin(key, settings, defaults)));
		row = json_with(row, "meaning", json_string(key->meaning));
		list = json_with_item(list, row);
	}
	return json_with(json_pack("{si}", "format_version", JSON_FORMAT_VERSION), "keys", list);
}

int command_keys(int argc, char **argv, struct error *error)
{
	struct settings defaults;
	struct options options;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (settings_init(&defaults, error))
		return -1;
	if (options.json)
		return print_json(json_keys(&options.settings, &defaults), error);

	printf(ROW, "KEY", "VALUE", "ORIGIN", "MEANING");
	for (const struct key *key = keys; key < keys + nr_keys; key++)
		printf(ROW, key->name, key_format(key, &options.settings).text,
		       origin(key, &options.settings, &defaults), key->meaning);
	return 0;
}
