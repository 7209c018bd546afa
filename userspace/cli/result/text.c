// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A run's figures for people, in 80 columns. */
#include "cli/output/counters_json.h"
#include "cli/output/paragraph.h"
#include "cli/result/moe.h"
#include "cli/result/result.h"
#include "util/macros.h"

#define HEADING "\n%-30s%14s%14s%14s\n"
#define LABEL "  %-28s"

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

/* Both times are given in the unit that suits the ideal one. */
static void print_time(const struct experiment *experiment, const char *label, uint64_t ps)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double ps_per_unit = PS_PER_NS;
	size_t unit = 0;

	while ((double)experiment->result.ideal_time_ps >= 1e5 * ps_per_unit &&
	       unit + 1 < ARRAY_SIZE(units)) {
		ps_per_unit *= 1000;
		unit++;
	}
	printf(LABEL "%11.1f %2s%9.2f GB/s%9.2f GB/s\n", label, (double)ps / ps_per_unit,
	       units[unit], algbw(&experiment->workload, ps), busbw(&experiment->workload, ps));
}

static void print_cost(const char *label, uint64_t ps)
{
	printf(LABEL "%11.1f ns\n", label, (double)ps / PS_PER_NS);
}

static void print_times(const struct experiment *experiment, const char *heading,
			const struct run_result *result)
{
	printf(HEADING, heading, "time", "algbw", "busbw");
	print_time(experiment, "with translation", result->time_ps);
	print_time(experiment, "ideal", result->ideal_time_ps);
	printf(LABEL "%13.3fx\n", "slowdown", run_slowdown(result));
	if (!result->counters.requests)
		return;
	print_cost("added by the hits' latency", result->hit_cost_ps);
	print_cost("added by misses", run_miss_cost_ps(result));
}

static void print_iterations(const char *label, const struct run_result *result)
{
	printf(LABEL "%11.1f ns%13.3fx%14s\n", label, (double)result->time_ps / PS_PER_NS,
	       run_slowdown(result), format_grouped(result->counters.outcomes[LINKMMU_WALK]).text);
}

static void print_repeats(const struct experiment *experiment)
{
	printf(HEADING, "Iteration", "time", "slowdown", "walks");
	print_iterations("first, from cold", &experiment->first);
	print_iterations("all the others", &experiment->steady);
}

static void print_head(const struct experiment *experiment)
{
	bool repeats = experiment_iterations(&experiment->plan) > 1;

	/* By default it has one step of each kind, whose mean is like neither. */
	if (repeats && workload_as_moe(&experiment->workload)) {
		print_times(experiment, "Cold step, the first", &experiment->first);
		print_times(experiment, "Steady step", &experiment->steady);
		return;
	}
	print_times(experiment, "Collective", &experiment->result);
	if (repeats)
		print_repeats(experiment);
}

static void print_prefetches(const char *label, uint64_t count, uint64_t of)
{
	printf(LABEL "%14s%13.2f%%\n", label, format_grouped(count).text,
	       percent((double)count, (double)of));
}

static void print_warming(const struct linkmmu_counters *counters)
{
	printf("\n%-30s%14s%14s\n", "Translated ahead", "pages", "share");
	print_prefetches("useful", counters->prefetch_useful, counters->prefetches);
	print_prefetches("late", counters->prefetch_late, counters->prefetches);
	print_prefetches("wasted", wasted_prefetches(counters), counters->prefetches);
	printf(LABEL "%14s\n", "useful entries evicted",
	       format_grouped(counters->prefetch_victims).text);
}

static void print_round_trip(const struct run_result *result)
{
	static const char *const labels[TRIP_PARTS] = {
		[TRIP_SERIALISATION] = "serialisation",
		[TRIP_NETWORK] = "links and switch",
		[TRIP_SWITCH_QUEUE] = "queue in the switch",
		[TRIP_TRANSLATION] = "translation",
		[TRIP_ORDERED_WAIT] = "held behind earlier misses",
		[TRIP_MEMORY] = "on-chip fabric and memory",
		[TRIP_RESPONSE] = "response",
	};
	double total = 0;

	for (int part = 0; part < TRIP_PARTS; part++)
		total += result->trip_ps[part];

	printf("\n%-30s%14s%14s\n",
	       result->counters.requests ? "Round trip, if translated" : "Round trip", "mean",
	       "share");
	for (int part = 0; part < TRIP_PARTS; part++)
		printf(LABEL "%11.1f ns%13.1f%%\n", labels[part], result->trip_ps[part] / PS_PER_NS,
		       percent(result->trip_ps[part], total));
	printf(LABEL "%11.1f ns\n", "total", total / PS_PER_NS);
}

