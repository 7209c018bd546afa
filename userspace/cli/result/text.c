// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A run's figures for people, in 80 columns. */
#include "cli/output/counters_json.h"
#include "cli/output/output.h"
#include "cli/result/jobs.h"
#include "cli/result/moe.h"
#include "cli/result/result.h"
#include "cli/result/trace.h"
#include "util/macros.h"

#define HEADING "\n%-30s%14s%14s%14s\n"
#define LABEL "  %-28s"

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

struct time_unit {
	const char *name;
	double ps;
};

/* All times of an iteration are given in the unit that suits its ideal one. */
static struct time_unit unit_of(const struct experiment *experiment)
{
	static const char *const names[] = { "ns", "us", "ms", "s" };
	struct time_unit unit = { names[0], PS_PER_NS };

	for (size_t i = 1;
	     i < ARRAY_SIZE(names) && (double)experiment->result.ideal_time_ps >= 1e5 * unit.ps;
	     i++)
		unit = (struct time_unit){ names[i], 1000 * unit.ps };
	return unit;
}

/* What is added may be far less than a step. */
static void add_cost(struct paragraph *line, const struct experiment *experiment, double added_ps,
		     const struct run_result *result)
{
	struct time_unit unit = unit_of(experiment);

	/* A trace's step may be nearly all compute. */
	if (workload_as_trace(&experiment->workload) && unit.ps > 1000 * PS_PER_NS)
		unit = (struct time_unit){ "us", 1000 * PS_PER_NS };
	add_words(line, "%.*f %s (%.2f%%)", unit.ps > PS_PER_NS ? 3 : 1, added_ps / unit.ps,
		  unit.name, percent(added_ps, (double)result->ideal_time_ps));
}

static double added_ps(const struct run_result *result)
{
	return (double)result->time_ps - (double)result->ideal_time_ps;
}

void result_print_answer(const struct experiment *experiment)
{
	const struct run_result *first = &experiment->first, *steady = &experiment->steady;
	const struct traced_job *trace = workload_as_trace(&experiment->workload);
	struct paragraph line = {};

	if (experiment->pod.is_scenario) {
		jobs_print_answer(experiment);
		putchar('\n');
		return;
	}
	add_words(&line, "Translation adds");
	add_cost(&line, experiment, added_ps(first), first);
	add_words(&line, "to a cold %s, and",
		  trace || workload_as_moe(&experiment->workload) ? "step" : "iteration");
	if (has_steady_state(experiment)) {
		add_cost(&line, experiment, added_ps(steady), steady);
		add_words(&line, "to a steady one.");
	} else {
		add_cost(&line, experiment, (double)first->hit_cost_ps, first);
		add_words(&line,
			  "to a steady one if all its lookups hit; --iters 2 shows if they do.");
	}
	if (trace && trace_lowest_rank(trace)->profiler_steps > 1)
		add_words(&line, "A step here is all %u of the profile.",
			  trace_lowest_rank(trace)->profiler_steps);
	end_paragraph(&line);
	putchar('\n');
}

static void print_time(const struct experiment *experiment, const char *label, uint64_t ps)
{
	struct time_unit unit = unit_of(experiment);

	printf(LABEL "%11.1f %2s%9.2f GB/s%9.2f GB/s\n", label, (double)ps / unit.ps, unit.name,
	       algbw(&experiment->workload, ps), busbw(&experiment->workload, ps));
}

static void print_cost(const char *label, uint64_t ps)
{
	printf(LABEL "%11.1f ns\n", label, (double)ps / PS_PER_NS);
}

static void print_times(const struct experiment *experiment, const char *heading,
			const struct run_result *result, bool details)
{
	printf(HEADING, heading, "time", "algbw", "busbw");
	print_time(experiment, "with translation", result->time_ps);
	print_time(experiment, "ideal", result->ideal_time_ps);
	printf(LABEL "%13.3fx\n", "slowdown", run_slowdown(result));
	if (!details || !result->counters.requests)
		return;
	print_cost("added by the hits' latency", result->hit_cost_ps);
	print_cost("added by misses", run_miss_cost_ps(result));
}

static void print_iterations(const struct experiment *experiment, const char *label,
			     const struct run_result *result)
{
	struct time_unit unit = unit_of(experiment);

	printf("  %-22s%11.1f %2s%11.1f %2s%11.3fx%14s\n", label, (double)result->time_ps / unit.ps,
	       unit.name, (double)result->ideal_time_ps / unit.ps, unit.name, run_slowdown(result),
	       format_grouped(result->counters.outcomes[LINKMMU_WALK]).text);
}

static void print_steps(const struct experiment *experiment, const char *heading)
{
	printf("\n%-24s%14s%14s%12s%14s\n", heading, "time", "ideal", "slowdown", "walks");
	print_iterations(experiment, "first, from cold", &experiment->first);
	if (has_steady_state(experiment))
		print_iterations(experiment, "all the others", &experiment->steady);
}

