// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/options/setting_sources.h"

#include <stdio.h>
#include <string.h>

#include "config/file.h"
#include "config/presets.h"
#include "config/rules.h"

const struct key *source_split_pair(const char *pair, const char **value, struct error *error)
{
	const char *equals = strchr(pair, '=');
	char name[64];

	if (!equals) {
		error_set(error, STATUS_BAD_INPUT, "--set takes KEY=VALUE, not '%.64s'", pair);
		return NULL;
	}
	snprintf(name, sizeof(name), "%.*s", (int)(equals - pair), pair);
	*value = equals + 1;
	return key_find(name, error);
}

static int set_pair(struct settings *settings, const char *pair, struct error *error)
{
	const char *value;
	const struct key *key = source_split_pair(pair, &value, error);

	return key ? settings_set(settings, key->name, value, error) : -1;
}

int sources_apply(const struct setting_sources *sources, struct settings *settings,
		  struct error *error)
{
	static int (*const apply[])(struct settings *, const char *, struct error *) = {
		[SOURCE_PRESET] = settings_read_preset,
		[SOURCE_CONFIG] = settings_read_file,
		[SOURCE_SET] = set_pair,
	};

	if (settings_init(settings, error))
		return -1;
	for (enum source_kind kind = 0; kind < SOURCE_KINDS; kind++) {
		for (size_t i = 0; i < sources->count; i++) {
			const struct setting_source *source = &sources->items[i];

			if (source->kind == kind && apply[kind](settings, source->argument, error))
				return -1;
		}
	}
	return settings_check(settings, error);
}
