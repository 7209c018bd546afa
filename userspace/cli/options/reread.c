// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/options/reread.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/options/experiment.h"

int check_rereadable(const char *option, const char *path, struct error *error)
{
	struct stat file;

	/* What is missing, or a directory, is for its reader to explain. */
	if (strcmp(path, "-") != 0 &&
	    (stat(path, &file) || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)))
		return 0;
	return error_bad_input(
		error, "%s: '%s' can be read only once, and each run reads it; save it to a file",
		option, path);
}

int check_workload_rereadable(const struct options *options, struct error *error)
{
	for (size_t i = 0; i < EXPERIMENT_OPTIONS; i++) {
		if (options->syntax->inputs & BIT(i) && options->values[i] &&
		    check_rereadable(experiment_options[i].name, options->values[i], error))
			return -1;
	}
	return 0;
}
