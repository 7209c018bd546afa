// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A trace's result for people. All its times are in one unit, that which suits the step. */
#include <inttypes.h>

#include "cli/output/output.h"
#include "cli/result/trace.h"
#include "util/input.h"
#include "util/units.h"

struct scale {
	const char *unit;
	double ps;
};

static struct scale scale_for(uint64_t ps)
{
	if (ps < 10 * PS_PER_SECOND)
		return (struct scale){ "us", 1e6 };
	return (struct scale){ "ms", 1e9 };
}

static void print_time(struct scale scale, double ps)
{
	printf("%12.2f", ps / scale.ps);
}

static void print_part(struct scale scale, const char *label, uint64_t ps, uint64_t ideal_ps)
{
	printf("  %-40s", label);
	print_time(scale, (double)ps);
	print_time(scale, (double)ps - (double)ideal_ps);
}

static void print_parts(const struct traced_job *trace, const struct trace_cost *cost,
			struct scale scale)
{
	const struct captured_rank *lowest = trace_lowest_rank(trace);
	const struct step_parts *real = &cost->real, *ideal = &cost->ideal;
	char heading[64];

	snprintf(heading, sizeof(heading), "Rank %u, in %s", lowest->rank, scale.unit);
	printf("\n%-42s%12s%12s%s\n", heading, "time", "added",
	       lowest->measured_ps || trace->is_measured ? "    measured" : "");
	if (lowest->profiler_steps > 1)
		snprintf(heading, sizeof(heading), "all %u profiler steps", lowest->profiler_steps);
	print_part(scale, lowest->profiler_steps > 1 ? heading : "step", real->step_ps,
		   ideal->step_ps);
	if (lowest->measured_ps)
		print_time(scale, (double)lowest->measured_ps);
	putchar('\n');
	printf("    %-38s%12.2f\n", "compute", (double)real->compute_ps / scale.ps);
	print_part(scale, "  exposed communication", real->exposed_ps, ideal->exposed_ps);
	putchar('\n');
	print_part(scale, "  waiting for the host or other ranks", real->idle_ps, ideal->idle_ps);
	putchar('\n');
	print_part(scale, "communication hidden behind compute", real->hidden_ps, ideal->hidden_ps);
	putchar('\n');
}

static void print_cost(struct scale scale, const char *label, const struct operation_cost *cost)
{
	print_part(scale, label, cost->time_ps, cost->ideal_ps);
	if (cost->measured_ps)
		print_time(scale, (double)cost->measured_ps);
	putchar('\n');
}

static void print_kinds(const struct traced_job *trace, const struct trace_cost *cost,
			struct scale scale)
{
	char label[128];

	for (enum call_kind kind = 0; kind < CALL_KINDS; kind++) {
		if (!trace->own_calls[kind])
			continue;
		snprintf(label, sizeof(label), "%s x %s, %s",
			 format_grouped(trace->own_calls[kind]).text, call_names[kind],
			 format_rough_size(trace->own_bytes[kind]).text);
		print_cost(scale, label, &cost->kinds[kind]);
	}
}

static void print_costliest(const struct traced_job *trace, const struct trace_cost *cost,
			    struct scale scale)
{
	char label[128];

	if (cost->nr_costliest)
		printf("Where translation adds most, at RANK:%s\n", trace->capture.format->unit);
	for (uint32_t i = 0; i < cost->nr_costliest; i++) {
		const struct operation *operation = cost->costliest[i];
		const struct pattern *pattern = trace_pattern(trace, operation->pattern);

		snprintf(label, sizeof(label), "%s %s, %u:%" PRIu64, call_names[pattern->kind],
			 format_rough_size(pattern->bytes).text, operation->rank, operation->place);
		print_cost(scale, label, &cost->costs[i]);
	}
}

static void print_notes(const struct capture *capture)
{
	const struct notes *assumed = &capture->notes[NOTE_ASSUMED];
	const struct notes *passed = &capture->notes[NOTE_PASSED_OVER];
	struct paragraph line = {};

	for (size_t i = 0; i < assumed->counts.count; i++)
		add_words(&line, "%s%s",
			  i ? "" : "Assumed: ", (const char *)interned(&assumed->texts, i));
	end_paragraph(&line);
	for (size_t i = 0; i < passed->counts.count; i++)
		add_words(&line, "%s%s x %s.",
			  i ? "" : "Passed over: ", format_grouped(passed->counts.items[i]).text,
			  (const char *)interned(&passed->texts, i));
	end_paragraph(&line);
}

void trace_print_title(const struct experiment *experiment)
{
	print_text(stdout, input_name(experiment->spec.request.path));
	printf(": a trace on %u GPUs, %s backend\n", experiment->workload.ranks,
	       linkmmu_backend_name(experiment->spec.options.backend));
	if (experiment->spec.compute_ps)
		printf("With %s more before each operation\n",
		       format_time(experiment->spec.compute_ps).text);
	if (experiment->spec.options.warm != WARM_NONE)
		printf("Warmed by %s\n", warm_names[experiment->spec.options.warm]);
}

void trace_print_results(const struct experiment *experiment)
{
	const struct traced_job *trace = workload_as_trace(&experiment->workload);
	struct trace_cost cost;
	struct scale scale;

	if (trace_cost(&experiment->workload, experiment->last_phases.real,
		       experiment->last_phases.ideal, &cost)) {
		scale = scale_for(cost.real.step_ps);
		print_parts(trace, &cost, scale);
		print_kinds(trace, &cost, scale);
		print_costliest(trace, &cost, scale);
	} else {
		puts("There was no memory to break the step down.");
	}
	putchar('\n');
	print_notes(&trace->capture);
}

void trace_print_job_notes(const struct job_list *jobs)
{
	for (const struct built_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		const struct traced_job *trace = workload_as_trace(job->workloads);

		if (!trace)
			continue;
		fputs("\nThe trace of ", stdout);
		print_text(stdout, job->section->name);
		putchar('\n');
		print_notes(&trace->capture);
	}
}
