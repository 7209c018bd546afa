/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What one collective cost, or several together. */
#ifndef POD_RESULT_H
#define POD_RESULT_H

#include "pod/fabric/fabric.h"

/* The parts of a request's round trip, from leaving the port to the response. */
enum trip_part {
	TRIP_SERIALISATION,
	TRIP_NETWORK, /* two links and the switch */
	TRIP_SWITCH_QUEUE,
	TRIP_TRANSLATION,
	TRIP_ORDERED_WAIT, /* translated, but behind a request that is not */
	TRIP_MEMORY, /* the destination's on-chip fabric and memory */
	TRIP_RESPONSE,
	TRIP_PARTS,
};

struct run_result {
	uint64_t time_ps;
	uint64_t ideal_time_ps;
	uint64_t bytes_sent; /* between different GPUs */
	uint64_t requests_sent;
	uint64_t bytes_verified;
	struct trip_sums trips[TRIP_KINDS];
	uint64_t credit_wait_ps[CREDIT_HOPS]; /* as in struct fabric_totals */
	/* Summed over the GPUs, but for id and clock_ps, which are 0. */
	struct linkmmu_counters counters;

	/* From the above: means over the translated requests, or over all if none is translated. */
	double trip_ps[TRIP_PARTS];
	double translation_share;
};

/* Fills in the means. */
void run_result_break_down(struct run_result *result, const struct settings *settings);

/* Adds a later collective of the same run to @sum, which starts as zeros. */
void run_result_add(struct run_result *sum, const struct run_result *part,
		    const struct settings *settings);

/* Adds another GPU's counters. */
void counters_add_gpu(struct linkmmu_counters *sum, const struct linkmmu_counters *part);

/* Leaves what was counted since @earlier. Gauges, such as table_pages, stay as they are. */
void counters_since(struct linkmmu_counters *counters, const struct linkmmu_counters *earlier);

/* A schedule that sends nothing takes no time. */
static inline double run_slowdown(const struct run_result *result)
{
	return result->ideal_time_ps ? (double)result->time_ps / (double)result->ideal_time_ps : 1;
}

#endif /* POD_RESULT_H */
