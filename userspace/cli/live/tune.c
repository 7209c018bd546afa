// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu tune and linkmmu flush */
#include <string.h>

#include "cli/commands.h"
#include "cli/live/live.h"
#include "config/rules.h"

#define WHICH_ONES                                                                         \
	"Say which with --id, --gpu, --kind, --pid or --all. Their owners' results will\n" \
	"say that they were changed from outside.\n\n" LIVE_NEEDS

static const struct syntax tune_syntax = {
	.usage = "Usage: linkmmu tune KEY=VALUE... [OPTION]...\n"
		 "\n"
		 "Changes settings of open Link MMUs, and leaves the others alone. The keys are\n"
		 "those of --set, but for stations, page_size and the pod's. A new latency leaves\n"
		 "the caches as they are, and a resized cache keeps what fits.\n"
		 "\n" WHICH_ONES,
	.examples = "  linkmmu tune --all l2.entries=64 l2.ways=full\n"
		    "  linkmmu tune --gpu 0 walk.read_latency=150ns --json\n",
	.shared = TAKES_JSON,
	.options = live_options,
	.nr_options = LIVE_OPTIONS,
	.max_operands = MAX_KEYS,
};

static const struct syntax flush_syntax = {
	.usage = "Usage: linkmmu flush [OPTION]...\n"
		 "\n"
		 "Empties the TLBs and walk caches of open Link MMUs, as an invalidation of every\n"
		 "address at their own clocks would.\n"
		 "\n" WHICH_ONES,
	.examples = "  linkmmu flush --all\n"
		    "  linkmmu flush --gpu 0 --json\n",
	.shared = TAKES_JSON,
	.options = live_options,
	.nr_options = LIVE_OPTIONS,
};

struct tuning {
	const struct key *keys[MAX_KEYS];
	const char *values[MAX_KEYS];
	size_t count;
	struct genl_change change;
};

static int read_pair(char *pair, struct settings *settings, struct tuning *tuning,
		     struct error *error)
{
	char *value = strchr(pair, '=');
	const struct key *key;

	if (!value)
		return error_bad_input(error, "tune takes KEY=VALUE, not '%.64s'", pair);
	*value++ = '\0';
	key = key_find(pair, error);
	if (!key)
		return -1;
	if (!genl_change_give(&tuning->change, key->offset, key->size))
		return error_bad_input(error, "%s belongs to the pod, not to a Link MMU",
				       key->name);
	tuning->keys[tuning->count] = key;
	tuning->values[tuning->count++] = value;
	return settings_set(settings, key->name, value, error);
}

static int read_tuning(const struct options *options, struct tuning *tuning, struct error *error)
{
	struct settings settings = options->settings;

	if (!options->nr_operands)
		return error_bad_input(error,
				       "name a setting, as in 'linkmmu tune --all l2.entries=64'");
	for (size_t i = 0; i < options->nr_operands; i++)
		if (read_pair(options->operands[i], &settings, tuning, error))
			return -1;
	return 0;
}

/* Sets the change's values to those that @mmu is to have. */
static int apply_to(struct tuning *tuning, const struct genl_message *mmu, struct error *error)
{
	struct settings settings = { .mmu = mmu->config };

	for (size_t i = 0; i < tuning->count; i++)
		if (key_parse(tuning->keys[i], tuning->values[i], &settings, error))
			return -1;
	tuning->change.values = settings.mmu;
	return 0;
}

static int choose(struct live *live, struct error *error)
{
	const char *const *given = live->options.values;
	bool filtered = given[LIVE_ID] || given[LIVE_GPU] || given[LIVE_KIND] || given[LIVE_PID];

	if (filtered == !!given[LIVE_ALL])
		return error_bad_input(
			error,
			"say which Link MMUs: either --all, or --id, --gpu, --kind or --pid");
	if (genl_client_open(&live->client, error) || live_choose(live, error))
		return -1;
	if (!live->chosen.count)
		return error_failed(error, "no %sLink MMU is open; see 'linkmmu list'",
				    filtered ? "such " : "");
	return 0;
}

/* Returns as genl_client_set(). With no @tuning it flushes. */
static int change_one(struct live *live, struct tuning *tuning, struct genl_message *mmu,
		      struct error *error)
{
	const struct key *refused;
	int result;

	if (!tuning)
		return genl_client_flush(&live->client, mmu, error);
	if (apply_to(tuning, mmu, error))
		return -1;
	result = genl_client_set(&live->client, mmu, &tuning->change, error);
	refused = key_at(mmu->config.refused_field);
	if (result < 0 && refused)
		error_prefix(error, "%s=%s", refused->name,
			     key_format(refused, &(struct settings){ .mmu = tuning->change.values })
				     .text);
	return result;
}

/* One that refuses, or whose owner has stalled, does not hold the others back. */
static int change_all(struct live *live, struct tuning *tuning, struct error *error)
{
	size_t changed = 0, failed = 0;

	if (choose(live, error))
		return -1;
	array_for_each(mmu, &live->chosen) {
		struct error refusal;
		int result = change_one(live, tuning, mmu, &refusal);

		if (result > 0 && live->options.json && live_print_json(mmu, error))
			return -1;
		changed += result > 0;
		if (result < 0 && !failed++) {
			*error = refusal;
			error_prefix(error, "Link MMU %s", format_count(mmu->id).text);
		}
	}
	if (changed && !live->options.json)
		printf("%s %zu Link MMU%s\n", tuning ? "Tuned" : "Flushed", changed,
		       changed > 1 ? "s" : "");
	if (failed > 1)
		error_prefix(error, "%zu of %zu were left as they were", failed, failed + changed);
	if (!failed && !changed)
		return error_failed(error, "the Link MMUs were closed meanwhile");
	return failed ? -1 : 0;
}

static int tune(struct live *live, struct error *error)
{
	struct tuning tuning = {};

	return read_tuning(&live->options, &tuning, error) ?: change_all(live, &tuning, error);
}

static int flush(struct live *live, struct error *error)
{
	return change_all(live, NULL, error);
}

int command_tune(int argc, char **argv, struct error *error)
{
	return live_run(&tune_syntax, tune, argc, argv, error);
}

int command_flush(int argc, char **argv, struct error *error)
{
	return live_run(&flush_syntax, flush, argc, argv, error);
}
