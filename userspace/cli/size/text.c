// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A sizing for people: a column for each case, in 100 columns at most. */
#include <stdio.h>

#include "cli/result/result.h"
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

static struct unit_text excess(const struct sizing_case *sized, uint64_t time_ps)
{
	return decimal(100 * sizing_excess(sized, time_ps), 2, "%");
}

static struct unit_text ways(struct capacity capacity)
{
	return capacity.ways == LINKMMU_WAYS_FULL ? word("full") : format_count(capacity.ways);
}

static struct unit_text per_source(const struct census *census)
{
	return census->remote_sources ?
		       decimal((double)census->working_set.gpu / census->remote_sources, 2, "") :
		       word("-");
}

static void print_heading(const struct sizing *sizing)
{
	printf("\n%-24s", "layout");
	for (unsigned int i = 0; i < SIZING_CASES; i += 4)
		printf("%36s", case_layout(&sizing->cases[i]));
	printf("\n%-24s", "fabric.route");
	for (unsigned int i = 0; i < SIZING_CASES; i += 2)
		printf("%18s", case_route(&sizing->cases[i]));
	printf("\n%-24s", "state");
	for_each_case(sized, sizing)
		printf(CELL, case_state(sized));
	putchar('\n');
}

static void print_pages(const struct sizing *sizing)
{
	puts("\nWorking set: pages that are live at once");
	print_row(sized, sizing, "on a GPU", count(sized->census.working_set.gpu));
	print_row(sized, sizing, "per remote source", per_source(&sized->census));
	print_row(sized, sizing, "on a station", count(sized->census.working_set.station));
	print_row(sized, sizing, "all that a GPU sees", count(sized->census.footprint.gpu));
}

static void print_causes(const struct sizing *sizing, enum stream level, struct capacity own)
{
	if (!own.count)
		return;
	printf("\nL%u misses in the pod, with entries=%u and ways=%s\n", level + 1, own.count,
	       ways(own).text);
	for (enum miss_cause cause = 0; cause < MISS_CAUSES; cause++)
		print_row(sized, sizing, miss_cause_names[cause],
			  count(sized->census.misses.causes[level][cause]));
}

static void print_curve(const struct sizing *sizing, enum stream stream, const char *title)
{
	printf("\nMisses by entries: %s\n", title);
	for (unsigned int i = 0; i < sizing_curve_points(sizing, stream); i++)
		print_row(sized, sizing, format_grouped(BIT(i)).text,
			  count(sized->census.misses.curves[stream][i]));
}

static void print_smallest(const struct sizing *sizing)
{
	printf("\nSmallest that are within %g%% of unlimited ones\n", sizing->within_percent);
	print_row(sized, sizing, "l1.entries", count(sized->smallest.of[RESOURCE_L1].count));
	print_row(sized, sizing, "l1.ways", ways(sized->smallest.of[RESOURCE_L1]));
	print_row(sized, sizing, "l2.entries", count(sized->smallest.of[RESOURCE_L2].count));
	print_row(sized, sizing, "l2.ways", ways(sized->smallest.of[RESOURCE_L2]));
	print_row(sized, sizing, "walkers", count(sized->smallest.of[RESOURCE_WALKERS].count));

	puts("\nTime above that with unlimited ones, as run");
	print_row(sized, sizing, "with the smallest", excess(sized, sized->smallest_ps));
	print_row(sized, sizing, "with those below", excess(sized, sized->overall_ps));
	print_row(sized, sizing, "with your settings", excess(sized, sized->own_ps));
}

static void print_overall(const struct capacity *of)
{
	printf("\nEnough for every case:\n");
	printf("  l1.entries=%u l1.ways=%s l2.entries=%u l2.ways=%s walkers=%u\n",
	       of[RESOURCE_L1].count, ways(of[RESOURCE_L1]).text, of[RESOURCE_L2].count,
	       ways(of[RESOURCE_L2]).text, of[RESOURCE_WALKERS].count);
}

void size_print(const struct experiment *experiment, const struct sizing *sizing)
{
	struct capacities own = capacities_of(&experiment->plan.settings.mmu);

	result_print_title(experiment);
	print_heading(sizing);
	print_pages(sizing);
	print_curve(sizing, STREAM_L1, "each L1");
	print_curve(sizing, STREAM_L2, "the L2, behind your L1s");
	print_curve(sizing, STREAM_GPU, "one TLB that sees every request");
	print_causes(sizing, STREAM_L1, own.of[RESOURCE_L1]);
	print_causes(sizing, STREAM_L2, own.of[RESOURCE_L2]);
	print_smallest(sizing);
	print_overall(sizing->overall.of);
	result_print_caveats(experiment, true);
}
