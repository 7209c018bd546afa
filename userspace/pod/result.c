// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/result.h"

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

void run_result_break_down(struct run_result *result, const struct settings *settings)
{
	const struct trip_sums *sums = &result->trips[result->trips[TRIPS_TRANSLATED].requests > 0];
	double requests = (double)sums->requests, *mean = result->trip_ps, whole_ps = 0;
	const struct fabric_settings *fabric = &settings->fabric;
	__uint128_t translation_ps = 0;

	if (!sums->requests)
		return;
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		translation_ps += result->counters.latency_ps[outcome];

	mean[TRIP_SERIALISATION] = (double)sums->serialisation_ps / requests;
	mean[TRIP_NETWORK] = (double)fabric_network_ps(fabric);
	mean[TRIP_SWITCH_QUEUE] = (double)sums->switch_queue_ps / requests;
	mean[TRIP_TRANSLATION] = (double)translation_ps / requests;
	mean[TRIP_ORDERED_WAIT] = (double)(sums->station_ps - translation_ps) / requests;
	mean[TRIP_MEMORY] = (double)fabric_store_ps(fabric);
	mean[TRIP_RESPONSE] = (double)fabric_response_ps(fabric);

	for (int part = 0; part < TRIP_PARTS; part++)
		whole_ps += mean[part];
	result->translation_share = mean[TRIP_TRANSLATION] / whole_ps;
}

void run_result_add(struct run_result *sum, const struct run_result *part,
		    const struct settings *settings)
{
	struct linkmmu_counters earlier = sum->counters;

	sum->time_ps += part->time_ps;
	sum->ideal_time_ps += part->ideal_time_ps;
	sum->bytes_sent += part->bytes_sent;
	sum->requests_sent += part->requests_sent;
	sum->bytes_verified += part->bytes_verified;
	for (int kind = 0; kind < TRIP_KINDS; kind++)
		trip_sums_add(&sum->trips[kind], &part->trips[kind]);
	for (int hop = 0; hop < CREDIT_HOPS; hop++)
		sum->credit_wait_ps[hop] += part->credit_wait_ps[hop];
	sum->counters = part->counters;
	add_words(&sum->counters, &earlier, FIRST_COUNT, 1);
	run_result_break_down(sum, settings);
}
