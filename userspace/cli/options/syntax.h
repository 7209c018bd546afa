/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a command takes: its own options, the shared ones, and its help. */
#ifndef CLI_OPTIONS_SYNTAX_H
#define CLI_OPTIONS_SYNTAX_H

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

/* Options are numbered with the command's own first, and then the shared ones. */
static inline size_t count_options(const struct syntax *syntax)
{
	return syntax->nr_options + SHARED_OPTIONS;
}

/* NULL for a shared option that this command does not take. */
const struct command_option *option_at(const struct syntax *syntax, size_t number);

/* 0 for an option without a short name. */
char letter_at(const struct syntax *syntax, size_t number);

void syntax_print_help(const struct syntax *syntax);

#endif /* CLI_OPTIONS_SYNTAX_H */
