/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A finished run, and the two ways to show it. */
#ifndef CLI_RUN_REPORT_H
#define CLI_RUN_REPORT_H

#include <jansson.h>

#include "cli/run_record.h"
#include "pod/keys.h"
#include "pod/run.h"
#include "workloads/workload.h"

struct run_report {
	const char *workload_name;
	struct workload_request request;
	struct workload workload;
	struct settings settings;
	struct settings defaults;
	struct run_options options;
	struct run_result result;
	struct recording recording;
};

void run_report_print(const struct run_report *report);

/* NULL if there is no memory. */
json_t *run_report_json(const struct run_report *report);

/* Whether @key has the value that was fitted to the paper. */
static inline bool is_fitted(const struct run_report *report, const struct key *key)
{
	return key->origin == ORIGIN_FITTED &&
	       !key_differs(key, &report->settings, &report->defaults);
}

/* A schedule that sends nothing takes no time. */
static inline double slowdown(const struct run_result *result)
{
	return result->ideal_time_ps ? (double)result->time_ps / (double)result->ideal_time_ps : 1;
}

/* In GB/s. As in nccl-tests, the size over the time. */
static inline double algbw(const struct workload *workload, uint64_t time_ps)
{
	return time_ps ? (double)workload->size / (double)time_ps * 1000 : 0;
}

static inline double busbw(const struct workload *workload, uint64_t time_ps)
{
	return algbw(workload, time_ps) * workload->bus_factor;
}

/* Of the requests with this outcome, of which there must be one. */
static inline double mean_latency_ps(const struct linkmmu_counters *counters, unsigned int outcome)
{
	return (double)counters->latency_ps[outcome] / (double)counters->outcomes[outcome];
}

#endif /* CLI_RUN_REPORT_H */
