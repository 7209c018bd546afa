// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu list */
#include "cli/commands.h"
#include "cli/live/live.h"
#include "config/presets.h"

static const struct syntax syntax = {
	.usage =
		"Usage: linkmmu list [OPTION]...\n"
		"\n"
		"Lists the Link MMUs that are open in the module, with their owners and the\n"
		"settings that differ from the defaults. OUTSIDE counts the changes by 'tune' and\n"
		"'flush'. --json prints a line for each, with its counters and every setting.\n"
		"\n" LIVE_NEEDS,
	.examples = "  linkmmu list\n"
		    "  linkmmu list --gpu 0 --json\n",
	.shared = TAKES_JSON,
	.options = live_options,
	.nr_options = LIVE_FILTERS,
};

static void print_row(const struct genl_message *mmu, const struct settings *defaults)
{
	struct settings settings = { .mmu = mmu->config };
	bool differs = false;

	/* The module has escaped the name. */
	printf("%6s %4u%-4s %7u %5u %-15s %12llu %7llu", format_count(mmu->id).text, mmu->gpu,
	       mmu->nic ? "/nic" : "", mmu->pid, mmu->uid, mmu->comm, mmu->counters.requests,
	       mmu->counters.outside_changes);
	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		if (live_has_key(key) && key_differs(key, &settings, defaults)) {
			printf(" %s=%s", key->name, key_format(key, &settings).text);
			differs = true;
		}
	}
	puts(differs ? "" : " -");
}

static int list(struct live *live, struct error *error)
{
	struct settings defaults;

	if (settings_init(&defaults, error) || genl_client_open(&live->client, error) ||
	    live_choose(live, error))
		return -1;
	if (!live->options.json)
		puts("    ID  GPU         PID   UID COMMAND             REQUESTS OUTSIDE SETTINGS");
	array_for_each(mmu, &live->chosen) {
		if (!live->options.json)
			print_row(mmu, &defaults);
		else if (live_print_json(mmu, error))
			return -1;
	}
	return 0;
}

int command_list(int argc, char **argv, struct error *error)
{
	return live_run(&syntax, list, argc, argv, error);
}