static void print_head(const struct experiment *experiment, bool details)
{
	bool repeats = has_steady_state(experiment);

	if (experiment->pod.is_scenario) {
		jobs_print_figures(experiment, details);
		if (details)
			print_steps(experiment, "Scenario, with compute");
	} else if (workload_as_trace(&experiment->workload)) {
		if (details || repeats)
			print_steps(experiment, "Step, with compute");
		trace_print_results(experiment);
	} else if (experiment->workload.routine.times_compute) {
		print_steps(experiment, "Step, with compute");
	} else if (!workload_as_moe(&experiment->workload)) {
		print_times(experiment, "Collective", &experiment->result, details);
		if (repeats)
			print_steps(experiment, "Iteration");
	} else if (details) {
		/* By default it has one step of each kind, whose mean is like neither. */
		print_times(experiment, "Cold step, the first", &experiment->first, true);
		if (repeats)
			print_times(experiment, "Steady step", &experiment->steady, true);
	} else {
		print_steps(experiment, "Step, without compute");
	}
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

	if (experiment->spec.settings.fabric.ber > 0)
		printf("Replayed: %s times, after link errors\n",
		       format_grouped(experiment->result.link_replays).text);
	if (!hot)
		return;
	printf("Busiest link: %s GPU %u, ", hot->busiest.stage ? "into" : "out of",
	       hot->busiest.site);
	if (tier_network(hot->busiest.tier) == NETWORK_SCALE_OUT)
		fputs("its NIC", stdout);
	else if (hot->busiest.lanes > 1)
		fputs("all stations", stdout);
	else
		printf("station %u", hot->busiest.first_station);
	printf(", with %.2f times the mean load\n", experiment_imbalance(experiment, hot));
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

static void print_outcomes(const char *heading, const struct linkmmu_counters *counters)
{
	if (!counters->requests)
		return;
	printf(HEADING, heading, "requests", "share", "mean latency");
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

static bool uses_nics(const struct run_result *result)
{
	return result->counters_of[NETWORK_SCALE_OUT].requests;
}

static void print_translators(const struct run_result *result)
{
	const struct linkmmu_counters *gpus = &result->counters_of[NETWORK_SCALE_UP];
	const struct linkmmu_counters *nics = &result->counters_of[NETWORK_SCALE_OUT];

	printf("%s by the GPUs, with %s walks; %s by their NICs, with %s\n",
	       format_rough_size(gpus->bytes).text,
	       format_grouped(gpus->outcomes[LINKMMU_WALK]).text,
	       format_rough_size(nics->bytes).text,
	       format_grouped(nics->outcomes[LINKMMU_WALK]).text);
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
		       experiment->spec.settings.random.op != RANDOM_WRITE;

	printf("Sent: %s in %s requests", format_rough_size(result->bytes_sent).text,
	       format_grouped(result->requests_sent).text);
	if (experiment->workload.protocol)
		fputs(", through NCCL's buffers", stdout);
	else if (!experiment->pod.is_scenario && !experiment->workload.routine.times_compute)
		printf(", %s", fetches ? "by direct accesses" :
					 ways[experiment->spec.settings.staging.mode]);
	putchar('\n');
	fputs("Translated: ", stdout);
	if (!result->bytes_sent)
		puts("nothing, since no GPU stores to another");
	else if (uses_nics(result))
		print_translators(result);
	else if (!result->counters.requests)
		printf("nothing, since all traffic stays inside a node (node_gpus=%u)\n",
		       experiment->spec.settings.node_gpus);
	else if (result->counters.bytes < result->bytes_sent)
		printf("%s; the rest stays inside a node\n",
		       format_rough_size(result->counters.bytes).text);
	else
		puts("all of it");

	if (experiment->spec.options.verify)
		printf("Verified: all %s bytes of output are right\n",
		       format_grouped(result->bytes_verified).text);
	if (result->graphs_unchecked)
		printf("Not verified: %s operations that overlap in memory or have no defined result\n",
		       format_grouped(result->graphs_unchecked).text);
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

static void print_details(const struct experiment *experiment)
{
	const struct run_result *result = &experiment->result;

	moe_print_details(experiment);
	if (result->requests_sent) {
		print_round_trip(result);
		print_tails(result);
	}
	if (experiment->spec.settings.fabric.credits != UNLIMITED)
		print_credit_waits(result);
	print_outcomes(uses_nics(result) ? "Outcome, in the GPUs" : "Outcome",
		       &result->counters_of[NETWORK_SCALE_UP]);
	print_outcomes("Outcome, in the NICs", &result->counters_of[NETWORK_SCALE_OUT]);
	if (result->counters.prefetches)
		print_warming(&result->counters);
}

void result_print_figures(const struct experiment *experiment, bool details)
{
	const struct linkmmu_counters *counters = &experiment->result.counters;

	print_wrong_label(&experiment->workload);
	print_head(experiment, details);
	if (details)
		print_details(experiment);
	else if (experiment->result.requests_sent && !experiment->pod.is_scenario &&
		 !workload_as_trace(&experiment->workload))
		print_tails(&experiment->result);
	putchar('\n');
	print_traffic(experiment);
	if (!details && counters->prefetches)
		printf("Translated ahead: %s pages, of which %s useful, %s late and %s wasted\n",
		       format_grouped(counters->prefetches).text,
		       format_grouped(counters->prefetch_useful).text,
		       format_grouped(counters->prefetch_late).text,
		       format_grouped(wasted_prefetches(counters)).text);
	print_links(experiment);
}
