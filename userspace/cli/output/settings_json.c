// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/settings_json.h"

#include "cli/output/json.h"
#include "config/presets.h"
#include "util/format_version.h"

static json_t *json_thousandths(uint64_t thousandths)
{
	if (thousandths % THOUSANDTHS)
		return json_real((double)thousandths / THOUSANDTHS);
	return json_count(thousandths / THOUSANDTHS);
}

json_t *json_key_value(const struct key *key, const struct settings *settings)
{
	if (key->type == KEY_SWITCH)
		return json_boolean(key_number(key, settings));
	if (key->type == KEY_ERROR_RATE)
		return json_real(*(const double *)((const char *)settings + key->offset));
	if (key->type == KEY_DECIMAL)
		return json_thousandths(key_number(key, settings));
	if (key->type == KEY_COUNT && (key_number(key, settings) || !key->zero_word))
		return json_count(key_number(key, settings));
	return json_string(key_format(key, settings).text);
}

static json_t *json_config(const struct settings *settings)
{
	json_t *object = json_object();

	for (size_t i = 0; i < nr_keys; i++)
		object = json_with(object, keys[i].name, json_key_value(&keys[i], settings));
	return object;
}

/*
 * Fields of settings: The settings in effect.
 * @model_version: 2. It rises when results are corrected. A result without it has version 1.
 * @preset: The preset's name.
 * @config.KEY: Every key, with a value that --set accepts.
 * @origins.KEY: "published", "fitted", "assumed" or "changed".
 * @fitted: A list of the keys that have their fitted values.
 */
json_t *json_with_settings(json_t *result, const struct settings *settings)
{
	json_t *origins = json_object(), *fitted = json_array();

	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		enum origin origin = key_origin(key, settings);

		origins = json_with(origins, key->name, json_string(origin_names[origin]));
		if (origin == ORIGIN_FITTED)
			fitted = json_with_item(fitted, json_string(key->name));
	}
	result = json_with(result, "model_version", json_count(MODEL_VERSION));
	result = json_with(result, "preset", json_string(preset_name(settings)));
	result = json_with(result, "config", json_config(settings));
	result = json_with(result, "origins", origins);
	return json_with(result, "fitted", fitted);
}

static json_t *with_range(json_t *row, const struct key *key)
{
	const struct unit_kind *unit = unit_of_key(key);

	if (!unit || !key->most)
		return row;
	row = json_with(row, "least", json_string(unit->format(key->least).text));
	return json_with(row, "most", json_string(unit->format(key->most).text));
}

/*
 * Fields of key: One setting.
 * @key, meaning: Its name, and what it sets.
 * @value, default: The value in effect, and the preset's.
 * @least, most: The range of a number, as --set takes it. Absent if the Link MMU sets the limit.
 * @origin, source: "published", "fitted", "assumed" or "changed", and where the value comes from.
 */
json_t *json_keys(const struct settings *settings)
{
	json_t *list = json_array();

	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		const struct provenance *provenance = key_provenance(key, settings);
		json_t *row = json_pack("{ss}", "key", key->name);

		row = json_with(row, "value", json_key_value(key, settings));
		row = json_with(row, "default", json_key_value(key, &settings->preset->settings));
		row = with_range(row, key);
		row = json_with(row, "origin", json_string(origin_names[provenance->origin]));
		row = json_with(row, "source", json_string(provenance->source));
		row = json_with(row, "meaning", json_string(key->meaning));
		list = json_with_item(list, row);
	}
	return list;
}
