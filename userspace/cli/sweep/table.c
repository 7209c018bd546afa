// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/sweep/table.h"

#include <string.h>

#include "cli/output/output.h"
#include "cli/result/result.h"

#define RESULT_HEADINGS "%12s %12s %8s %11s %10s %10s"
#define RESULTS "%12.3f %12.3f %8.3f %10.1f%% %10.2f %10s"
#define JOB_RESULTS "%12.3f %12.3f %8.3f %11s %10s %10s"
#define STATE_HEADINGS " %12s %8s"
#define STATE " %12.3f %8.3f"
#define TAIL_HEADINGS " %14s %6s %6s %6s"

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
	struct experiment_spec spec;
	struct error ignored;

	for (size_t point = 0; point < grid->nr_points; point++) {
		if (!grid_spec(grid, point, &spec, &ignored) && experiment_iterations(&spec) > 1)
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

static double in_us(uint64_t ps)
{
	return (double)ps / PS_PER_NS / 1000;
}

static void print_state(FILE *stream, bool exists, uint64_t ps, uint64_t ideal_ps)
{
	if (exists)
		fprintf(stream, STATE, in_us(ps), slowdown_of(ps, ideal_ps));
	else
		fprintf(stream, STATE_HEADINGS, "-", "-");
}

static void print_tails(FILE *stream, const struct run_result *result)
{
	for (int kind = 0; kind < LATENCY_KINDS; kind++) {
		for (int point = 0; point < TAIL_POINTS; point++)
			fprintf(stream, " %*.0f", point ? 6 : 14,
				(double)result->tails_ps[kind][point] / PS_PER_NS);
	}
}

/* On a line of its own, below that of its scenario. */
static void print_job(FILE *stream, const struct grid *grid, const struct built_job *job,
		      bool with_states)
{
	const struct job_time *times = job->result.together, *timed = &times[PERIOD_TIMED];
	const struct job_time *first = &times[PERIOD_FIRST], *steady = &times[PERIOD_STEADY];

	fputc('\n', stream);
	array_for_each(axis, &grid->axes) {
		if (is_shown(axis))
			print_cell(stream, axis, "");
	}
	fprintf(stream, JOB_RESULTS, in_us(timed->ps), in_us(timed->ideal_ps),
		slowdown_of(timed->ps, timed->ideal_ps), "", "",
		format_grouped(job->result.timed.counters.outcomes[LINKMMU_WALK]).text);
	if (with_states) {
		print_state(stream, true, first->ps, first->ideal_ps);
		print_state(stream, steady->iterations, steady->ps, steady->ideal_ps);
	}
	print_tails(stream, &job->result.timed);
	fputs("  [", stream);
	print_text(stream, job->section->name);
	fputc(']', stream);
}

static void print_remarks(FILE *stream, const struct experiment *experiment)
{
	const struct workload *workload = &experiment->workload;

	if (workload->algo_is_auto)
		fprintf(stream, "  %s, %s", workload->algo ?: "", workload->protocol ?: "");
	if (exceeds_max_gpus(experiment))
		fputs("  (over max_gpus)", stream);
	if (workload->size < experiment->spec.request.size)
		fprintf(stream, "  (size rounded down to %s)", format_grouped(workload->size).text);
	if (!experiment->result.counters.requests)
		fputs("  (nothing leaves a node)", stream);
}

void table_print_row(FILE *stream, const struct grid *grid, size_t point,
		     const struct experiment *experiment, bool with_states)
{
	const struct run_result *result = &experiment->result;
	const struct run_result *first = &experiment->first, *steady = &experiment->steady;

	array_for_each(axis, &grid->axes) {
		const struct value *value = grid_value(grid, axis, point);

		if (is_shown(axis))
			print_cell(stream, axis, value ? value->text : "-");
	}
	fprintf(stream, RESULTS, in_us(result->time_ps), in_us(result->ideal_time_ps),
		run_slowdown(result), 100 * result->translation_share,
		busbw(&experiment->workload, result->time_ps),
		format_grouped(result->counters.outcomes[LINKMMU_WALK]).text);
	if (with_states) {
		print_state(stream, true, first->time_ps, first->ideal_time_ps);
		print_state(stream, has_steady_state(experiment), steady->time_ps,
			    steady->ideal_time_ps);
	}
	print_tails(stream, result);
	print_remarks(stream, experiment);
	for (uint32_t i = 0; i < experiment->jobs.count; i++)
		print_job(stream, grid, &experiment->jobs.items[i], with_states);
}

void table_print_states(FILE *stream, const struct grid *grid, size_t point,
			const struct experiment *experiment)
{
	const struct run_result *first = &experiment->first, *steady = &experiment->steady;

	fputs("# ", stream);
	print_text(stream, grid_name(grid, point).text);
	fprintf(stream, ": cold %.3f us, slowdown %.3f; steady %.3f us, slowdown %.3f\n",
		in_us(first->time_ps), run_slowdown(first), in_us(steady->time_ps),
		run_slowdown(steady));
}
