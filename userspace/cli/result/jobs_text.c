// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A scenario's jobs for people, in 80 columns. */
#include <string.h>

#include "cli/output/output.h"
#include "cli/result/jobs.h"
#include "cli/result/result.h"
#include "cli/result/trace.h"

#define NAME_COLUMNS 14
#define FEW_EVICTIONS 3

/* A name too long for its column has a line to itself. */
static void print_name(const char *name)
{
	int columns = 0;

	for (const char *c = name; *c; c++)
		columns += (*c & 0xc0) != 0x80;
	fputs("  ", stdout);
	print_text(stdout, name);
	if (columns > NAME_COLUMNS)
		printf("\n  %*s", NAME_COLUMNS, "");
	else
		printf("%*s", NAME_COLUMNS - columns, "");
}

static void print_added(struct job_time time)
{
	double added_ps = (double)time.ps - (double)time.ideal_ps;

	if (time.iterations)
		printf(" %11.3f %6.1f%%", added_ps / PS_PER_US,
		       100 * (slowdown_of(time.ps, time.ideal_ps) - 1));
	else
		printf("%20s", "-");
}

void jobs_print_answer(const struct experiment *experiment)
{
	const struct job_list *jobs = &experiment->jobs;

	printf("Translation adds to an iteration, in us:\n%16s%20s%20s%20s\n", "", "cold", "steady",
	       "steady, if alone");
	for (const struct built_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		print_name(job->section->name);
		print_added(job->result.together[PERIOD_FIRST]);
		print_added(job->result.together[PERIOD_STEADY]);
		print_added(job->result.alone[PERIOD_STEADY]);
		putchar('\n');
	}
}

static void print_times(const struct job_list *jobs)
{
	printf("\n%22s%20s%20s%18s\n", "", "together, us", "alone, us", "p99, ns");
	printf("%-16s%6s%11s%9s%11s%9s%10s%8s\n", "Mean iteration", "count", "time", "slowdown",
	       "time", "ratio", "transl.", "trip");
	for (const struct built_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		const struct job_time *time = &job->result.together[PERIOD_TIMED];
		const struct run_result *timed = &job->result.timed;
		uint64_t alone_ps = job->result.alone[PERIOD_TIMED].ps;

		print_name(job->section->name);
		printf("%6u %10.3f %7.3fx %10.3f %7.3fx %9.0f %7.0f\n", time->iterations,
		       (double)time->ps / PS_PER_US, slowdown_of(time->ps, time->ideal_ps),
		       (double)alone_ps / PS_PER_US, slowdown_of(time->ps, alone_ps),
		       (double)timed->tails_ps[LATENCY_TRANSLATION][TAIL_P99] / PS_PER_NS,
		       (double)timed->tails_ps[LATENCY_ROUND_TRIP][TAIL_P99] / PS_PER_NS);
	}
}

static void print_tails(const struct job_list *jobs)
{
	printf("\n%-16s%12s%18s%8s%18s%8s\n", "Latency, ns", "walks", "translation p99", "p99.9",
	       "round trip p99", "p99.9");
	for (const struct built_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		const struct run_result *result = &job->result.timed;

		print_name(job->section->name);
		printf("%12s", format_grouped(result->counters.outcomes[LINKMMU_WALK]).text);
		for (int kind = 0; kind < LATENCY_KINDS; kind++)
			printf("%18.0f%8.0f", (double)result->tails_ps[kind][TAIL_P99] / PS_PER_NS,
			       (double)result->tails_ps[kind][TAIL_P999] / PS_PER_NS);
		putchar('\n');
	}
}

static void print_outcomes(const struct job_list *jobs)
{
	printf("\n%-16s", "Outcomes");
	for (unsigned int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		printf("%12s", linkmmu_outcome_name(outcome));
	putchar('\n');
	for (const struct built_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		const struct linkmmu_counters *counters = &job->result.timed.counters;

		print_name(job->section->name);
		for (unsigned int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
			printf("%11.2f%%", 100 * (double)counters->outcomes[outcome] /
						   (double)max_u64(counters->requests, 1));
		putchar('\n');
	}
}

/* Without @details, only the most that jobs have done to each other. */
static void print_evictions(const struct experiment *experiment, bool details)
{
	const struct built_job *jobs = experiment->jobs.items;
	unsigned int shown = 0;

	array_for_each(pair, &experiment->evictions.pairs) {
		if (!details && (pair->by == pair->of || shown == FEW_EVICTIONS))
			continue;
		if (!shown++)
			printf("\n%-18s%-22s%20s%20s\n", "Fills of", "evicted entries of",
			       "in the L1s", "in the L2s");
		print_name(jobs[pair->by].section->name);
		print_name(jobs[pair->of].section->name);
		printf("%28s%20s\n", format_grouped(pair->l1).text, format_grouped(pair->l2).text);
	}
	if (!shown)
		puts("\nNo job has evicted an entry of another");
}

void jobs_print_figures(const struct experiment *experiment, bool details)
{
	print_times(&experiment->jobs);
	print_evictions(experiment, details);
	if (details) {
		print_tails(&experiment->jobs);
		print_outcomes(&experiment->jobs);
	}
	trace_print_job_notes(&experiment->jobs);
}
