/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Settings, from --preset, --config and --set. */
#ifndef CLI_OPTIONS_SETTING_SOURCES_H
#define CLI_OPTIONS_SETTING_SOURCES_H

#include "config/keys.h"
#include "util/array.h"

/* In the order in which they apply. */
enum source_kind {
	SOURCE_PRESET,
	SOURCE_CONFIG,
	SOURCE_SET,
	SOURCE_KINDS,
};

struct setting_source {
	enum source_kind kind;
	const char *argument;
};

ARRAY_STRUCT(setting_sources, struct setting_source);

/* Starts from the defaults, and checks the result. */
int sources_apply(const struct setting_sources *sources, struct settings *settings,
		  struct error *error);

/* Splits the argument of --set. */
const struct key *source_split_pair(const char *pair, const char **value, struct error *error);

#endif /* CLI_OPTIONS_SETTING_SOURCES_H */
