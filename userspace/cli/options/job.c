// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The words of `run` in a scenario, which are those of the command. */
#include <string.h>

#include "cli/options/experiment.h"
#include "config/rules.h"
#include "util/text.h"

static int belongs_to_run(const char *name, struct error *error)
{
	return error_bad_input(
		error, "%s belongs to the whole run, not to one job; give it on the command line",
		name);
}

static int refuse_option(const char *typed, struct error *error)
{
	static const char *const of_run[] = { "--backend",     "--json",       "--details",
					      "--sensitivity", "--trace",      "--timeline",
					      "--trace-gpu",   "--trace-kind", NULL };

	return text_is_one_of(typed, of_run) ? belongs_to_run(typed, error) : 0;
}

static const struct syntax syntax = {
	.shared = TAKES_SETTINGS | TAKES_LISTS,
	.inherited = experiment_options,
	.options = experiment_options,
	.letters = experiment_letters,
	.nr_options = EXPERIMENT_OPTIONS,
	.inputs = EXPERIMENT_INPUTS,
	.max_operands = 1,
	.refuse_option = refuse_option,
};

/* Those that only decide what a job sends, and how its buffers are mapped. */
static bool is_workload_key(const struct key *key)
{
	static const char *const starts[] = { "collective.", "random.", "moe.",	   "trace.",
					      "staging",     "nccl.",	"runtime", "page_size" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (text_starts_with(key->name, starts[i]))
			return true;
	return false;
}

static int apply_keys(struct options *options, struct error *error)
{
	array_for_each(source, &options->sources) {
		const struct key *key;
		const char *value;

		if (source->kind != SOURCE_SET)
			return belongs_to_run(
				option_at(&syntax, EXPERIMENT_OPTIONS + source->kind)->name, error);
		key = source_split_pair(source->argument, &value, error);
		if (!key)
			return -1;
		if (!is_workload_key(key))
			return belongs_to_run(key->name, error);
		if (settings_set(&options->settings, key->name, value, error))
			return -1;
	}
	return settings_check(&options->settings, error);
}

static int add_trace_files(struct scenario_job *job, const struct options *options,
			   struct error *error)
{
	struct paths paths = {};
	int result = options_list_trace(options, &paths, error);

	array_for_each(path, &paths) {
		if (!result && array_append(&job->files, *path))
			*path = NULL;
		else if (!result)
			result = error_no_memory(error);
	}
	paths_free(&paths);
	return result;
}

static int find_files(const struct scenario *scenario, struct scenario_job *job,
		      struct options *options, struct error *error)
{
	for (size_t i = 0; i < EXPERIMENT_OPTIONS; i++) {
		const char *path = experiment_input(options, i);

		if (!path)
			continue;
		if (!strcmp(path, "-"))
			return error_bad_input(error, "%s: a job cannot read standard input",
					       experiment_options[i].name);
		options->values[i] = scenario_find_file(scenario, job, path);
		if (!options->values[i])
			return error_no_memory(error);
	}
	return add_trace_files(job, options, error);
}

/* The options, and what they point into. */
struct command_line {
	struct options options;
	char *argv[SCENARIO_MAX_WORDS + 2];
	char command[sizeof("run")];
	struct unit_text gpus;
};

/* Leaves line->options.sources to be freed. */
static int parse(const struct scenario *scenario, struct scenario_job *job,
		 struct command_line *line, struct error *error)
{
	struct options *options = &line->options;
	char **argv = line->argv;
	int argc = 0;

	*line = (struct command_line){ .command = "run" };
	argv[argc++] = line->command;
	array_for_each(word, &job->words) {
		if (!strncmp(*word, "-h", 2) || !strcmp(*word, "--help"))
			return error_bad_input(error, "%.64s runs nothing", *word);
		/* The command may have been pasted whole. */
		if (argc > 1 && !strcmp(*word, "run") && !strcmp(argv[argc - 1], "linkmmu"))
			argc--;
		else
			argv[argc++] = *word;
	}
	return options_parse(&syntax, argc, argv, options, error) ?:
		       find_files(scenario, job, options, error);
}

int job_find_files(const struct scenario *scenario, struct scenario_job *job, struct error *error)
{
	struct command_line line;
	int result = parse(scenario, job, &line, error);

	array_free(&line.options.sources);
	return result;
}

static int read_spec(const struct experiment_spec *whole, const struct scenario *scenario,
		     const struct scenario_job *job, struct command_line *line,
		     struct experiment_spec *spec, struct error *error)
{
	static const enum experiment_option of_run[] = { OPTION_VERIFY, OPTION_WORKERS };
	uint32_t gpus = job->gpus.count ? job->group : 0;
	struct options *options = &line->options;

	if (options->values[OPTION_SCENARIO])
		return error_bad_input(error, "a scenario cannot be a job of another");
	for (size_t i = 0; i < ARRAY_SIZE(of_run); i++)
		if (options->values[of_run[i]])
			return belongs_to_run(experiment_options[of_run[i]].name, error);
	line->gpus = format_count(gpus ?: scenario->gpus);
	/* A file knows its own number of GPUs. */
	if (!options->values[OPTION_GPUS] && (gpus || (scenario->gpus && options->nr_operands)))
		options->values[OPTION_GPUS] = line->gpus.text;

	options->settings = whole->settings;
	if (apply_keys(options, error) || experiment_read_spec(options, spec, error))
		return -1;
	spec->options.verify = whole->options.verify;
	if (!options->values[OPTION_WARM])
		spec->options.warm = whole->options.warm;
	if (!spec->replaces_compute) {
		spec->replaces_compute = whole->replaces_compute;
		spec->compute_ps = whole->compute_ps;
	}
	return 0;
}

int job_read_spec(const struct experiment_spec *whole, const struct scenario *scenario,
		  struct scenario_job *job, struct experiment_spec *spec, struct error *error)
{
	struct command_line line;
	int result = parse(scenario, job, &line, error) ?:
			     read_spec(whole, scenario, job, &line, spec, error);

	array_free(&line.options.sources);
	return result;
}
