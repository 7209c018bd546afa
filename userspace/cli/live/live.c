// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/live/live.h"

#include "cli/output/counters_json.h"
#include "cli/output/json.h"
#include "cli/output/settings_json.h"

const struct command_option live_options[] = {
	[LIVE_ID] = { "--id", "N", "Only the Link MMU with this id" },
	[LIVE_GPU] = { "--gpu", "N", "Only those of this GPU" },
	[LIVE_KIND] = { "--kind", "KIND", "Only the GPUs' own (gpu), or their NICs' (nic)" },
	[LIVE_PID] = { "--pid", "N", "Only those that this process opened" },
	[LIVE_ALL] = { "--all", NULL, "Every open Link MMU, of every user" },
};

static int read_filters(struct live *live, struct error *error)
{
	enum network network = NETWORK_SCALE_UP;

	for (int filter = 0; filter < LIVE_FILTERS; filter++) {
		const char *text = live->options.values[filter];

		if (text && filter != LIVE_KIND && parse_count(text, &live->filters[filter], error))
			return error_context(error, "%s", live_options[filter].name);
	}
	if (options_kind(&live->options, LIVE_KIND, &network, error))
		return -1;
	live->filters[LIVE_KIND] = network == NETWORK_SCALE_OUT;
	return 0;
}

int live_run(const struct syntax *syntax, live_command *command, int argc, char **argv,
	     struct error *error)
{
	struct live live = {};
	int result;

	if (options_parse(syntax, argc, argv, &live.options, error))
		return -1;
	if (live.options.help)
		return 0;
	if (syntax->options == live_options && read_filters(&live, error))
		return -1;
	result = command(&live, error);
	genl_client_close(&live.client);
	array_free(&live.chosen);
	return result;
}

bool live_matches(const struct live *live, const struct genl_message *mmu)
{
	const uint64_t values[] = {
		[LIVE_ID] = mmu->id,
		[LIVE_GPU] = mmu->gpu,
		[LIVE_KIND] = mmu->nic,
		[LIVE_PID] = mmu->pid,
	};

	for (int filter = 0; filter < LIVE_FILTERS; filter++)
		if (live->options.values[filter] && live->filters[filter] != values[filter])
			return false;
	return true;
}

int live_choose(struct live *live, struct error *error)
{
	size_t kept = 0;

	if (genl_client_list(&live->client, &live->chosen, error))
		return -1;
	array_for_each(mmu, &live->chosen)
		if (live_matches(live, mmu))
			live->chosen.items[kept++] = *mmu;
	live->chosen.count = kept;
	return 0;
}

_Static_assert(offsetof(struct settings, mmu) == 0, "a key's offset must be that of its setting");

bool live_has_key(const struct key *key)
{
	return key->offset < sizeof(struct linkmmu_config);
}

static json_t *json_config(const struct linkmmu_config *config)
{
	struct settings settings = { .mmu = *config };
	json_t *object = json_object();

	for (const struct key *key = keys; key < keys + nr_keys; key++)
		if (live_has_key(key))
			object = json_with(object, key->name, json_key_value(key, &settings));
	return object;
}

json_t *json_with_label(json_t *object, const struct genl_message *mmu)
{
	object = json_with(object, "gpu", json_count(mmu->gpu));
	return json_with(object, "nic", json_boolean(mmu->nic));
}

json_t *json_with_owner(json_t *object, const struct genl_message *mmu)
{
	object = json_with(object, "pid", json_count(mmu->pid));
	object = json_with(object, "uid", json_count(mmu->uid));
	return json_with(object, "comm", json_text(mmu->comm));
}

/*
 * Fields of list: What list, tune and flush print with --json, for each Link MMU.
 * @format_version: 1.
 * @id: Its number, as in the tracepoints. It is never reused.
 * @gpu, nic: Its GPU, and whether it belongs to that GPU's NIC.
 * @pid, uid, comm: The process that opened it, as the initial namespaces see it.
 * @resets, clock_ns: How often it was reset, and its modelled time.
 * @...all_counts
 * @config.KEY: Its settings.
 */
int live_print_json(const struct genl_message *mmu, struct error *error)
{
	json_t *object = json_versioned();

	object = json_with(object, "id", json_count(mmu->id));
	object = json_with_label(object, mmu);
	object = json_with_owner(object, mmu);
	object = json_with(object, "resets", json_count(mmu->resets));
	object = json_with(object, "clock_ns", json_ns(mmu->counters.clock_ps));
	object = json_with_all_counters(object, &mmu->counters);
	return print_json(json_with(object, "config", json_config(&mmu->config)), error);
}
