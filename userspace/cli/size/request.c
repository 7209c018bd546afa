// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/size/request.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "config/rules.h"
#include "util/suggest.h"

#define MAX_RUNS 10000
#define MAX_LIST 512

enum size_option {
	OPTION_WITHIN = EXPERIMENT_OPTIONS,
	OPTION_P99,
	OPTION_STATE,
	OPTION_HOLD,
	OPTION_PAGE_SIZES,
	OPTION_KIND,
	OPTION_ALL_CASES,
	OPTION_RUNS,
	OPTION_DETAILS,
};

static const struct command_option size_options[] = {
	[OPTION_WITHIN] = { "--within", "PERCENT", "Time that may be lost (default: 1)" },
	[OPTION_P99] = { "--p99", "TIME", "Bound on the p99 of translation, instead or as well" },
	[OPTION_STATE] = { "--state", "NAME",
			   "Meet that only when first or steady (default: both)" },
	[OPTION_HOLD] = { "--hold", "KEYS", "Keep these as set: l1.entries,walkers=16" },
	[OPTION_PAGE_SIZES] = { "--page-sizes", "LIST", "Answer for each, as in 4K,64K,2M" },
	[OPTION_KIND] = { "--kind", "NAME", "Whose Link MMU is sized: gpu (default) or nic" },
	[OPTION_ALL_CASES] = { "--all-cases", NULL, "Size for both layouts and both routes" },
	[OPTION_RUNS] = { "--runs", "N", "Designs to run (default: as the time allows)" },
	[OPTION_DETAILS] = { "--details", NULL, "Also working sets, miss curves and causes" },
};

const struct syntax size_syntax = {
	.usage =
		"Usage: linkmmu size WORKLOAD [OPTION]...\n"
		"\n"
		"Finds the cheapest Link MMU that is nearly as quick as an unlimited one, or keeps a\n"
		"tail latency, and the frontier of cost against both. It searches entries, ways, MSHRs,\n"
		"walk caches and walkers together, and runs each design that it shows. Ctrl-C gives\n"
		"the best so far. The workloads are those of 'linkmmu run'.\n",
	.examples =
		"  linkmmu size alltoall --gpus 16 --size 1M\n"
		"  linkmmu size alltoall --gpus 8 --size 1M --page-sizes 64K,2M --within 5 --json\n"
		"  linkmmu size alltoall --gpus 8 --size 1M --p99 200ns --state steady --hold walkers=4\n",
	.shared = TAKES_SETTINGS | TAKES_BACKEND | TAKES_JSON,
	.inherited = experiment_options,
	.options = size_options,
	.letters = experiment_letters,
	.nr_options = ARRAY_SIZE(size_options),
	.inputs = EXPERIMENT_INPUTS,
	.max_operands = 1,
};

static int read_within(const char *text, double *share, struct error *error)
{
	char number[64];
	size_t length = strlen(text);
	uint64_t thousandths;

	if (length && text[length - 1] == '%')
		length--;
	snprintf(number, sizeof(number), "%.*s", (int)length, text);
	if (length >= sizeof(number) || parse_decimal(number, &thousandths, error) ||
	    thousandths > 100UL * THOUSANDTHS)
		return error_bad_input(
			error,
			"--within: '%.64s' is not a percentage from 0 to 100, with up to three decimals",
			text);
	*share = (double)thousandths / (100 * THOUSANDTHS);
	return 0;
}

static int read_target(const struct options *options, struct target_bounds *target,
		       struct error *error)
{
	const char *within = options->values[OPTION_WITHIN], *p99 = options->values[OPTION_P99];

	target->within = -1;
	if (p99 && parse_time(p99, &target->p99_ps, error))
		return error_context(error, "--p99");
	if (p99 && !target->p99_ps)
		return error_bad_input(error, "--p99: the bound must be above 0");
	return within || !p99 ? read_within(within ?: "1", &target->within, error) : 0;
}

