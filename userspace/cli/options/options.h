/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The command line of one command, as it was typed. */
#ifndef CLI_OPTIONS_OPTIONS_H
#define CLI_OPTIONS_OPTIONS_H

#include "cli/options/syntax.h"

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

/*
 * Chooses the backend and makes sure that it opens. This may print a note, so call
 * it once the rest of the input is known to be good.
 */
int options_backend(const struct options *options, enum linkmmu_backend *backend,
		    struct error *error);

#endif /* CLI_OPTIONS_OPTIONS_H */
