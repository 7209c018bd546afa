// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A sizing for people: the answer, and then the frontier, in 100 columns at most. */
#include <stdio.h>

#include "cli/output/output.h"
#include "cli/result/result.h"
#include "cli/size/result.h"

#define USUAL_ROWS 12 /* of the frontier */
#define ROW "  %-7s%11s %9s %10s  %-12s %-14s %-19s %7s\n"

static struct unit_text percent(double share)
{
	struct unit_text text;

	snprintf(text.text, sizeof(text.text), "%.2f%%", 100 * share);
	return text;
}

static struct unit_text nanoseconds(double ps)
{
	struct unit_text text;

	snprintf(text.text, sizeof(text.text), "%.20s ns",
		 format_grouped(div_round_up((uint64_t)ps, PS_PER_NS)).text);
	return text;
}

static void print_lead(const struct experiment *experiment, const struct sizing *sizing)
{
	const struct sizing_request *request = &sizing->request;
	const struct linkmmu_config *config = mmu_of_network(&experiment->spec.settings,
							     request->network);
	bool is_met = sizing->best.verdict.meets_target;
	struct paragraph line = {};

	if (sizing->is_interrupted)
		add_words(&line, "Interrupted, so this is the best so far.");
	add_words(&line, "%s for each %s, with page_size=%s, that",
		  is_met ? "The cheapest Link MMU found" : "No Link MMU was found",
		  request->network == NETWORK_SCALE_UP ? "GPU" : "NIC",
		  format_size(config->page_size).text);
	if (request->target.within >= 0)
		add_words(&line, "is within %g%% of an unlimited one%s",
			  100 * request->target.within, request->target.p99_ps ? " and" : "");
	if (request->target.p99_ps)
		add_words(&line, "keeps p99 at %s", format_time(request->target.p99_ps).text);
	add_words(&line, "%s%s",
		  request->states == BIT(STATE_FIRST)  ? "from cold" :
		  request->states == BIT(STATE_STEADY) ? "in the steady state" :
							 "both cold and steady",
		  is_met ? ":" : ". The nearest:");
	end_paragraph(&line);
}

static void print_design(const struct sizing *sizing)
{
	static const enum knob lines[] = { KNOB_L1_ENTRIES, KNOB_L2_ENTRIES, KNOB_PWC_ENTRIES,
					   KNOBS };
	const struct key *last = NULL;

	for (size_t i = 0; i + 1 < ARRAY_SIZE(lines); i++) {
		putchar(' ');
		for (enum knob knob = lines[i]; knob < lines[i + 1]; knob++) {
			const struct key *key = knob_key(knob, sizing->request.network);

			if (key != last)
				printf(" %s=%s", key->name,
				       design_format_knob(&sizing->best.tried->design, knob).text);
			last = key;
		}
		putchar('\n');
	}
}

static void print_outcome(const struct experiment *experiment, const struct sizing *sizing)
{
	const struct sizing_case *binding = &sizing->cases[sizing->binding.worst_case];
	const struct frontier_point *best = &sizing->best;
	enum network network = sizing->request.network;
	struct paragraph line = {};

	printf("It costs %s bits. In a run it added %s to the transfers, with a p99 of %s.\n",
	       format_grouped(best->tried->cost).text, percent(best->verdict.score.excess).text,
	       nanoseconds(best->verdict.score.p99_ps).text);
	fputs("It is bound by ", stdout);
	print_text(stdout, sized_job_name(experiment, sizing->binding.worst_job));
	printf(binding->state == STATE_FIRST ? ", from cold" : ", in the steady state");
	printf(", with layout=%s and fabric.route=%s.\n", case_layout(binding),
	       case_route(binding));
	if (experiment->result.counters_of[!network].requests)
		add_words(&line, "The %s Link MMUs stay as set; --kind %s sizes those.",
			  network == NETWORK_SCALE_UP ? "NICs'" : "GPUs'",
			  network_mmu_names[!network]);
	end_paragraph(&line);
}

static void print_jobs(const struct experiment *experiment, const struct sizing *sizing)
{
	if (experiment->jobs.count)
		printf("\n%10s%11s  %s\n", "added", "p99", "job");
	for (uint32_t job = 0; job < experiment->jobs.count; job++) {
		struct score score = sizing_job_score(sizing, job);

		printf("%10s %10s  ", percent(score.excess).text, nanoseconds(score.p99_ps).text);
		print_text(stdout, sized_job_name(experiment, job));
		putchar('\n');
	}
}

static struct unit_text tlb(const struct design *design, enum knob entries)
{
	struct unit_text text = { "off" };

	if (design->of[entries])
		snprintf(text.text, sizeof(text.text), "%u %.8s %u", design->of[entries],
			 design_format_knob(design, entries + 1).text, design->of[entries + 2]);
	return text;
}

static void print_row(const char *label, struct frontier_point point)
{
	const struct design *design = &point.tried->design;
	char caches[64];

	snprintf(caches, sizeof(caches), "%.44s %.10s",
		 design_format_knob(design, KNOB_PWC_ENTRIES).text,
		 design_format_knob(design, KNOB_PWC_WAYS).text);
	printf(ROW, label, format_grouped(point.tried->cost).text,
	       percent(point.verdict.score.excess).text,
	       nanoseconds(point.verdict.score.p99_ps).text, tlb(design, KNOB_L1_ENTRIES).text,
	       tlb(design, KNOB_L2_ENTRIES).text, caches,
	       format_count(design->of[KNOB_WALKERS]).text);
}

static void print_frontier(const struct sizing *sizing, bool details)
{
	const struct tried *own = &sizing->history.tried.items[TRIED_OWN];
	size_t count = sizing->frontier.count;
	size_t stride = details ? 1 : div_round_up(count, USUAL_ROWS);
	bool has_own = false;

	printf("\nFrontier of the %u designs that were run%s. Caches are entries, ways and MSHRs.\n",
	       sizing->runs_done, stride > 1 ? " (--details has all)" : "");
	printf(ROW, "", "bits", "added", "p99", "L1", "L2", "walk caches", "walkers");
	for (size_t i = 0; i < count; i++) {
		struct frontier_point point = sizing->frontier.items[i];

		has_own |= point.tried == own;
		if (point.tried == sizing->best.tried)
			print_row("answer", point);
		else if (point.tried == own)
			print_row("yours", point);
		else if (!(i % stride) || i == count - 1)
			print_row("", point);
	}
	if (!has_own)
		print_row("yours", sizing_point(sizing, own));
}

void size_print(const struct experiment *experiment, const struct sizing *sizing, bool details)
{
	result_print_title(experiment);
	putchar('\n');
	print_lead(experiment, sizing);
	print_design(sizing);
	print_outcome(experiment, sizing);
	print_jobs(experiment, sizing);
	print_frontier(sizing, details);
	if (details)
		size_print_details(sizing);
	result_print_caveats(experiment, details);
}