static int read_choices(const struct options *options, struct size_request *request,
			struct error *error)
{
	const char *const states[] = { state_names[STATE_FIRST], state_names[STATE_STEADY],
				       "both" };
	int state = choose_word(options->values[OPTION_STATE] ?: "both", states, ARRAY_SIZE(states),
				"--state", error);
	int network = state < 0 ? -1 :
				  choose_word(options->values[OPTION_KIND] ?: "gpu",
					      network_mmu_names, NETWORKS, "--kind", error);

	if (network < 0)
		return -1;
	request->sizing.states = state == STATES ? BIT(STATES) - 1 : BIT(state);
	request->sizing.network = network;
	return 0;
}

typedef int item_reader(char *item, struct options *options, struct size_request *request,
			struct error *error);

/* A key, or the part before the dot for all that start so. */
static bool names_key(const char *name, const struct key *key)
{
	size_t length = strlen(name);

	return !strncasecmp(name, key->name, length) &&
	       (!key->name[length] || key->name[length] == '.');
}

static int read_held(char *value, struct options *options, struct size_request *request,
		     struct error *error)
{
	const char *name = strsep(&value, "=");
	struct suggestion suggestion = { .typed = name };
	const struct key *last = NULL;
	uint32_t held = 0;

	for (enum knob knob = 0; knob < KNOBS; knob++) {
		const struct key *key = knob_key(knob, request->sizing.network);

		if (names_key(name, key))
			held |= BIT(knob);
		if (key != last)
			suggest_offer(&suggestion, key->name);
		last = key;
	}
	if (!held)
		return error_unknown(error, "key", &suggestion);
	if (value && strcasecmp(name, knob_key(__builtin_ctz(held), request->sizing.network)->name))
		return error_bad_input(
			error,
			"%s stands for several keys, so it takes no value; name one, as in %s=%.32s",
			name, knob_key(__builtin_ctz(held), request->sizing.network)->name, value);
	request->sizing.held |= held;
	return value ? settings_set(&options->settings, name, value, error) : 0;
}

static int read_page_size(char *item, struct options *options, struct size_request *request,
			  struct error *error)
{
	struct settings settings = options->settings;

	if (request->nr_page_sizes == MAX_PAGE_SIZES)
		return error_bad_input(error, "there are only %u sizes of page", MAX_PAGE_SIZES);
	if (parse_size(item, &request->page_sizes[request->nr_page_sizes], error))
		return -1;
	return size_set_page(request, request->nr_page_sizes++, &settings, error);
}

static int read_list(struct options *options, enum size_option option, item_reader *read,
		     struct size_request *request, struct error *error)
{
	const char *name = size_options[option].name;
	char copy[MAX_LIST], *rest = copy;

	if (!options->values[option])
		return 0;
	if (snprintf(copy, sizeof(copy), "%s", options->values[option]) >= MAX_LIST)
		return error_bad_input(error, "%s: the list is too long", name);
	while (rest) {
		char *item = strsep(&rest, ",");

		if (read(item + strspn(item, " "), options, request, error))
			return error_context(error, "%s", name);
	}
	return 0;
}

int size_read_request(struct options *options, struct size_request *request, struct error *error)
{
	*request = (struct size_request){
		.sizing.all_cases = options->values[OPTION_ALL_CASES],
		/* Those keys are of one kind. */
		.names_network = options->values[OPTION_KIND] || options->values[OPTION_HOLD] ||
				 options->values[OPTION_PAGE_SIZES],
		.details = options->values[OPTION_DETAILS],
	};
	if (read_target(options, &request->sizing.target, error) ||
	    read_choices(options, request, error) ||
	    options_count(options, OPTION_RUNS, 1, MAX_RUNS, &request->sizing.runs, error) ||
	    read_list(options, OPTION_HOLD, read_held, request, error) ||
	    settings_check(&options->settings, error))
		return -1;
	return read_list(options, OPTION_PAGE_SIZES, read_page_size, request, error);
}

int size_set_page(const struct size_request *request, uint32_t index, struct settings *settings,
		  struct error *error)
{
	const char *key = request->sizing.network == NETWORK_SCALE_UP ? "page_size" :
									"nic.page_size";

	if (!request->nr_page_sizes)
		return 0;
	return settings_set(settings, key, format_size(request->page_sizes[index]).text, error) ?:
		       settings_check(settings, error);
}
