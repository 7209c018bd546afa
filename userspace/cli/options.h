/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The command line of one command: its own options, the shared ones, and its help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "pod/settings.h"

#define MAX_OWN_OPTIONS 32

struct command_option {
	const char *name; /* with its dashes: "--gpus" */
	const char *argument; /* "N", or NULL for a switch */
	const char *help;
};

/* Which shared options a command takes, beside --help. */
enum shared_options {
	TAKES_SETTINGS = 1 << 0, /* --set, --preset and --config */
	TAKES_BACKEND = 1 << 1,
	TAKES_JSON = 1 << 2,
};

/* The texts are whole lines, and are printed as they stand. */
struct syntax {
	const char *usage; /* "Usage: ...", and what the command does */
	const char *examples; /* each "  linkmmu ..."; the tests run them in the project's root */
	unsigned int shared;
	const struct command_option *inherited; /* for the rows that the next leaves empty */
	const struct command_option *options;
	size_t nr_options;
	/* A bit for each option that names a file to read or to write. No file may be both. */
	uint32_t inputs;
	uint32_t outputs;
	size_t max_operands;
};

struct options {
	const struct syntax *syntax;
	const char *command;
	bool help; /* it has been printed, and the command has nothing more to do */
	bool json;
	struct settings settings; /* defaults, then --preset, --config and --set; checked */
	const char *backend; /* as typed, for options_backend() */
	/* By index in the syntax's options: the argument, "" for a switch, NULL if not given. */
	const char *values[MAX_OWN_OPTIONS];
	char **operands;
	size_t nr_operands;
};

/* argv[0] is the command's name. Leaves nothing to free. */
int options_parse(const struct syntax *syntax, int argc, char **argv, struct options *options,
		  struct error *error);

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
