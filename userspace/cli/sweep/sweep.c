// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* linkmmu sweep */
#include "cli/commands.h"
#include "cli/file_limit.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/run_report.h"
#include "cli/sweep/child.h"
#include "cli/sweep/grid.h"
#include "experiment/shard.h"

enum sweep_option {
	OPTION_SHARD = EXPERIMENT_OPTIONS,
};

static const struct command_option sweep_options[] = {
	[OPTION_SHARD] = { "--shard", "K/N", "Run only part K of N, from 1" },
};

static const struct syntax syntax = {
	.usage = "Usage: linkmmu sweep WORKLOAD --gpus LIST --size LIST [OPTION]...\n"
		 "\n"
		 "Runs every combination of the lists. A list has commas, and A..B doubles.\n",
	.examples = "  linkmmu sweep alltoall --gpus 8,16 --size 1M..4M --set l2.entries=16,512\n",
	.shared = TAKES_SETTINGS | TAKES_LISTS | TAKES_BACKEND | TAKES_JSON,
	.inherited = experiment_options,
	.options = sweep_options,
	.nr_options = ARRAY_SIZE(sweep_options),
	.inputs = EXPERIMENT_INPUTS,
	.max_operands = 1,
};

struct sweep {
	struct grid grid;
	struct jobs jobs;
	struct progress progress;
	enum linkmmu_backend backend;
	size_t point;
};

static json_t *run_point(void *context, struct error *error)
{
	struct sweep *sweep = context;
	struct experiment experiment;
	struct experiment_plan plan;

	if (grid_plan(&sweep->grid, sweep->point, &plan, error) ||
	    settings_check(&plan.settings, error))
		return NULL;
	plan.options.backend = sweep->backend;
	if (experiment_init(&experiment, &plan, error) ||
	    (sweep->backend == LINKMMU_BACKEND_KERNEL &&
	     raise_file_limit(experiment.workload.schedule.gpus, error)) ||
	    experiment_run(&experiment, error))
		return NULL;
	return run_json(&experiment, NULL);
}

static void show_progress(void *context)
{
	struct sweep *sweep = context;

	progress_show(&sweep->progress, grid_name(&sweep->grid, sweep->point).text);
}

static int run_jobs(struct sweep *sweep, struct error *error)
{
	struct child_task task = { run_point, show_progress, sweep };
	size_t failures = 0;
	double cost = 0;

	array_for_each(job, &sweep->jobs)
		cost += job->cost;
	progress_start(&sweep->progress, sweep->jobs.count, cost);
	catch_stop_signals();
	array_for_each(job, &sweep->jobs) {
		json_t *row;

		sweep->point = job->point;
		row = child_run(&task, error);
		progress_advance(&sweep->progress, job->cost, !row);
		if (row && (print_json(row, error) || flush_output(error)))
			return -1;
		if (stop_signal())
			obey_stop_signal();
		if (!row) {
			print_note("%s: %s", grid_name(&sweep->grid, job->point).text,
				   error->message);
			failures++;
		}
	}
	return failures ? error_failed(error, "%zu of %zu points failed", failures,
				       sweep->jobs.count) :
			  0;
}

static int list_jobs(struct sweep *sweep, const char *part, struct error *error)
{
	struct shard shard = { 1, 1 };

	if (part && shard_parse(part, &shard, error))
		return error_context(error, "--shard");
	for (size_t point = 0; point < sweep->grid.nr_points; point++) {
		struct job job = { point, grid_cost(&sweep->grid, point) };

		if (grid_has(&sweep->grid, point) && !array_append(&sweep->jobs, job))
			return error_no_memory(error);
	}
	return shard_select(&shard, &sweep->jobs, error);
}

int command_sweep(int argc, char **argv, struct error *error)
{
	struct sweep sweep = {};
	struct values sizes = {};
	struct options options;
	bool failed;

	if (options_parse(&syntax, argc, argv, &options, error))
		return -1;
	if (options.help)
		return 0;
	failed = grid_init(&sweep.grid, &options, &sizes, error) ||
		 list_jobs(&sweep, options.values[OPTION_SHARD], error) ||
		 options_backend(&options, &sweep.backend, error) || run_jobs(&sweep, error);
	array_free(&sweep.jobs);
	grid_free(&sweep.grid);
	array_free(&options.sources);
	return failed ? -1 : 0;
}
