/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A Link MMU's counters as JSON, the same in every command. */
#ifndef CLI_OUTPUT_COUNTERS_JSON_H
#define CLI_OUTPUT_COUNTERS_JSON_H

#include <jansson.h>
#include <linkmmu.h>

/*
 * Adds bytes_translated, requests, outcomes and counters to @object, as json_with() would,
 * and outside_changes if there were any.
 */
json_t *json_with_counters(json_t *object, const struct linkmmu_counters *counters);

json_t *json_outcomes(const struct linkmmu_counters *counters);

#endif /* CLI_OUTPUT_COUNTERS_JSON_H */
