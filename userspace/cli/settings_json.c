// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/settings_json.h"

#include "cli/output.h"

json_t *json_key_value(const struct key *key, const struct settings *settings)
{
	if (key->type == KEY_SWITCH)
		return json_boolean(key_number(key, settings));
	if (key->type == KEY_COUNT && (key_number(key, settings) || !key->zero_word))
		return json_count(key_number(key, settings));
	return json_string(key_format(key, settings).text);
}

json_t *json_settings(const struct settings *settings)
{
	json_t *object = json_object();

	for (size_t i = 0; i < nr_keys; i++)
		object = json_with(object, keys[i].name, json_key_value(&keys[i], settings));
	return object;
}
