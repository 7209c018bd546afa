// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Goes on with a file: leaves out the points that it has, and sets its outdated rows aside. */
#include <limits.h>

#include "cli/output/output.h"
#include "cli/sweep/child.h"
#include "cli/sweep/resume/stored_read.h"
#include "cli/sweep/resume/stored_rewrite.h"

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
	if (result > 0)
		note_max_gpus(sweep, row);
	json_decref(row);
	return result;
}

static int drop_stored_jobs(struct sweep *sweep, struct stored *stored, struct error *error)
{
	size_t left = 0;

	array_for_each(job, &sweep->jobs) {
		int found = stop_signal() ? 0 : is_stored(sweep, stored, job->point, error);

		if (found < 0)
			return -1;
		if (!found)
			sweep->jobs.items[left++] = *job;
	}
	sweep->jobs.count = left;
	return stop_signal() ? error_failed(error, "stopped") : 0;
}

/* The shell would go on writing to the file that was replaced. */
static int refuse_stdout(const char *fault, const char *cause, struct error *error)
{
	return error_bad_input(
		error,
		"--resume: %s: %s; the file must be rewritten, so give it with -o FILE and not with >>",
		fault, cause);
}

/* Reads the file again if it must: a row may have turned out to be of one of the points. */
static int count_superseded(struct sweep *sweep, struct stored *stored, struct error *error)
{
	struct stored_reader reader = { .sweep = sweep,
					.visit = stored_count_superseded,
					.context = stored };

	if (stored->has_outdated && stored_read(&reader, error))
		return -1;
	if (json_object_size(stored->causes) && sweep->destination.is_stdout)
		return refuse_stdout("rows are out of date",
				     json_object_iter_key(json_object_iter(stored->causes)), error);
	return 0;
}

static int move_superseded(struct sweep *sweep, struct stored *stored, struct error *error)
{
	char side_name[PATH_MAX];
	const char *cause;
	json_t *count;

	if (!json_object_size(stored->causes))
		return 0;
	if (stored_rewrite(sweep, stored, side_name, error))
		return -1;
	json_object_foreach(stored->causes, cause, count)
		print_note("rows that are out of date (%lld): %s", json_integer_value(count),
			   cause);
	print_note("they are moved to %s; those of other points than this sweep's do not run again",
		   side_name);
	return 0;
}

static int resume_from(struct sweep *sweep, struct stored *stored, struct error *error)
{
	struct stored_reader reader = { .sweep = sweep,
					.visit = stored_add_row,
					.context = stored };
	size_t total = sweep->jobs.count, others;

	if (stored_init(stored, &sweep->columns, &sweep->inputs, error) ||
	    stored_read(&reader, error))
		return error_context(error, "--resume: %s", sweep->destination.name);
	if (drop_stored_jobs(sweep, stored, error) || count_superseded(sweep, stored, error) ||
	    destination_keep(&sweep->destination, reader.whole_bytes, error))
		return -1;
	if (reader.torn_line)
		print_note("line %u was cut short, and is dropped", reader.torn_line);
	sweep->has_header = reader.whole_bytes;
	if (move_superseded(sweep, stored, error))
		return -1;

	print_note("%s has %zu of the %zu points; %zu to run", sweep->destination.name,
		   total - sweep->jobs.count, total, sweep->jobs.count);
	others = json_object_size(stored->identities) - stored->nr_found;
	if (others)
		print_note("it also has rows of other points (%zu), which stay", others);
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
	stored_free(&stored);
	if (!result && sweep->format == FORMAT_TABLE)
		return error_bad_input(error, "a table cannot be resumed; add --csv or --json");
	return result;
}

int sweep_make_room(struct sweep *sweep, const json_t *row, struct error *error)
{
	int fits = row_is_empty(row) ? 1 : stored_would_hold(&sweep->columns, row, error);

	if (fits)
		return fits < 0 ? -1 : 0;
	if (sweep->destination.is_stdout)
		return refuse_stdout("columns are missing", "a new row needs them", error);
	if (stored_rewrite(sweep, NULL, NULL, error))
		return -1;
	print_note("%s now has all of today's columns, since a new row needs some that it lacked",
		   sweep->destination.name);
	return 0;
}
