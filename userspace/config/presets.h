/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The built-in config files, and where each of their values comes from. */
#ifndef CONFIG_PRESETS_H
#define CONFIG_PRESETS_H

#include "config/keys.h"

#define DEFAULT_PRESET "paper"

enum origin {
	ORIGIN_PUBLISHED,
	ORIGIN_FITTED, /* chosen because it reproduces a result */
	ORIGIN_ASSUMED,
	ORIGIN_CHANGED, /* by the user, so never in a preset */
	ORIGINS,
};

extern const char *const origin_names[ORIGINS];

/* From the comment beside a value: "# ORIGIN" or "# ORIGIN: source". */
struct provenance {
	enum origin origin;
	char source[100]; /* of a fitted value, what follows "Fitted": "to ..." */
	bool inherited; /* the preset's file leaves the key to the default preset */
};

/* The build makes this table from userspace/presets/. It ends with a NULL name. */
extern const struct preset_file {
	const char *name;
	const char *text;
} preset_files[];

struct preset {
	const struct preset_file *file;
	char summary[100]; /* the file's third line */
	struct settings settings;
	struct provenance of_key[MAX_KEYS];
	struct preset *next;
};

/* In any letter case. A preset is read once, and stays until the program ends. */
const struct preset *preset_find(const char *name, struct error *error);

/* The default preset, which is the paper's pod. */
int settings_init(struct settings *settings, struct error *error);
int settings_read_preset(struct settings *settings, const char *name, struct error *error);

/* The preset's, unless @settings have another value than it for @key. */
const struct provenance *key_provenance(const struct key *key, const struct settings *settings);

static inline enum origin key_origin(const struct key *key, const struct settings *settings)
{
	return key_provenance(key, settings)->origin;
}

static inline const char *preset_name(const struct settings *settings)
{
	return settings->preset->file->name;
}

bool preset_is_default(const struct settings *settings);

#endif /* CONFIG_PRESETS_H */
