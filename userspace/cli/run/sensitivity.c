// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/run/sensitivity.h"

#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/output/progress.h"
#include "cli/output/settings_json.h"
#include "cli/result/result.h"
#include "config/presets.h"

int sensitivity_run(struct alternatives *alternatives, const struct experiment *experiment,
		    struct error *error)
{
	struct progress progress;

	if (alternatives_list(alternatives, experiment, error))
		return -1;
	progress_start(&progress, alternatives->count, (double)alternatives->count);
	array_for_each(alternative, alternatives) {
		progress_watch(&progress, alternative->key->name);
		alternative_run(alternative, experiment);
		progress_advance(&progress, 1, !alternative->has_result);
	}
	alternatives_sort(alternatives);
	return 0;
}

static void print_effect(const struct alternative *alternative, const struct experiment *experiment)
{
	const struct settings *settings = &experiment->spec.settings;
	char change[2 * sizeof(struct key_text) + sizeof(" to ")];

	snprintf(change, sizeof(change), "%s to %s", key_format(alternative->key, settings).text,
		 alternative->value.text);
	printf("  %-22s %-7s %-20s %8.3fx %+7.3f %+8.1f%%", alternative->key->name,
	       origin_names[key_origin(alternative->key, settings)], change,
	       alternative->timed.slowdown, alternative->timed.slowdown_change,
	       100 * alternative->timed.time_change);
	if (has_steady_state(experiment))
		printf(" %8.3fx %8.3fx", alternative->first.slowdown, alternative->steady.slowdown);
	putchar('\n');
}

static bool was_tried_in_vain(const struct alternatives *alternatives, const struct key *key)
{
	bool was_tried = false;

	array_for_each(alternative, alternatives) {
		if (alternative->key == key && alternative_matters(alternative))
			return false;
		was_tried |= alternative->key == key && alternative->has_result;
	}
	return was_tried;
}

static bool has_no_alternative(const struct alternatives *alternatives, const struct key *key)
{
	array_for_each(alternative, alternatives) {
		if (alternative->key == key)
			return !*alternative->value.text;
	}
	return false;
}

static void print_keys(const struct alternatives *alternatives, const char *title,
		       bool (*is_one)(const struct alternatives *, const struct key *))
{
	struct paragraph line = {};

	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		if (!is_one(alternatives, key))
			continue;
		if (!line.column)
			add_words(&line, "%s", title);
		add_word(&line, key->name);
	}
	end_paragraph(&line);
}

static void print_failure(const struct alternative *alternative)
{
	printf("Cannot run %s=%s: ", alternative->key->name, alternative->value.text);
	print_text(stdout, alternative->error.message);
	putchar('\n');
}

void sensitivity_print(const struct alternatives *alternatives, const struct experiment *experiment)
{
	printf("\n%-24s %-7s %-20s %9s %7s %9s", "Sensitivity", "origin", "changed alone",
	       "slowdown", "by", "time");
	if (has_steady_state(experiment))
		printf(" %9s %9s", "cold", "steady");
	putchar('\n');
	array_for_each(alternative, alternatives) {
		if (alternative->has_result && !was_tried_in_vain(alternatives, alternative->key))
			print_effect(alternative, experiment);
	}
	putchar('\n');
	print_keys(alternatives, "No difference:", was_tried_in_vain);
	print_keys(alternatives, "Not varied, having no half or double:", has_no_alternative);
	array_for_each(alternative, alternatives) {
		if (*alternative->value.text && !alternative->has_result)
			print_failure(alternative);
	}
}

static json_t *with_result(json_t *object, const struct alternative_result *result)
{
	object = json_with(object, "time_ns", json_ns(result->time_ps));
	object = json_with(object, "ideal_time_ns", json_ns(result->ideal_time_ps));
	return json_with(object, "slowdown", json_real(result->slowdown));
}

/*
 * Fields of sensitivity: A run with one setting changed.
 * @key, origin: The setting, and whether it is "assumed" or "fitted".
 * @from, value: Its value in your run, and the one that was tried.
 * @{,first.,steady.}{time_ns,ideal_time_ns,slowdown}: The result. With several iterations, also
 *     that of the cold one and of all the others.
 * @error: Why there is no result.
 */
static json_t *json_alternative(const struct alternative *alternative,
				const struct experiment *experiment)
{
	const struct settings *settings = &experiment->spec.settings;
	const struct key *key = alternative->key;
	json_t *object = json_pack("{ss ss}", "key", key->name, "origin",
				   origin_names[key_origin(key, settings)]);

	object = json_with(object, "from", json_key_value(key, settings));
	if (!*alternative->value.text)
		return json_with(object, "error", json_string("it has no half or double"));
	object = json_with(object, "value",
			   key_differs(key, settings, &alternative->settings) ?
				   json_key_value(key, &alternative->settings) :
				   json_string(alternative->value.text));
	if (!alternative->has_result)
		return json_with(object, "error", json_text(alternative->error.message));
	object = with_result(object, &alternative->timed);
	if (!has_steady_state(experiment))
		return object;
	object = json_with(object, "first", with_result(json_object(), &alternative->first));
	return json_with(object, "steady", with_result(json_object(), &alternative->steady));
}

json_t *sensitivity_json(const struct alternatives *alternatives,
			 const struct experiment *experiment)
{
	json_t *list = json_array();

	array_for_each(alternative, alternatives)
		list = json_with_item(list, json_alternative(alternative, experiment));
	return list;
}
