// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/counters_json.h"

#include "cli/output/json.h"

json_t *json_outcomes(const struct linkmmu_counters *counters)
{
	json_t *object = json_object();

	for (unsigned int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		object = json_with(object, linkmmu_outcome_name(outcome),
				   json_count(counters->outcomes[outcome]));
	return object;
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

static json_t *json_others(const struct linkmmu_counters *counters)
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
	object = json_with(object, "prefetch_useful", json_count(counters->prefetch_useful));
	object = json_with(object, "prefetch_late", json_count(counters->prefetch_late));
	object = json_with(object, "prefetch_redundant", json_count(counters->prefetch_redundant));
	object = json_with(object, "prefetch_victims", json_count(counters->prefetch_victims));
	object = json_with(object, "table_pages", json_count(counters->table_pages));
	object = json_with(object, "faults", json_count(counters->faults));
	object = json_with(object, "stale_uses", json_count(counters->stale_uses));
	object = json_with(object, "maps", json_count(counters->maps));
	object = json_with(object, "unmaps", json_count(counters->unmaps));
	object = json_with(object, "invalidations", json_count(counters->invalidations));
	return json_with(object, "mapped_bytes", json_count(counters->mapped_bytes));
}

json_t *json_with_counters(json_t *object, const struct linkmmu_counters *counters)
{
	object = json_with(object, "bytes_translated", json_count(counters->bytes));
	object = json_with(object, "requests", json_count(counters->requests));
	object = json_with(object, "outcomes", json_outcomes(counters));
	if (counters->outside_changes)
		object = json_with(object, "outside_changes",
				   json_count(counters->outside_changes));
	object = json_with(object, "counters", json_others(counters));
	return json_with(object, "mean_latency_ns", json_mean_latencies(counters));
}

json_t *json_with_all_counters(json_t *object, const struct linkmmu_counters *counters)
{
	object = json_with(json_with_counters(object, counters), "retries",
			   json_count(counters->retries));
	return json_with(object, "violations", json_count(counters->violations));
}
