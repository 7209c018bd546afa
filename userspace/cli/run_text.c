// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A run for people, in 80 columns. */
#include <string.h>

#include "cli/moe_report.h"
#include "cli/output.h"
#include "cli/paragraph.h"
#include "cli/run_report.h"
#include "util/macros.h"

#define HEADING "\n%-30s%14s%14s%14s\n"
#define LABEL "  %-28s"

static void add_setting(struct paragraph *paragraph, const struct key *key,
			const struct settings *settings)
{
	add_words(paragraph, "%s=%s", key->name, key_format(key, settings).text);
}

static void print_settings(const struct settings *settings)
{
	struct paragraph line = {};

	if (!preset_is_default(settings))
		add_words(&line, "Preset: %s (%s)", preset_name(settings),
			  settings->preset->summary);
	end_paragraph(&line);

	for (const struct key *key = keys; key < keys + nr_keys; key++) {
		if (key_origin(key, settings) != ORIGIN_CHANGED)
			continue;
		if (!line.column)
			add_word(&line, "Changed:");
		add_setting(&line, key, settings);
	}
	end_paragraph(&line);
}

/* What @key was fitted to, or "". */
static const char *fit_of(const struct key *key, const struct settings *settings)
{
	const struct provenance *provenance = key_provenance(key, settings);

	return provenance->origin == ORIGIN_FITTED ? provenance->source : "";
}

/* A line for each result that values were fitted to. */
static void print_fits(const struct settings *settings)
{
	bool shown[MAX_KEYS] = {};

	for (size_t first = 0; first < nr_keys; first++) {
		const char *fit = fit_of(&keys[first], settings);
		struct paragraph line = {};

		for (size_t i = first; *fit && i < nr_keys; i++) {
			if (shown[i] || strcmp(fit, fit_of(&keys[i], settings)) != 0)
				continue;
			if (line.column)
				add_word(&line, "and");
			else
				add_words(&line, "Fitted %s:", fit);
			add_setting(&line, &keys[i], settings);
			shown[i] = true;
		}
		end_paragraph(&line);
	}
}

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

static void print_method(const struct experiment_plan *plan)
{
	if (plan->options.warm != WARM_NONE)
		printf("Warmed by %s, with %s of compute before each collective\n",
		       warm_names[plan->options.warm], format_time(plan->compute_ps).text);
	if (experiment_iterations(plan) > 1)
		printf("Iterations: %u timed, after %u to warm up; times are means, counts are sums\n",
		       plan->iters, plan->warmup);
}

static void print_algorithm(const struct workload *workload)
{
	if (!workload->algo)
		return;
	printf("Algorithm: %s", workload->algo);
	if (workload->channels)
		printf(", on %u channel%s", workload->channels, workload->channels > 1 ? "s" : "");
	if (workload->chunks > 1)
		printf(" of %s chunks", format_grouped(workload->chunks).text);
	putchar('\n');
}

static void print_range(const struct workload *workload, const struct settings *settings)
{
	uint64_t pages = (workload->size - 1) / settings->mmu.page_size + 1;

	if (!workload->scattered_stores)
		return;
	printf("Each GPU makes %s stores of %s, and takes as many in %s page%s\n",
	       format_grouped(workload->scattered_stores).text,
	       format_rough_size(settings->random.access).text, format_grouped(pages).text,
	       pages > 1 ? "s" : "");
	if (pages <= settings->mmu.l2.entries)
		puts("The L2 holds them all; for its worst case, use a larger --size, such as 64G");
}

