/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a command takes, and its command line as it was typed. */
#ifndef CLI_OPTIONS_OPTIONS_H
#define CLI_OPTIONS_OPTIONS_H

#include "cli/options/setting_sources.h"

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
	const char *examples; /* a command on each line; the tests run them in an empty directory */
	unsigned int shared;
	const struct command_option *inherited; /* for the rows that the next leaves empty */
	const struct command_option *options;
	const char *letters; /* by index: an option's short name, or 0. NULL if none has one */
	size_t nr_options;
	/* A bit for each option that names a file to read or to write. No file may be both. */
	uint64_t inputs;
	uint64_t outputs;
	size_t max_operands;
	/* May have a better answer to an option than that it is unknown. If not, returns 0. */
	int (*refuse_option)(const char *typed, struct error *error);
};

enum shared_option {
	OPTION_PRESET = SOURCE_PRESET,
	OPTION_CONFIG = SOURCE_CONFIG,
	OPTION_SET = SOURCE_SET,
	OPTION_BACKEND,
	OPTION_JSON,
	OPTION_HELP,
	SHARED_OPTIONS,
};

/*
 * Options are numbered with the command's own first, and then the shared ones. NULL for a
 * shared option that this command does not take.
 */
const struct command_option *option_at(const struct syntax *syntax, size_t number);

/* 0 for an option without a short name. */
char letter_at(const struct syntax *syntax, size_t number);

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

bool same_regular_file(const char *path, const char *other_path);

/* Reads the option of that index. Leaves @count alone if it is not given. */
int options_count(const struct options *options, size_t index, uint32_t least, uint32_t most,
		  uint32_t *count, struct error *error);

/* The same for a kind of Link MMU, "gpu" or "nic". */
int options_kind(const struct options *options, size_t index, enum network *network,
		 struct error *error);

#endif /* CLI_OPTIONS_OPTIONS_H */
