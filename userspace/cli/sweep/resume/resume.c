// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which points a file already has. A point is known by all the cells that say what it is. */
#include <string.h>
#include <sys/stat.h>

#include "cli/output/output.h"
#include "cli/sweep/child.h"
#include "cli/sweep/resume/stored.h"

/* A row that does not record an option could stand for any value of it. */
static int check_recorded(const struct sweep *sweep, size_t point, const json_t *row,
			  struct error *error)
{
	for (unsigned int i = 0; i < sweep->columns.count; i++) {
		const struct column *column = &sweep->columns.items[i];

		if (column->option && !column_value(column, row) &&
		    grid_gives(&sweep->grid, column->option - experiment_options, point))
			return error_bad_input(error, "--resume: rows do not record %s",
					       column->option->name);
	}
	return 0;
}

/* Returns whether it is there, or -1. A point that cannot be built will say so when it runs. */
static int is_stored(struct sweep *sweep, struct stored *stored, size_t point, struct error *error)
{
	json_t *row = point_describe(sweep, point, error);
	int result = 0;

	if (row && !row_is_empty(row))
		result = check_recorded(sweep, point, row, error) ?:
								    stored_find(stored, row, error);
	json_decref(row);
	return result;
}

static int drop_stored_jobs(struct sweep *sweep, struct stored *stored, struct error *error)
{
	size_t total = sweep->jobs.count, left = 0, others;

	array_for_each(job, &sweep->jobs) {
		int found = stop_signal() ? 0 : is_stored(sweep, stored, job->point, error);

		if (found < 0)
			return -1;
		if (!found)
			sweep->jobs.items[left++] = *job;
	}
	sweep->jobs.count = left;
	if (stop_signal())
		return error_failed(error, "stopped");

	print_note("%s has %zu of the %zu points; %zu to run", sweep->destination.name,
		   total - left, total, left);
	others = json_object_size(stored->identities) - stored->nr_found;
	if (others)
		print_note("it also has rows of other points (%zu), which stay", others);
	return 0;
}

static void note_if_newer(const char *path, const struct destination *destination)
{
	struct stat input, output;

	if (!stat(path, &input) && !fstat(destination->descriptor, &output) &&
	    input.st_mtime > output.st_mtime)
		print_note("%s is newer than %s; if it was edited, the rows there are out of date",
			   path, destination->name);
}

/* Rows know a workload's file only by its name. A copy is newer too, so this cannot refuse. */
static void note_newer_inputs(const struct sweep *sweep)
{
	for (size_t i = 0; i < EXPERIMENT_OPTIONS; i++) {
		if (EXPERIMENT_INPUTS & BIT(i) && sweep->grid.options->values[i])
			note_if_newer(sweep->grid.options->values[i], &sweep->destination);
	}
}

static int resume_from(struct sweep *sweep, struct stored *stored, struct error *error)
{
	if (stored_read(stored, sweep, error))
		return error_context(error, "--resume: %s", sweep->destination.name);
	if (drop_stored_jobs(sweep, stored, error))
		return -1;
	if (stored->nr_found)
		note_newer_inputs(sweep);
	if (destination_keep(&sweep->destination, stored->whole_bytes, error))
		return -1;
	if (stored->torn_line)
		print_note("line %u was cut short, and is dropped", stored->torn_line);
	sweep->has_header = stored->whole_bytes;
	return 0;
}

int sweep_resume(struct sweep *sweep, struct error *error)
{
	const struct destination *destination = &sweep->destination;
	struct stored stored = {};
	int result = 0;

	if (!destination->is_regular)
		return error_bad_input(
			error,
			"--resume needs the file with the rows so far: add -o FILE, or >> FILE");
	if (destination->size)
		result = resume_from(sweep, &stored, error);
	else if (!destination->appends)
		print_note("--resume finds no rows, since '>' empties a file; use '>>' or -o");
	json_decref(stored.identities);
	if (!result && sweep->format == FORMAT_TABLE)
		return error_bad_input(error, "a table cannot be resumed; add --csv or --json");
	return result;
}
