/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The keys: each names one field of struct settings, and says how its value is written. */
#ifndef CONFIG_KEYS_H
#define CONFIG_KEYS_H

#include <stddef.h>

#include "config/settings.h"
#include "util/units.h"

#define MAX_KEYS 160

enum key_type {
	KEY_COUNT,
	KEY_DECIMAL, /* held in thousandths */
	KEY_SIZE,
	KEY_TIME,
	KEY_RATE,
	KEY_SWITCH,
	KEY_WORD,
	KEY_PLUGIN,
	KEY_LEVELS, /* a count for each walk cache */
	KEY_ERROR_RATE, /* a double */
	KEY_RANKS,
	KEY_AFFINITY,
	KEY_TYPES,
};

struct key {
	const char *name;
	size_t offset;
	size_t size;
	const char *meaning;
	enum key_type type;

	/* Numbers. Where @most is 0, the Link MMU decides, and @least only explains a refusal. */
	bool power_of_two;
	uint64_t least;
	uint64_t most;
	const char *zero_word; /* stands for 0, which may then not be written */
	const char *typical; /* for --sensitivity to try instead of 0, if no preset has another */

	const char *words[4]; /* KEY_WORD: by value, then NULL */
	uint32_t flag; /* KEY_SWITCH: its bit, or 0 if it is the whole field */
	enum linkmmu_plugin_kind plugin; /* KEY_PLUGIN */
};

struct key_text {
	char text[AFFINITY_TEXT_BYTES];
};

/* How one kind of number is read and written. */
struct unit_kind {
	unit_parser *parse;
	unit_formatter *format;
	const char *noun;
};

extern const struct unit_kind unit_counts, unit_sizes, unit_times;

extern const struct key keys[];
extern const size_t nr_keys;

/* In any letter case. The error suggests the nearest key. */
const struct key *key_find(const char *name, struct error *error);

/* The key that holds this byte of struct settings, or NULL. */
const struct key *key_at(size_t offset);

/* NULL unless the key's value is one number. */
const struct unit_kind *unit_of_key(const struct key *key);

/* Checks the form and the key's own range. The error does not name the key. */
int key_parse(const struct key *key, const char *text, struct settings *settings,
	      struct error *error);

/* As it reads those of KEY_SWITCH. */
int parse_switch(const char *text, bool *is_on, struct error *error);

/* In the form that key_parse() reads. */
struct key_text key_format(const struct key *key, const struct settings *settings);

/* The value of a number, a switch or a word. */
uint64_t key_number(const struct key *key, const struct settings *settings);

bool key_differs(const struct key *key, const struct settings *a, const struct settings *b);

/* Sets "@value is out of range; use LEAST to @most", in the key's units. */
void key_explain_range(const struct key *key, const char *value, uint64_t most,
		       struct error *error);

#endif /* CONFIG_KEYS_H */
