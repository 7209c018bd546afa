/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the fabric measures: requests' round trips, and the use of its links. */
#ifndef FABRIC_STATS_H
#define FABRIC_STATS_H

#include "fabric/topology.h"
#include "util/histogram.h"

/* A bool that says whether requests are translated is one of these too. */
enum trip_kind {
	TRIPS_UNTRANSLATED,
	TRIPS_TRANSLATED,
	TRIP_KINDS,
};

/* A billion requests that wait for 20 ms each would overflow 64 bits of picoseconds. */
struct trip_sums {
	__uint128_t serialisation_ps;
	__uint128_t network_ps;
	__uint128_t queue_ps;
	__uint128_t station_ps; /* from the arrival until the station forwards it */
	__uint128_t memory_ps;
	__uint128_t whole_ps; /* from leaving the port until the response is there */
	uint64_t requests;
};

void trip_sums_add(struct trip_sums *sum, const struct trip_sums *part);

/* Over requests. All zeros is an empty one. */
struct latencies {
	struct histogram translation;
	struct histogram round_trip[TRIP_KINDS];
};

/* False if either has ever lacked memory. */
bool latencies_add(struct latencies *sum, struct latencies *part);
void latencies_free(struct latencies *latencies);

struct link_use {
	uint64_t busy_ps; /* of each lane, in the mean */
	uint64_t credit_wait_ps;
	uint64_t replays;
};

/* The use of all links of one tier. */
struct tier_use {
	uint32_t links;
	uint64_t mean_busy_ps;
	uint64_t most_busy_ps;
	uint64_t most_credit_wait_ps;
	uint64_t replays;
	struct link_spec busiest;
};

/* Of the links of @topology, in its order. */
void tiers_summarise(struct tier_use tiers[TIERS], const struct topology *topology,
		     const struct link_use *uses);

#endif /* FABRIC_STATS_H */
