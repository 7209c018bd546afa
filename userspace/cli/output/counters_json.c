// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/counters_json.h"

#include "cli/output/json.h"

/*
 * Fields of outcomes: A number for each outcome of a lookup.
 * @l1_hit: The station's L1 held the page.
 * @l1_pending: That L1 was already waiting for the page.
 * @l2_hit: The shared L2 held the page.
 * @l2_pending: Another request's walk for the page was under way.
 * @walk: The request walked the page table.
 */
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

/*
 * Fields of counters: Summed over the Link MMUs.
 * @walk_reads: Page-table entries read.
 * @pwc_hits: A list of the hits in each walk cache, root first.
 * @walker_wait_ns: Time that walks waited for a walker.
 * @l1_mshr_wait_ns, l2_mshr_wait_ns: Time that misses waited for an MSHR.
 * @l1_evictions, l2_evictions: Entries replaced.
 * @l2_early_hits: Always 0.
 * @prefetches, prefetch_walks: Prefetches, and those of them that walked.
 * @prefetch_useful, prefetch_late: Those whose first request hit, and those for which it still had
 *     to wait.
 * @prefetch_redundant: Those whose page was already cached, on its way or unmapped.
 * @prefetch_victims: Entries that a prefetch evicted and a request then missed. It is a lower
 *     bound, since a TLB remembers only as many evicted pages as it has entries.
 * @faults, stale_uses: Requests that faulted, and requests that used a stale entry.
 * @maps, unmaps, invalidations: Changes to the page table and the TLBs after set-up.
 * @table_pages: The size of the page table, in pages of 4 KiB.
 * @mapped_bytes: The NPA space that is mapped.
 */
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

/*
 * Fields of counts: What Link MMUs have counted.
 * @bytes_translated, requests: The payload and the requests that were translated.
 * @outcomes -> outcomes: Those requests by outcome.
 * @mean_latency_ns -> outcomes: The mean time to translate one; null if the outcome did not occur.
 * @counters -> counters: All other counts.
 * @outside_changes: Changes by tune and flush, if there were any. The settings shown are still
 *     those that were asked for.
 */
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

/*
 * Fields of all_counts: The counts, with those that only a driver's work can raise.
 * @...counts
 * @retries: Requests that were told to retry.
 * @violations: Mistakes that the checker found.
 */
json_t *json_with_all_counters(json_t *object, const struct linkmmu_counters *counters)
{
	object = json_with(json_with_counters(object, counters), "retries",
			   json_count(counters->retries));
	return json_with(object, "violations", json_count(counters->violations));
}

/*
 * Fields of latencies: Over requests. Percentiles are up to 0.8% too high, and the maximum is
 *     exact.
 * @translation.{p50,p99,p999,max}: From arrival at the Link MMU until translated.
 * @round_trip.{p50,p99,p999,max}: From leaving the port until the response is back.
 */
json_t *json_latencies(const struct run_result *result)
{
	static const char *const kinds[LATENCY_KINDS] = { "translation", "round_trip" };
	static const char *const points[TAIL_POINTS] = { "p50", "p99", "p999", "max" };
	json_t *latencies = json_object();

	for (int kind = 0; kind < LATENCY_KINDS; kind++) {
		json_t *tail = json_object();

		for (int point = 0; point < TAIL_POINTS; point++)
			tail = json_with(tail, points[point],
					 json_ns(result->tails_ps[kind][point]));
		latencies = json_with(latencies, kinds[kind], tail);
	}
	return latencies;
}
