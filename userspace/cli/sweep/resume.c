// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Goes on with a file: leaves out the points that it has, and sets its outdated rows aside. */
#include "cli/output/output.h"
#include "cli/sweep/resume/stored.h"
#include "cli/sweep/sweep.h"

/* A row that does not record an option could stand for any value of it. */
static int check_recorded(const struct sweep *sweep, size_t point, const char *const *cells,
			  struct error *error)
{
	for (unsigned int i = 0; i < sweep->file.columns.count; i++) {
		const struct command_option *option = sweep->file.columns.items[i].option;

		if (option && !*cells[i] &&
		    grid_gives(&sweep->grid, option - experiment_options, point))
			return error_bad_input(error, "--resume: rows do not record %s",
					       option->name);
	}
	return 0;
}

static int find_row(struct sweep *sweep, struct stored *stored, size_t point, const struct row *row,
		    struct error *error)
{
	const char *cells[CSV_MAX_COLUMNS];
	int found;

	if (row->is_empty)
		return 0;
	cells_unpack(cells, &sweep->file.columns, row->text);
	if (check_recorded(sweep, point, cells, error))
		return -1;
	found = stored_find(stored, cells, error);
	if (found > 0)
		note_max_gpus(sweep, row);
	return found;
}

/* Returns whether it is there, or -1. A point that cannot be built will say so when it runs. */
static int is_stored(struct sweep *sweep, struct stored *stored, size_t point, struct error *error)
{
	struct child child;
	int found = 0;

	if (!point_describe(sweep, point, &child, error))
		found = find_row(sweep, stored, point, (const void *)child.reply.items, error);
	child_free(&child);
	return found;
}

static int drop_stored_points(struct sweep *sweep, struct stored *stored, struct error *error)
{
	size_t left = 0;

	array_for_each(point, &sweep->points) {
		int found = stop_signal() ? 0 : is_stored(sweep, stored, point->number, error);

		if (found < 0)
			return -1;
		if (!found)
			sweep->points.items[left++] = *point;
	}
	sweep->points.count = left;
	return stop_signal() ? error_failed(error, "stopped") : 0;
}

static int move_superseded(struct sweep_file *file, struct stored *stored, struct error *error)
{
	char side_name[PATH_MAX];
	const char *cause;
	json_t *count;

	if (!json_object_size(stored->causes))
		return 0;
	if (stored_rewrite(file, stored, side_name, error))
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
	struct stored_reader reader = { .file = &sweep->file,
					.visit = stored_add_row,
					.context = stored };
	size_t total = sweep->points.count, others;
	const char *cause;

	if (stored_init(stored, &sweep->file.columns, &sweep->inputs, error) ||
	    stored_read(&reader, error))
		return error_context(error, "--resume: %s", sweep->file.destination.name);
	cause = json_object_iter_key(json_object_iter(stored->causes));
	if (cause && stored_check_rewritable(&sweep->file, "rows are out of date", cause, error))
		return -1;
	if (drop_stored_points(sweep, stored, error) ||
	    destination_keep(&sweep->file.destination, reader.whole_bytes, error))
		return -1;
	if (reader.torn_line)
		print_note("line %u was cut short, and is dropped", reader.torn_line);
	sweep->file.has_header = reader.whole_bytes;
	if (move_superseded(&sweep->file, stored, error))
		return -1;

	print_note("%s has %zu of the %zu points; %zu to run", sweep->file.destination.name,
		   total - sweep->points.count, total, sweep->points.count);
	others = json_object_size(stored->identities) - stored->nr_found;
	if (others)
		print_note("it also has rows of other points (%zu), which stay", others);
	return 0;
}

int sweep_resume(struct sweep *sweep, struct error *error)
{
	const struct destination *destination = &sweep->file.destination;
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
	if (!result && sweep->file.format == FORMAT_TABLE)
		return error_bad_input(error, "a table cannot be resumed; add --csv or --json");
	return result;
}
