/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The command line of one command: its own options, the shared ones, and its help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "pod/keys.h"
#include "util/array.h"

#define MAX_OWN_OPTIONS 64

struct command_option {
	const char *name; /* with its dashes: "--gpus" */
	/* NULL for a switch. In a sweep, N, X, SIZE and TIME take ranges, and FILE no list. */
	const char *argument;
	const char *help;
};

/* Which shared options a command takes, beside --help. */
enum shared_options {
	TAKES_SETTINGS = 1 << 0, /* --set, --preset and --config */
	TAKES_BACKEND = 1 << 1,
	TAKES_JSON = 1 << 2,
	TAKES_LISTS = 1 << 3, /* in its settings, which it so builds from the sources itself */
};

/* The texts are whole lines, and are printed as they stand. */
struct syntax {
	const char *usage; /* "Usage: ...", and what the command does */
	const char *examples; /* each "  linkmmu ..."; the tests run them in the project's root */
	unsigned int shared;
	const struct command_option *inherited; /* for the rows that the next leaves empty */
	const struct command_option *options;
	const char *letters; /* by index: an option's short name, or 0. NULL if none has one */
	size_t nr_options;
	/* A bit for each option that names a file to read or to write. No file may be both. */
	uint64_t inputs;
	uint64_t outputs;
	size_t max_operands;
};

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

struct options {
	const struct syntax *syntax;
	const char *command;
	bool help; /* it has been printed, and the command has nothing more to do */
	bool json;
	struct settings settings; /* defaults, then --preset, --config and --set; checked */
	struct setting_sources sources; /* with TAKES_LISTS, in place of the above */
	const char *backend; /* as typed, for options_backend() */
	/* By index in the syntax's options: the argument, "" for a switch, NULL if not given. */
	const char *values[MAX_OWN_OPTIONS];
	char **operands;
	size_t nr_operands;
};

/* argv[0] is the command's name. Leaves nothing to free but the sources. */
int options_parse(const struct syntax *syntax, int argc, char **argv, struct options *options,
		  struct error *error);

/* Whether any option from index @first on is among the words. Changes and checks nothing. */
bool options_mention(const struct syntax *syntax, size_t first, int argc, char **argv);

/* Splits the argument of --set. */
const struct key *options_split_pair(const char *pair, const char **value, struct error *error);

/* Reads the option of that index. Leaves @count alone if it is not given. */
int options_count(const struct options *options, size_t index, uint32_t least, uint32_t most,
		  uint32_t *count, struct error *error);

/*
 * Chooses the backend and makes sure that it opens. This may print a note, so call
 * it once the rest of the input is known to be good.
 */
int options_backend(const struct options *options, enum linkmmu_backend *backend,
		    struct error *error);

#endif /* CLI_OPTIONS_H */
