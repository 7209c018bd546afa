// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the Link MMUs saw: a column for each case, in 100 columns at most. */
#include <stdio.h>

#include "cli/size/result.h"
#include "util/macros.h"

#define LABEL "  %-22s"
#define CELL "%9s"

/* A row of the table, with @cell, a struct unit_text, for each case. */
#define print_row(sized, sizing, label, cell)      \
	do {                                       \
		printf(LABEL, label);              \
		for_each_case(sized, sizing)       \
			printf(CELL, (cell).text); \
		putchar('\n');                     \
	} while (0)

static struct unit_text word(const char *text)
{
	struct unit_text cell;

	snprintf(cell.text, sizeof(cell.text), "%s", text);
	return cell;
}

static struct unit_text decimal(double value, int places, const char *unit)
{
	struct unit_text cell;

	snprintf(cell.text, sizeof(cell.text), "%.*f%s", places, value, unit);
	return cell;
}

static struct unit_text count(uint64_t value)
{
	return value < 1000000 ? format_grouped(value) : decimal((double)value / 1e6, 1, "M");
}

static struct unit_text per_source(const struct usage *usage)
{
	return usage->remote_sources ?
		       decimal((double)usage->working_set.gpu / usage->remote_sources, 2, "") :
		       word("-");
}

static void print_heading(const struct sizing *sizing)
{
	printf("\n%-24s", "layout");
	for (unsigned int i = 0; i < sizing->nr_cases; i += STATES)
		printf("%18s", case_layout(&sizing->cases[i]));
	printf("\n%-24s", "fabric.route");
	for (unsigned int i = 0; i < sizing->nr_cases; i += STATES)
		printf("%18s", case_route(&sizing->cases[i]));
	printf("\n%-24s", "state");
	for_each_case(sized, sizing)
		printf(CELL, state_names[sized->state]);
	putchar('\n');
}

static void print_pages(const struct sizing *sizing)
{
	puts("\nWorking set: pages that are live at once");
	print_row(sized, sizing, "on a GPU", count(sized->usage.working_set.gpu));
	print_row(sized, sizing, "per remote source", per_source(&sized->usage));
	print_row(sized, sizing, "on a station", count(sized->usage.working_set.station));
	print_row(sized, sizing, "all that a GPU sees", count(sized->usage.footprint.gpu));
}

static void print_causes(const struct sizing *sizing, enum stream level, enum knob entries)
{
	const struct design *own = &sizing->history.tried.items[TRIED_OWN].design;

	if (!own->of[entries])
		return;
	printf("\nL%u misses in the pod, with entries=%u and ways=%s\n", level + 1,
	       own->of[entries], design_format_knob(own, entries + 1).text);
	for (enum miss_cause cause = 0; cause < MISS_CAUSES; cause++)
		print_row(sized, sizing, miss_cause_names[cause],
			  count(sized->usage.misses.causes[level][cause]));
}

static void print_curve(const struct sizing *sizing, enum stream stream, const char *title)
{
	printf("\nMisses by entries: %s\n", title);
	for (unsigned int i = 0; i < sizing_curve_points(sizing, stream); i++)
		print_row(sized, sizing, format_grouped(BIT(i)).text,
			  count(sized->usage.misses.curves[stream][i]));
}

static struct unit_text excess(const struct sizing *sizing, const struct sizing_case *sized,
			       const struct tried *tried)
{
	struct verdict verdict = history_judge(&sizing->history, tried, BIT(sized - sizing->cases));

	return decimal(100 * verdict.score.excess, 2, "%");
}

static void print_times(const struct sizing *sizing)
{
	puts("\nTime added to the transfers, as run");
	print_row(sized, sizing, "with the answer", excess(sizing, sized, sizing->best.tried));
	print_row(sized, sizing, "with your settings",
		  excess(sizing, sized, &sizing->history.tried.items[TRIED_OWN]));
	puts("\nThe cheapest that was run and would do for that case alone");
	print_row(sized, sizing, "bits",
		  count(history_best(&sizing->history, BIT(sized - sizing->cases))->cost));
}

void size_print_details(const struct sizing *sizing)
{
	print_heading(sizing);
	print_pages(sizing);
	print_curve(sizing, STREAM_L1, "each L1");
	print_curve(sizing, STREAM_L2, "the L2, behind your L1s");
	print_curve(sizing, STREAM_GPU, "one TLB that sees every request");
	print_causes(sizing, STREAM_L1, KNOB_L1_ENTRIES);
	print_causes(sizing, STREAM_L2, KNOB_L2_ENTRIES);
	print_times(sizing);
}
