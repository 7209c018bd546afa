// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The files that a workload reads, also those that no option names. */
#include <string.h>
#include <sys/stat.h>

#include "cli/options/experiment.h"

static int list_jobs(struct scenario *scenario, struct paths *paths, struct error *error)
{
	struct error ignored;

	array_for_each(job, &scenario->jobs) {
		job_find_files(scenario, job, &ignored);
		array_for_each(file, &job->files)
			if (!path_is_folder(*file) && paths_list(paths, *file, "", error))
				return -1;
	}
	return 0;
}

int options_list_inner_files(const struct options *options, struct paths *paths,
			     struct error *error)
{
	const char *path = options->values[OPTION_SCENARIO];
	struct scenario scenario;
	struct error ignored;
	int result;

	if (!path)
		return options_list_trace(options, paths, error);
	if (check_rereadable("--scenario", path, &ignored))
		return 0;
	scenario_read(&scenario, path, 0, &ignored);
	result = list_jobs(&scenario, paths, error);
	scenario_free(&scenario);
	return result;
}

static int guard(const struct options *options, size_t output, struct error *error)
{
	struct paths paths = {};
	int result = options_list_inner_files(options, &paths, error);

	array_for_each(path, &paths)
		if (!result && same_regular_file(*path, options->values[output]))
			result = error_bad_input(error,
						 "%s: '%s' is a file that the workload reads",
						 option_at(options->syntax, output)->name,
						 options->values[output]);
	paths_free(&paths);
	return result;
}

int options_guard_inner_files(const struct options *options, struct error *error)
{
	for (size_t i = 0; i < options->syntax->nr_options; i++)
		if (options->syntax->outputs & BIT(i) && options->values[i] &&
		    guard(options, i, error))
			return -1;
	return 0;
}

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
