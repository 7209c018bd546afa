// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu sweep */
#include "cli/sweep/sweep.h"

#include <string.h>
#include <strings.h>

#include "cli/commands.h"
#include "cli/options/backend.h"
#include "cli/output/output.h"
#include "cli/sweep/options.h"
#include "util/host.h"

static const struct command_option sweep_options[SWEEP_OPTIONS] = {
	[OPTION_CSV] = { "--csv", NULL, "Print CSV, with a column for each key" },
	[OPTION_OUTPUT] = { "--output", "FILE", "Write to FILE; .csv or .jsonl picks the format" },
	[OPTION_RESUME] = { "--resume", NULL, "Run only the points that the output lacks" },
	[OPTION_SHARD] = { "--shard", "K/N", "Run only part K of N, counted from 1" },
	[OPTION_COLUMNS] = { "--columns", NULL, "List the CSV's columns and their JSON fields" },
	[OPTION_MINBYTES] = { "--minbytes", "SIZE",
			      "As in nccl-tests: the first size (default: 32M)" },
	[OPTION_MAXBYTES] = { "--maxbytes", "SIZE", "The most that a size may be (default: 32M)" },
	[OPTION_STEPFACTOR] = { "--stepfactor", "N", "The factor between sizes, if it is above 1" },
	[OPTION_STEPBYTES] = { "--stepbytes", "SIZE", "Otherwise, the step (default: 1M)" },
	[OPTION_NGPUS] = { "--ngpus", "N", "Stands for --gpus" },
	[OPTION_WARMUP_ITERS] = { "--warmup_iters", "N", "Stands for --warmup" },
	[OPTION_CHECK] = { "--check", "N", "Stands for --verify, unless it is 0" },
	[OPTION_DATATYPE] = { "--datatype", "TYPE", "What the table counts (default: float)" },
};

static const char letters[SWEEP_OPTIONS] = {
	[OPTION_ROOT] = 'r',	   [OPTION_ITERS] = 'n',     [OPTION_WARMUP] = 'w',
	[OPTION_OUTPUT] = 'o',	   [OPTION_MINBYTES] = 'b',  [OPTION_MAXBYTES] = 'e',
	[OPTION_STEPFACTOR] = 'f', [OPTION_STEPBYTES] = 'i', [OPTION_NGPUS] = 'g',
	[OPTION_CHECK] = 'c',	   [OPTION_DATATYPE] = 'd',
};

static const struct syntax syntax = {
	.usage =
		"Usage: linkmmu sweep WORKLOAD --gpus LIST --size LIST [OPTION]...\n"
		"       linkmmu sweep WORKLOAD -g N -b SIZE -e SIZE -f N [OPTION]...\n"
		"\n"
		"Runs every combination of the lists, each as 'linkmmu run' would. The workload,\n"
		"--preset, each --set and the options that say what to run take lists, but for\n"
		"files. Separate values with commas. A..B doubles from A and ends with B. Points\n"
		"run side by side, on up to --workers threads in all, and one that fails does not\n"
		"stop the others. Rows are written in order as they are done.\n"
		"With -b, -e, -f, -i, -g, -c or -d, the table is that of nccl-tests.\n",
	.examples =
		"  linkmmu sweep alltoall --gpus 8,16 --size 1M..4M --set l2.entries=16,512\n"
		"  linkmmu sweep alltoall --gpus 8 --size 1M --warm prefetch --compute 0,1us..4us\n"
		"  linkmmu sweep allreduce --gpus 8 --size 64K..1M --algo ring,tree --shard 1/2\n"
		"  linkmmu sweep allreduce -g 8 -b 8 -e 1M -f 4 --csv\n",
	.shared = TAKES_SETTINGS | TAKES_LISTS | TAKES_BACKEND | TAKES_JSON,
	.inherited = experiment_options,
	.options = sweep_options,
	.letters = letters,
	.nr_options = SWEEP_OPTIONS,
	.inputs = EXPERIMENT_INPUTS,
	.outputs = BIT(OPTION_OUTPUT),
	.max_operands = 1,
	.refuse_option = nccl_refuse_flag,
};

bool has_nccl_flags(int argc, char **argv)
{
	return options_mention(&syntax, OPTION_MINBYTES, argc, argv);
}

static int choose_format(const struct options *options, enum sweep_format *format,
			 struct error *error)
{
	const char *suffix = strrchr(options->values[OPTION_OUTPUT] ?: "", '.') ?: "";

	if (options->json && options->values[OPTION_CSV])
		return error_bad_input(error, "--csv and --json are two formats; give one");
	if (options->json || options->values[OPTION_CSV])
		*format = options->json ? FORMAT_JSON : FORMAT_CSV;
	else if (!strcasecmp(suffix, ".csv"))
		*format = FORMAT_CSV;
	else if (!strcasecmp(suffix, ".jsonl") || !strcasecmp(suffix, ".json"))
		*format = FORMAT_JSON;
	return 0;
}

