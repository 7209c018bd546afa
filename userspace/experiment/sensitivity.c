// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A key's type alone says what else it could be, so new keys need nothing here. */
#include "experiment/sensitivity.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "config/presets.h"
#include "config/rules.h"
#include "util/macros.h"
#include "util/text.h"

#define TYPICAL_ERROR_RATE "1e-9"

struct lister {
	struct alternatives *alternatives;
	const struct settings *settings;
	const struct key *key;
	struct error *error;
};

static int add(const struct lister *lister, const char *value)
{
	struct alternative alternative = { .key = lister->key, .settings = *lister->settings };

	if (!strcmp(value, key_format(lister->key, lister->settings).text))
		return 0;
	snprintf(alternative.value.text, sizeof(alternative.value.text), "%s", value);
	return array_append(lister->alternatives, alternative) ? 0 : error_no_memory(lister->error);
}

static int add_each_word(const struct lister *lister)
{
	for (size_t i = 0; i < ARRAY_SIZE(lister->key->words); i++) {
		if (lister->key->words[i] && add(lister, lister->key->words[i]))
			return -1;
	}
	return 0;
}

static int add_plugins(const struct lister *lister)
{
	struct linkmmu_plugin plugin = { .size = sizeof(plugin), .kind = lister->key->plugin };
	struct linkmmu *mmu;
	int result = linkmmu_open(LINKMMU_BACKEND_LOCAL, &mmu);

	if (result)
		return error_failed(lister->error, "cannot list the plug-ins: %s",
				    strerror(-result));
	for (; !result && !linkmmu_get_plugin(mmu, &plugin); plugin.index++)
		result = add(lister, plugin.name);
	linkmmu_close(mmu);
	return result;
}

static int add_levels(const struct lister *lister, uint32_t halves)
{
	struct settings scaled = *lister->settings;
	uint32_t *entries = (void *)&scaled + lister->key->offset;

	for (size_t level = 0; level < lister->key->size / sizeof(*entries); level++)
		entries[level] = entries[level] * halves / 2;
	return add(lister, key_format(lister->key, &scaled).text);
}

static int add_number(const struct lister *lister, uint64_t number)
{
	if (!number || number < lister->key->least ||
	    (lister->key->most && number > lister->key->most))
		return 0;
	return add(lister, unit_of_key(lister->key)->format(number).text);
}

/* Zero, and a word such as "unlimited", have no half. The presets show what else is likely. */
static int add_extremes_of_presets(const struct lister *lister)
{
	uint64_t least = 0, most = 0;

	for (const struct preset_file *file = preset_files; file->name; file++) {
		const struct preset *preset = preset_find(file->name, lister->error);
		uint64_t number;

		if (!preset)
			return -1;
		number = key_number(lister->key, &preset->settings);
		if (number && (!least || number < least))
			least = number;
		most = max_u64(most, number);
	}
	if (!most && lister->key->typical)
		return add(lister, lister->key->typical);
	if (!most && lister->key->type == KEY_COUNT)
		return add_number(lister, lister->key->least);
	if (!most && lister->key->type == KEY_DECIMAL)
		return add_number(lister, THOUSANDTHS);
	return add_number(lister, least) ?: add_number(lister, most == least ? 0 : most);
}

static int add_all(const struct lister *lister)
{
	uint64_t number;

	switch (lister->key->type) {
	case KEY_SWITCH:
		return add(lister, "false") ?: add(lister, "true");
	case KEY_WORD:
		return add_each_word(lister);
	case KEY_PLUGIN:
		return add_plugins(lister);
	case KEY_ERROR_RATE:
		return add(lister, TYPICAL_ERROR_RATE);
	case KEY_RANKS:
		return add(lister, "0");
	case KEY_LEVELS:
		return add_levels(lister, 1) ?: add_levels(lister, 4);
	default:
		number = key_number(lister->key, lister->settings);
		if (!number)
			return add_extremes_of_presets(lister);
		return add_number(lister, number / 2) ?: add_number(lister, number * 2);
	}
}

/* These say what is run or how it is simulated, and are no guesses. */
static bool is_a_choice(const struct key *key)
{
	static const char *const names[] = { "fabric.merge", "domain_gpus", "ranks", "runtime",
					     NULL };

	return text_is_one_of(key->name, names);
}

static bool is_in_doubt(const struct key *key, const struct experiment *experiment)
{
	const struct settings *settings = &experiment->spec.settings;
	enum origin origin = key_origin(key, settings);

	if ((text_starts_with(key->name, "net.") || text_starts_with(key->name, "nic.")) &&
	    count_networks(settings, experiment->pod.gpus) == 1)
		return false;
	if (text_starts_with(key->name, "nccl.") && settings->runtime != RUNTIME_NCCL)
		return false;
	return (origin == ORIGIN_ASSUMED || origin == ORIGIN_FITTED) && !is_a_choice(key);
}

int alternatives_list(struct alternatives *alternatives, const struct experiment *experiment,
		      struct error *error)
{
	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		struct lister lister = { alternatives, &experiment->spec.settings, key, error };
		size_t before = alternatives->count;

		if (!is_in_doubt(key, experiment))
			continue;
		if (add_all(&lister) || (alternatives->count == before && add(&lister, "")))
			return -1;
	}
	return 0;
}

static struct alternative_result compare(const struct run_result *result,
					 const struct run_result *own)
{
	return (struct alternative_result){
		.time_ps = result->time_ps,
		.ideal_time_ps = result->ideal_time_ps,
		.slowdown = run_slowdown(result),
		.slowdown_change = run_slowdown(result) - run_slowdown(own),
		.time_change = own->time_ps ? (double)result->time_ps / (double)own->time_ps - 1 :
					      0,
	};
}

void alternative_run(struct alternative *alternative, const struct experiment *experiment)
{
	struct experiment_spec spec = experiment->spec;
	struct error *error = &alternative->error;
	struct experiment other;

	if (!*alternative->value.text ||
	    settings_set(&spec.settings, alternative->key->name, alternative->value.text, error))
		return;
	alternative->settings = spec.settings;
	spec.options.verify = false;
	spec.options.observer = NULL;
	if (settings_check(&spec.settings, error) || experiment_init(&other, &spec, error))
		return;
	if (!experiment_run(&other, error)) {
		alternative->has_result = true;
		alternative->timed = compare(&other.result, &experiment->result);
		alternative->first = compare(&other.first, &experiment->first);
		alternative->steady = compare(&other.steady, &experiment->steady);
	}
	experiment_free(&other);
}

static bool differs(const struct alternative_result *result)
{
	return result->slowdown_change != 0 || result->time_change != 0;
}

bool alternative_matters(const struct alternative *alternative)
{
	return differs(&alternative->timed) || differs(&alternative->first) ||
	       differs(&alternative->steady);
}

static int larger_first(double a, double b)
{
	return (fabs(a) < fabs(b)) - (fabs(a) > fabs(b));
}

static int by_effect(const void *first, const void *second)
{
	const struct alternative *a = first, *b = second;

	return b->has_result - a->has_result						?:
		       larger_first(a->timed.slowdown_change, b->timed.slowdown_change) ?:
		       larger_first(a->timed.time_change, b->timed.time_change)		?:
		       (int)(a->key - b->key)						?:
		       strverscmp(a->value.text, b->value.text);
}

void alternatives_sort(struct alternatives *alternatives)
{
	array_sort(alternatives, by_effect);
}
