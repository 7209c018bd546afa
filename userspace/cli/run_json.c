// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A run for programs. Fields may be added, but never renamed or given another meaning. */
#include <math.h>

#include "cli/output.h"
#include "cli/run_report.h"
#include "cli/settings_json.h"

static json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)count);
}

static json_t *json_mean_ns(double ps)
{
	return json_ns((uint64_t)round(ps));
}

static json_t *json_round_trip(const struct run_result *result)
{
	static const char *const names[TRIP_PARTS] = {
		[TRIP_SERIALISATION] = "serialisation", [TRIP_NETWORK] = "network",
		[TRIP_SWITCH_QUEUE] = "switch_queue",	[TRIP_TRANSLATION] = "translation",
		[TRIP_ORDERED_WAIT] = "ordered_wait",	[TRIP_MEMORY] = "memory",
		[TRIP_RESPONSE] = "response",
	};
	json_t *parts = json_object();

	for (int part = 0; part < TRIP_PARTS; part++)
		parts = json_with(parts, names[part], json_mean_ns(result->trip_ps[part]));
	return parts;
}

static json_t *with_outcomes(json_t *run, const struct linkmmu_counters *counters)
{
	json_t *counts = json_object(), *means = json_object();

	for (unsigned int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++) {
		const char *name = linkmmu_outcome_name(outcome);
		uint64_t count = counters->outcomes[outcome];

		counts = json_with(counts, name, json_count(count));
		means = json_with(means, name,
				  count ? json_mean_ns(mean_latency_ps(counters, outcome)) :
					  json_null());
	}
	run = json_with(run, "requests", json_count(counters->requests));
	run = json_with(run, "outcomes", counts);
	return json_with(run, "mean_latency_ns", means);
}

static json_t *json_counters(const struct linkmmu_counters *counters)
{
	json_t *object = json_object(), *pwc_hits = json_array();

	for (int level = 0; level < LINKMMU_WALK_CACHES; level++)
		pwc_hits = json_with_item(pwc_hits, json_count(counters->pwc_hits[level]));
	object = json_with(object, "walk_reads", json_count(counters->walk_reads));
	object = json_with(object, "pwc_hits", pwc_hits);
	object = json_with(object, "walker_wait_ns", json_ns(counters->walker_wait_ps));
	object = json_with(object, "l1_mshr_wait_ns", json_ns(counters->l1_mshr_wait_ps));
	object = json_with(object, "l2_mshr_wait_ns", json_ns(counters->l2_mshr_wait_ps));
	object = json_with(object, "l1_evictions", json_count(counters->l1_evictions));
	object = json_with(object, "l2_evictions", json_count(counters->l2_evictions));
	object = json_with(object, "l2_early_hits", json_count(counters->l2_early_hits));
	object = json_with(object, "prefetches", json_count(counters->prefetches));
	object = json_with(object, "prefetch_walks", json_count(counters->prefetch_walks));
	object = json_with(object, "table_pages", json_count(counters->table_pages));
	return json_with(object, "mapped_bytes", json_count(counters->mapped_bytes));
}

static json_t *json_fitted(const struct run_report *report)
{
	json_t *names = json_array();

	for (size_t i = 0; i < nr_keys; i++) {
		if (is_fitted(report, &keys[i]))
			names = json_with_item(names, json_string(keys[i].name));
	}
	return names;
}

static json_t *with_workload(json_t *run, const struct run_report *report)
{
	run = json_with(run, "workload", json_string(report->workload_name));
	if (report->request.path)
		run = json_with(run, "file", json_text(report->request.path));
	run = json_with(run, "collective", json_text(report->workload.collective));
	run = json_with(run, "gpus", json_count(report->workload.schedule.gpus));
	run = json_with(run, "size", json_count(report->workload.size));
	return json_with(run, "requested_size", json_count(report->request.size));
}

static json_t *with_times(json_t *run, const struct run_report *report)
{
	const struct run_result *result = &report->result;

	run = json_with(run, "time_ns", json_ns(result->time_ps));
	run = json_with(run, "ideal_time_ns", json_ns(result->ideal_time_ps));
	run = json_with(run, "slowdown", json_real(slowdown(result)));
	run = json_with(run, "algbw_gb_per_s",
			json_real(algbw(&report->workload, result->time_ps)));
	run = json_with(run, "busbw_gb_per_s",
			json_real(busbw(&report->workload, result->time_ps)));
	run = json_with(run, "translation_share", json_real(result->translation_share));
	return json_with(run, "round_trip_ns", json_round_trip(result));
}

json_t *run_report_json(const struct run_report *report)
{
	const struct run_result *result = &report->result;
	json_t *run = json_pack("{si ss}", "format_version", JSON_FORMAT_VERSION, "backend",
				linkmmu_backend_name(report->options.backend));

	run = with_workload(run, report);
	run = with_times(run, report);
	run = json_with(run, "bytes_sent", json_count(result->bytes_sent));
	run = json_with(run, "bytes_translated", json_count(result->counters.bytes));
	run = json_with(run, "requests_sent", json_count(result->requests_sent));
	run = with_outcomes(run, &result->counters);
	run = json_with(run, "counters", json_counters(&result->counters));
	if (report->options.verify) {
		run = json_with(run, "verified", json_true());
		run = json_with(run, "bytes_verified", json_count(result->bytes_verified));
	}
	run = json_with(run, "config", json_settings(&report->settings));
	return json_with(run, "fitted", json_fitted(report));
}