static int read_grid(struct sweep *sweep, struct options *options, bool is_nccl,
		     struct error *error)
{
	struct values sizes = {};
	int result = is_nccl ? nccl_read_flags(options, &sizes, &sweep->nccl_type, error) : 0;

	if (!result)
		result = grid_init(&sweep->grid, options, &sizes, error);
	values_free(&sizes);
	return result;
}

static int list_points(struct sweep *sweep, const char *part, struct error *error)
{
	struct shard shard = { 1, 1 };

	if (part && shard_parse(part, &shard, error))
		return error_context(error, "--shard");
	for (size_t number = 0; number < sweep->grid.nr_points; number++) {
		struct point point = { number, grid_cost(&sweep->grid, number) };

		if (grid_has(&sweep->grid, number) && !array_append(&sweep->points, point))
			return error_no_memory(error);
	}
	return shard_select(&shard, &sweep->points, error);
}

static int open_output(struct sweep *sweep, const struct options *options, struct error *error)
{
	struct destination *destination = &sweep->file.destination;

	columns_init(&sweep->file.columns);
	if (destination_open(destination, options->values[OPTION_OUTPUT], error))
		return -1;
	if (options->values[OPTION_RESUME])
		return sweep_resume(sweep, error);
	if (destination->size && !destination->is_stdout)
		return error_bad_input(error,
				       "%s exists; add --resume to go on with it, or remove it",
				       destination->name);
	if (destination->size && destination->appends && sweep->file.format != FORMAT_TABLE)
		print_note("adding to a file that is not empty; --resume would skip what it has");
	return 0;
}

static const char *how_to_resume(const struct sweep *sweep)
{
	if (sweep->file.format == FORMAT_TABLE || !sweep->file.destination.is_regular)
		return "with -o FILE.csv or -o FILE.jsonl, --resume could run the rest";
	if (sweep->file.destination.is_stdout)
		return "to run the rest, repeat the command with --resume, and '>>' for '>'";
	return "to run the rest, repeat the command with --resume";
}

static int take_row(struct sweep *sweep, size_t point, const struct row *row, struct error *error)
{
	if (!row) {
		if (inputs_check(&sweep->inputs, error))
			return error_context(error, "stopped, so as not to mix rows");
		print_note("%s: %s", grid_name(&sweep->grid, point).text, error->message);
		return 0;
	}
	if (write_row(sweep, point, row, error))
		return -1;
	sweep->nr_done++;
	return 0;
}

static int run_points(struct sweep *sweep, struct error *error)
{
	size_t total = sweep->points.count;
	int result = schedule_run(sweep, take_row, error);

	if (stop_signal())
		return error_failed(error, "stopped with %zu of %zu points done; %s",
				    sweep->nr_done, total, how_to_resume(sweep));
	if (result || write_footer(sweep, error))
		return -1;
	if (sweep->nr_done < total)
		return error_failed(error, "%zu of %zu points failed", total - sweep->nr_done,
				    total);
	return 0;
}

static int run_sweep(struct sweep *sweep, struct options *options, bool is_nccl,
		     struct error *error)
{
	sweep->workers = min_u64(host_cpus(), FABRIC_MAX_WORKERS);
	if (choose_format(options, &sweep->file.format, error) ||
	    read_grid(sweep, options, is_nccl, error) ||
	    options_guard_inner_files(options, error) ||
	    options_count(options, OPTION_WORKERS, 1, FABRIC_MAX_WORKERS, &sweep->workers, error) ||
	    list_points(sweep, options->values[OPTION_SHARD], error))
		return -1;
	catch_stop_signals();
	if (points_check(sweep, error))
		return -1;
	inputs_init(&sweep->inputs, options);
	if (options_backend(options, &sweep->backend, error) ||
	    open_output(sweep, options, error) || write_header(sweep, error))
		return -1;
	return run_points(sweep, error);
}

int command_sweep(int argc, char **argv, struct error *error)
{
	bool is_nccl = has_nccl_flags(argc, argv);
	struct sweep sweep = {};
	struct options options;
	int result = 0;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	if (options.values[OPTION_COLUMNS])
		columns_list();
	else
		result = run_sweep(&sweep, &options, is_nccl, error);
	destination_close(&sweep.file.destination);
	if (sweep.footnotes.stream)
		fclose(sweep.footnotes.stream);
	free(sweep.footnotes.text);
	array_free(&sweep.points);
	grid_free(&sweep.grid);
	array_free(&options.sources);
	if (result && stop_signal()) {
		print_note("%s", error->message);
		obey_stop_signal();
	}
	return result;
}
