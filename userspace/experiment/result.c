// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/result.h"

#include <stddef.h>

/* From the first level on, the counters are nothing but 64-bit words, and grow only by more. */
#define FIRST_LEVEL offsetof(struct linkmmu_counters, table_pages)
#define FIRST_COUNT offsetof(struct linkmmu_counters, requests)

static void add_words(struct linkmmu_counters *sum, const struct linkmmu_counters *part,
		      size_t first, int sign)
{
	for (size_t at = first; at < sizeof(*sum); at += sizeof(__u64))
		*(__u64 *)((char *)sum + at) += sign * *(const __u64 *)((const char *)part + at);
}

void counters_add_gpu(struct linkmmu_counters *sum, const struct linkmmu_counters *part)
{
	add_words(sum, part, FIRST_LEVEL, 1);
}

void counters_since(struct linkmmu_counters *counters, const struct linkmmu_counters *earlier)
{
	add_words(counters, earlier, FIRST_COUNT, -1);
}

static enum trip_kind kind_shown(const struct run_result *result)
{
	return result->trips[TRIPS_TRANSLATED].requests ? TRIPS_TRANSLATED : TRIPS_UNTRANSLATED;
}

void run_result_break_down(struct run_result *result)
{
	const struct trip_sums *sums = &result->trips[kind_shown(result)];
	__uint128_t parts[TRIP_PARTS] = {
		[TRIP_SERIALISATION] = sums->serialisation_ps,
		[TRIP_NETWORK] = sums->network_ps,
		[TRIP_SWITCH_QUEUE] = sums->queue_ps,
		[TRIP_MEMORY] = sums->memory_ps,
		[TRIP_RESPONSE] = sums->whole_ps,
	};

	if (!sums->requests)
		return;
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		parts[TRIP_TRANSLATION] += result->counters.latency_ps[outcome];
	parts[TRIP_ORDERED_WAIT] = sums->station_ps - parts[TRIP_TRANSLATION];
	for (int part = 0; part < TRIP_RESPONSE; part++)
		parts[TRIP_RESPONSE] -= parts[part];

	for (int part = 0; part < TRIP_PARTS; part++)
		result->trip_ps[part] = (double)parts[part] / (double)sums->requests;
	result->translation_share = (double)parts[TRIP_TRANSLATION] / (double)sums->whole_ps;
}

void run_result_take_tails(struct run_result *result, struct latencies *latencies)
{
	static const double shares[TAIL_POINTS] = { 0.5, 0.99, 0.999, 1 };
	struct histogram *histograms[LATENCY_KINDS] = {
		[LATENCY_TRANSLATION] = &latencies->translation,
		[LATENCY_ROUND_TRIP] = &latencies->round_trip[kind_shown(result)],
	};

	for (int kind = 0; kind < LATENCY_KINDS; kind++)
		for (int point = 0; point < TAIL_POINTS; point++)
			result->tails_ps[kind][point] = histogram_quantile(histograms[kind],
									   shares[point]);
}

static void add_later_counters(struct linkmmu_counters *sum, const struct linkmmu_counters *part)
{
	struct linkmmu_counters earlier = *sum;

	*sum = *part;
	add_words(sum, &earlier, FIRST_COUNT, 1);
}

void run_result_add(struct run_result *sum, const struct run_result *part)
{
	sum->time_ps += part->time_ps;
	sum->ideal_time_ps += part->ideal_time_ps;
	sum->hit_cost_ps += part->hit_cost_ps;
	sum->link_replays += part->link_replays;
	sum->bytes_sent += part->bytes_sent;
	sum->requests_sent += part->requests_sent;
	sum->bytes_verified += part->bytes_verified;
	sum->graphs_unchecked += part->graphs_unchecked;
	sum->is_approximate |= part->is_approximate;
	for (int kind = 0; kind < TRIP_KINDS; kind++)
		trip_sums_add(&sum->trips[kind], &part->trips[kind]);
	for (int hop = 0; hop < CREDIT_HOPS; hop++)
		sum->credit_wait_ps[hop] += part->credit_wait_ps[hop];
	add_later_counters(&sum->counters, &part->counters);
	for (int network = 0; network < NETWORKS; network++)
		add_later_counters(&sum->counters_of[network], &part->counters_of[network]);
	run_result_break_down(sum);
}
