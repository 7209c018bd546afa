// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A run for programs. Fields may be added, but never renamed or given another meaning. */
#include <math.h>

#include "cli/counters_json.h"
#include "cli/output.h"
#include "cli/run_report.h"
#include "cli/settings_json.h"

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

static json_t *json_credit_waits(const struct run_result *result)
{
	json_t *waits = json_object();

	waits = json_with(waits, "port", json_ns(result->credit_wait_ps[HOP_TO_SWITCH]));
	return json_with(waits, "switch", json_ns(result->credit_wait_ps[HOP_TO_STATION]));
}

static json_t *json_mean_latencies(const struct linkmmu_counters *counters)
{
	json_t *means = json_object();

	for (unsigned int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++) {
		json_t *mean = json_null();

		if (counters->outcomes[outcome])
			mean = json_mean_ns(mean_latency_ps(counters, outcome));
		means = json_with(means, linkmmu_outcome_name(outcome), mean);
	}
	return means;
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
	run = json_with(run, "credit_wait_ns", json_credit_waits(result));
	return json_with(run, "round_trip_ns", json_round_trip(result));
}

static json_t *json_trace(const struct run_trace *trace)
{
	json_t *object = json_with(json_object(), "file", json_text(trace->file.name));

	object = json_with(object, "gpu", json_count(trace->gpu));
	object = json_with(object, "bursts", json_count(trace->bursts));
	return json_with_counters(object, &trace->counters);
}

static json_t *json_timeline(const struct run_timeline *timeline)
{
	json_t *object = json_with(json_object(), "file", json_text(timeline->file.name));

	object = json_with(object, "transfers", json_count(timeline->record.nr_transfers));
	return json_with(object, "walks", json_count(timeline->record.nr_walks));
}

json_t *run_report_json(const struct run_report *report)
{
	const struct run_result *result = &report->result;
	json_t *run = json_pack("{si ss}", "format_version", JSON_FORMAT_VERSION, "backend",
				linkmmu_backend_name(report->options.backend));

	run = with_workload(run, report);
	run = with_times(run, report);
	run = json_with(run, "bytes_sent", json_count(result->bytes_sent));
	run = json_with(run, "requests_sent", json_count(result->requests_sent));
	run = json_with_counters(run, &result->counters);
	run = json_with(run, "mean_latency_ns", json_mean_latencies(&result->counters));
	if (report->options.verify) {
		run = json_with(run, "verified", json_true());
		run = json_with(run, "bytes_verified", json_count(result->bytes_verified));
	}
	if (report->recording.trace.file.name)
		run = json_with(run, "trace", json_trace(&report->recording.trace));
	if (report->recording.timeline.file.name)
		run = json_with(run, "timeline", json_timeline(&report->recording.timeline));
	run = json_with(run, "config", json_settings(&report->settings));
	return json_with(run, "fitted", json_fitted(report));
}