void run_print_title(const struct experiment *experiment)
{
	const struct workload *workload = &experiment->workload;
	struct paragraph line = {};

	print_text(stdout, workload->collective);
	printf(" of %s on %u GPUs, %s backend\n", format_rough_size(workload->size).text,
	       workload->schedule.gpus, linkmmu_backend_name(experiment->plan.options.backend));
	print_algorithm(workload);
	print_range(workload, &experiment->plan.settings);
	moe_print_title(experiment);
	if (experiment->plan.request.path) {
		fputs("Schedule: ", stdout);
		print_text(stdout, experiment->plan.request.path);
		putchar('\n');
	}
	if (workload->size != experiment->plan.request.size)
		add_words(&line, "Size rounded down from %s to %s bytes, for %s equal shares",
			  format_grouped(experiment->plan.request.size).text,
			  format_grouped(workload->size).text,
			  format_grouped(workload->shares).text);
	end_paragraph(&line);
	print_method(&experiment->plan);
	print_settings(&experiment->plan.settings);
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

static void print_times(const struct experiment *experiment)
{
	printf(HEADING, "Collective", "time", "algbw", "busbw");
	print_time(experiment, "with translation", experiment->result.time_ps);
	print_time(experiment, "ideal", experiment->result.ideal_time_ps);
	printf(LABEL "%13.3fx\n", "slowdown", run_slowdown(&experiment->result));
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

	printf("Sent: %s in %s requests, %s\n", format_rough_size(result->bytes_sent).text,
	       format_grouped(result->requests_sent).text,
	       ways[experiment->plan.settings.staging.mode]);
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

static void print_count(uint64_t count, const char *noun, const char *after)
{
	printf("%s %s%s%s", format_grouped(count).text, noun, count == 1 ? "" : "s", after);
}

static void print_trace(const struct run_trace *trace)
{
	fputs("Trace: ", stdout);
	print_text(stdout, trace->file.name);
	if (!trace->bursts) {
		printf(" has no requests, since GPU %u receives nothing to translate\n",
		       trace->gpu);
		return;
	}
	printf(" has GPU %u's ", trace->gpu);
	print_count(trace->requests, "request", " in ");
	print_count(trace->bursts, "burst", "\n");
}

static void print_timeline(const struct run_timeline *timeline)
{
	const struct record *record = &timeline->record;

	fputs("Timeline: ", stdout);
	print_text(stdout, timeline->file.name);
	fputs(" has ", stdout);
	if (record->end_gpu == record->first_gpu + 1)
		printf("GPU %u's ", record->first_gpu);
	print_count(record->nr_transfers, "transfer", " and ");
	print_count(record->nr_walks, "walk", "\n");
}

void run_print_caveats(const struct experiment *experiment)
{
	unsigned long long outside_changes = experiment->result.counters.outside_changes;
	uint64_t early_hits = experiment->result.counters.l2_early_hits;
	struct paragraph line = {};

	if (outside_changes)
		add_words(&line, "Warning: " OUTSIDE_CHANGES_WARNING ".", outside_changes);
	end_paragraph(&line);

	if (early_hits)
		add_words(
			&line,
			"Note: %s L2 hits found an entry shortly before it was due (l2_early_hits), since a burst is looked up whole. fabric.burst=%s looks up each request in time order.",
			format_grouped(early_hits).text,
			format_size(experiment->plan.settings.fabric.request).text);
	end_paragraph(&line);

	if (experiment->workload.schedule.gpus > experiment->plan.settings.max_gpus)
		add_words(
			&line,
			"Note: such a system has at most %u GPUs (max_gpus). This run supposes one switch level with room for %u.",
			experiment->plan.settings.max_gpus, experiment->workload.schedule.gpus);
	end_paragraph(&line);

	print_fits(&experiment->plan.settings);
}

void run_print(const struct experiment *experiment, const struct recording *recording)
{
	run_print_title(experiment);
	print_times(experiment);
	if (experiment_iterations(&experiment->plan) > 1)
		print_repeats(experiment);
	moe_print_results(experiment);
	if (experiment->result.requests_sent)
		print_round_trip(&experiment->result);
	if (experiment->plan.settings.fabric.credits != UNLIMITED)
		print_credit_waits(&experiment->result);
	if (experiment->result.counters.requests)
		print_outcomes(&experiment->result.counters);
	if (experiment->result.counters.prefetches)
		print_warming(&experiment->result.counters);
	putchar('\n');
	print_traffic(experiment);
	if (recording && recording->trace.file.name)
		print_trace(&recording->trace);
	if (recording && recording->timeline.file.name)
		print_timeline(&recording->timeline);
	run_print_caveats(experiment);
}
