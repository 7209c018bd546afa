/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A Link MMU's counters and latencies as JSON, the same in every command. */
#ifndef CLI_OUTPUT_COUNTERS_JSON_H
#define CLI_OUTPUT_COUNTERS_JSON_H

#include <jansson.h>

#include "experiment/result.h"

/*
 * Adds bytes_translated, requests, outcomes, counters and mean_latency_ns to @object, as
 * json_with() would, and outside_changes if there were any.
 */
json_t *json_with_counters(json_t *object, const struct linkmmu_counters *counters);

/* Also retries and violations, which no run has. */
json_t *json_with_all_counters(json_t *object, const struct linkmmu_counters *counters);

json_t *json_outcomes(const struct linkmmu_counters *counters);
json_t *json_latencies(const struct run_result *result);

/* Of the requests with this outcome, of which there must be one. */
static inline double mean_latency_ps(const struct linkmmu_counters *counters, unsigned int outcome)
{
	return (double)counters->latency_ps[outcome] / (double)counters->outcomes[outcome];
}

#endif /* CLI_OUTPUT_COUNTERS_JSON_H */
