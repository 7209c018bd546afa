// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A sweep for people: a column for each list, and the main results. */
#include <string.h>

#include "cli/output/output.h"
#include "cli/sweep/sweep.h"

#define RESULT_HEADINGS "%12s %12s %8s %11s %10s %10s"
#define RESULTS "%12.3f %12.3f %8.3f %10.1f%% %10.2f %10s"
#define JOB_RESULTS "%12.3f %12.3f %8.3f %11s %10s %10s"
#define STATE_HEADINGS " %12s %8s"
#define STATE " %12.3f %8.3f"
#define TAIL_HEADINGS " %14s %6s %6s %6s"
#define TAIL " %14.0f %6.0f %6.0f %6.0f"

static bool is_shown(const struct axis *axis)
{
	return axis->values.count > 1 || axis_is(axis, OPTION_GPUS) || axis_is(axis, OPTION_SIZE);
}

static const char *heading(const struct axis *axis)
{
	return axis->name + strspn(axis->name, "-");
}

static void print_cell(FILE *stream, const struct axis *axis, const char *text)
{
	size_t width = strlen(heading(axis));

	array_for_each(value, &axis->values)
		width = max_u64(width, strlen(value->text));
	fprintf(stream, "%*s  ", (int)width, text);
}

bool table_needs_states(const struct grid *grid)
{
	struct experiment_plan plan;
	struct error ignored;

	for (size_t point = 0; point < grid->nr_points; point++) {
		if (!grid_plan(grid, point, &plan, &ignored) && experiment_iterations(&plan) > 1)
			return true;
	}
	return false;
}

void table_print_header(FILE *stream, const struct grid *grid, bool with_states)
{
	array_for_each(axis, &grid->axes) {
		if (is_shown(axis))
			print_cell(stream, axis, heading(axis));
	}
	fprintf(stream, RESULT_HEADINGS, with_states ? "mean/us" : "time/us", "ideal/us",
		"slowdown", "translation", "busbw GB/s", "walks");
	if (with_states)
		fprintf(stream, STATE_HEADINGS STATE_HEADINGS, "cold/us", "slowdown", "steady/us",
			"slowdown");
	fprintf(stream, TAIL_HEADINGS TAIL_HEADINGS, "transl/ns:p50", "p99", "p99.9", "max",
		"trip/ns:p50", "p99", "p99.9", "max");
	fputc('\n', stream);
}

static void print_state(FILE *stream, const json_t *state)
{
	if (state)
		fprintf(stream, STATE, row_number(state, "time_ns") / 1000,
			row_number(state, "slowdown"));
	else
		fprintf(stream, STATE_HEADINGS, "-", "-");
}

static void print_tail(FILE *stream, const json_t *row, const char *kind)
{
	const json_t *tail = json_object_get(json_object_get(row, "latency_ns"), kind);

	fprintf(stream, TAIL, row_number(tail, "p50"), row_number(tail, "p99"),
		row_number(tail, "p999"), row_number(tail, "max"));
}

static void print_states_and_tails(FILE *stream, const json_t *row, bool with_states)
{
	if (with_states) {
		print_state(stream, json_object_get(row, "first") ?: row);
		print_state(stream, json_object_get(row, "steady"));
	}
	print_tail(stream, row, "translation");
	print_tail(stream, row, "round_trip");
}

/* A line for each, below that of its scenario. */
static void print_jobs(FILE *stream, const struct grid *grid, const json_t *row, bool with_states)
{
	const json_t *jobs = json_object_get(row, "jobs");

	for (size_t i = 0; i < json_array_size(jobs); i++) {
		const json_t *job = json_array_get(jobs, i);

		fputc('\n', stream);
		array_for_each(axis, &grid->axes) {
			if (is_shown(axis))
				print_cell(stream, axis, "");
		}
		fprintf(stream, JOB_RESULTS, row_number(job, "time_ns") / 1000,
			row_number(job, "ideal_time_ns") / 1000, row_number(job, "slowdown"), "",
			"",
			format_grouped(row_count(json_object_get(job, "outcomes"), "walk")).text);
		print_states_and_tails(stream, job, with_states);
		fputs("  [", stream);
		print_text(stream, row_text(job, "name"));
		fputc(']', stream);
	}
}

void table_print_row(FILE *stream, const struct grid *grid, size_t point, const json_t *row,
		     bool with_states)
{
	uint64_t size = row_count(row, "size"), requested = row_count(row, "requested_size");

	array_for_each(axis, &grid->axes) {
		const struct value *value = grid_value(grid, axis, point);

		if (is_shown(axis))
			print_cell(stream, axis, value ? value->text : "-");
	}
	fprintf(stream, RESULTS, row_number(row, "time_ns") / 1000,
		row_number(row, "ideal_time_ns") / 1000, row_number(row, "slowdown"),
		100 * row_number(row, "translation_share"), row_number(row, "busbw_gb_per_s"),
		format_grouped(row_count(json_object_get(row, "outcomes"), "walk")).text);
	print_states_and_tails(stream, row, with_states);
	if (json_object_get(row, "algo_is_auto"))
		fprintf(stream, "  %s, %s", row_text(row, "algo"), row_text(row, "protocol"));
	if (row_exceeds_max_gpus(row))
		fputs("  (over max_gpus)", stream);
	if (size < requested)
		fprintf(stream, "  (size rounded down to %s)", format_grouped(size).text);
	if (!row_count(row, "requests"))
		fputs("  (nothing leaves a node)", stream);
	print_jobs(stream, grid, row, with_states);
}

void table_print_states(FILE *stream, const struct grid *grid, size_t point, const json_t *row)
{
	const json_t *first = json_object_get(row, "first"),
		     *steady = json_object_get(row, "steady");

	fputs("# ", stream);
	print_text(stream, grid_name(grid, point).text);
	fprintf(stream, ": cold %.3f us, slowdown %.3f; steady %.3f us, slowdown %.3f\n",
		row_number(first, "time_ns") / 1000, row_number(first, "slowdown"),
		row_number(steady, "time_ns") / 1000, row_number(steady, "slowdown"));
}
