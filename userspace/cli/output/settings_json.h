/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Settings as JSON, in a form that --set takes back. NULL means that there was no memory. */
#ifndef CLI_OUTPUT_SETTINGS_JSON_H
#define CLI_OUTPUT_SETTINGS_JSON_H

#include <jansson.h>

#include "config/keys.h"

/* A count is a number and a switch a boolean. All else is a string, with its unit. */
json_t *json_key_value(const struct key *key, const struct settings *settings);

/* As json_with(): adds "model_version", "preset", "config", "origins" and "fitted". */
json_t *json_with_settings(json_t *result, const struct settings *settings);

/* An object for each key, with its value, where that comes from, and its meaning. */
json_t *json_keys(const struct settings *settings);

#endif /* CLI_OUTPUT_SETTINGS_JSON_H */