static void print_tails(const struct run_result *result)
{
	static const char *const labels[LATENCY_KINDS] = { "translation", "round trip" };

	printf("\n%-24s%12s%12s%12s%12s\n", "Latency, ns", "p50", "p99", "p99.9", "max");
	for (int kind = !result->counters.requests; kind < LATENCY_KINDS; kind++) {
		printf("  %-22s", labels[kind]);
		for (int point = 0; point < TAIL_POINTS; point++)
			printf("%12.1f", (double)result->tails_ps[kind][point] / PS_PER_NS);
		putchar('\n');
	}
}

static void print_links(const struct experiment *experiment)
{
	const struct tier_use *hot = experiment_hot_tier(experiment);

	if (experiment->plan.settings.fabric.ber > 0)
		printf("Replayed: %s times, after link errors\n",
		       format_grouped(experiment->result.link_replays).text);
	if (!hot)
		return;
	printf("Busiest link: %s GPU %u, ", hot->busiest.tier ? "into" : "out of",
	       hot->busiest.site);
	if (hot->busiest.lanes > 1)
		fputs("all stations", stdout);
	else
		printf("station %u", hot->busiest.first_station);
	printf(", with %.2f times the mean load\n", tier_imbalance(hot));
}

static void print_credit_waits(const struct run_result *result)
{
	static const char *const labels[CREDIT_HOPS] = {
		[HOP_TO_SWITCH] = "at a port",
		[HOP_TO_STATION] = "at an output of the switch",
	};

	printf("\n%-30s%14s%14s\n", "Waiting for credits", "at most", "of the time");
	for (int hop = 0; hop < CREDIT_HOPS; hop++) {
		double waited_ps = (double)result->credit_wait_ps[hop];

		printf(LABEL "%11.1f ns%13.1f%%\n", labels[hop], waited_ps / PS_PER_NS,
		       percent(waited_ps, (double)result->time_ps));
	}
}

static void print_outcomes(const struct linkmmu_counters *counters)
{
	printf(HEADING, "Outcome", "requests", "share", "mean latency");
	for (unsigned int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++) {
		uint64_t count = counters->outcomes[outcome];

		printf(LABEL "%14s%13.2f%%", linkmmu_outcome_name(outcome),
		       format_grouped(count).text,
		       percent((double)count, (double)counters->requests));
		if (count)
			printf("%11.1f ns\n", mean_latency_ps(counters, outcome) / PS_PER_NS);
		else
			printf("%14s\n", "-");
	}
}

static void print_traffic(const struct experiment *experiment)
{
	static const char *const ways[] = {
		[STAGING_DIRECT] = "by direct stores",
		[STAGING_RING] = "through ring buffers",
		[STAGING_HOST] = "through host memory",
	};
	const struct run_result *result = &experiment->result;
	bool fetches = experiment->workload.is_range &&
		       experiment->plan.settings.random.op != RANDOM_WRITE;

	printf("Sent: %s in %s requests, %s\n", format_rough_size(result->bytes_sent).text,
	       format_grouped(result->requests_sent).text,
	       fetches ? "by direct accesses" : ways[experiment->plan.settings.staging.mode]);
	fputs("Translated: ", stdout);
	if (!result->bytes_sent)
		puts("nothing, since no GPU stores to another");
	else if (!result->counters.requests)
		printf("nothing, since all traffic stays inside a node (node_gpus=%u)\n",
		       experiment->plan.settings.node_gpus);
	else if (result->counters.bytes < result->bytes_sent)
		printf("%s; the rest stays inside a node\n",
		       format_rough_size(result->counters.bytes).text);
	else
		puts("all of it");

	if (experiment->plan.options.verify)
		printf("Verified: all %s bytes of output are right\n",
		       format_grouped(result->bytes_verified).text);
}

static void print_wrong_label(const struct workload *workload)
{
	struct paragraph line = {};

	if (*workload->mislabelled)
		add_words(&line,
			  "Warning: %s. It runs as a custom program, whose busbw is its algbw.",
			  workload->mislabelled);
	end_paragraph(&line);
}

void result_print_figures(const struct experiment *experiment)
{
	print_wrong_label(&experiment->workload);
	print_head(experiment);
	moe_print_results(experiment);
	if (experiment->result.requests_sent) {
		print_round_trip(&experiment->result);
		print_tails(&experiment->result);
	}
	if (experiment->plan.settings.fabric.credits != UNLIMITED)
		print_credit_waits(&experiment->result);
	if (experiment->result.counters.requests)
		print_outcomes(&experiment->result.counters);
	if (experiment->result.counters.prefetches)
		print_warming(&experiment->result.counters);
	putchar('\n');
	print_traffic(experiment);
	print_links(experiment);
}
