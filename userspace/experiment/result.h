/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What one collective cost, or several together. */
#ifndef EXPERIMENT_RESULT_H
#define EXPERIMENT_RESULT_H

#include "fabric/fabric.h"

/* The parts of a request's round trip, from leaving the port to the response. */
enum trip_part {
	TRIP_SERIALISATION,
	TRIP_NETWORK, /* two links and the switch */
	TRIP_SWITCH_QUEUE, /* and replays after link errors */
	TRIP_TRANSLATION,
	TRIP_ORDERED_WAIT, /* translated, but behind a request that is not */
	TRIP_MEMORY, /* the destination's on-chip fabric and memory */
	TRIP_RESPONSE,
	TRIP_PARTS,
};

/* Who waits for credits: a port, or an output of a switch. */
enum credit_hop {
	HOP_TO_SWITCH,
	HOP_TO_STATION,
	CREDIT_HOPS,
};

enum tail_point {
	TAIL_P50,
	TAIL_P99,
	TAIL_P999,
	TAIL_MAX,
	TAIL_POINTS,
};

enum latency_kind {
	LATENCY_TRANSLATION,
	LATENCY_ROUND_TRIP,
	LATENCY_KINDS,
};

struct run_result {
	uint64_t time_ps;
	uint64_t ideal_time_ps;
	uint64_t hit_cost_ps; /* of the difference, what would be left if every lookup hit its L1 */
	uint64_t link_replays;
	uint64_t bytes_sent; /* between different GPUs */
	uint64_t requests_sent;
	uint64_t bytes_verified;
	uint64_t graphs_unchecked; /* by --verify, since no rule says what they must leave */
	bool is_approximate; /* some of NCCL's channels went in gangs */
	struct trip_sums trips[TRIP_KINDS];
	uint64_t credit_wait_ps[CREDIT_HOPS]; /* of the link that waited longest */
	/* Summed over the Link MMUs, but for id and clock_ps, which are 0. */
	struct linkmmu_counters counters;
	struct linkmmu_counters counters_of[NETWORKS];

	/* From the above: means over the translated requests, or over all if none is translated. */
	double trip_ps[TRIP_PARTS];
	double translation_share;
	uint64_t tails_ps[LATENCY_KINDS][TAIL_POINTS]; /* over the same requests */
};

/* Fills in the means. */
void run_result_break_down(struct run_result *result);

void run_result_take_tails(struct run_result *result, struct latencies *latencies);

/* Adds a later collective of the same run to @sum, which starts as zeros. */
void run_result_add(struct run_result *sum, const struct run_result *part);

/* Adds another GPU's counters. */
void counters_add_gpu(struct linkmmu_counters *sum, const struct linkmmu_counters *part);

/* Leaves what was counted since @earlier. Gauges, such as table_pages, stay as they are. */
void counters_since(struct linkmmu_counters *counters, const struct linkmmu_counters *earlier);

/* A graph that sends nothing takes no time. */
static inline double slowdown_of(uint64_t time_ps, uint64_t ideal_ps)
{
	return ideal_ps ? (double)time_ps / (double)ideal_ps : 1;
}

static inline double run_slowdown(const struct run_result *result)
{
	return slowdown_of(result->time_ps, result->ideal_time_ps);
}

/* The rest of what translation adds. */
static inline uint64_t run_miss_cost_ps(const struct run_result *result)
{
	return result->time_ps -
	       min_u64(result->time_ps, result->ideal_time_ps + result->hit_cost_ps);
}

#endif /* EXPERIMENT_RESULT_H */
