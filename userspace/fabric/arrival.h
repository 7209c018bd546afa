/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef FABRIC_ARRIVAL_H
#define FABRIC_ARRIVAL_H

#include "fabric/batch.h"

struct lane {
	uint64_t arrived_ps; /* its latest request */
	uint64_t submitted_ps; /* of a link's first: the latest arrival given to the Link MMU */
	uint64_t forwarded_ps;
	uint64_t responded_ps; /* when the data for one last started to leave */
};

/* One packet at its stations. */
struct arrival {
	const struct packet *packet;
	const struct fabric_settings *settings; /* of its network */
	struct stripes stripes;
	struct lane *lanes; /* of its link */
	struct trip_sums *sums; /* NULL if it is not counted */
	uint64_t *outcomes; /* NULL where sums is */
	struct latencies *latencies; /* or NULL */
	struct histogram *round_trips; /* NULL unless the trip ends with what is known here */
	uint64_t back_ps; /* from a station until the sender has the response */
	uint64_t arrived_ps; /* its last request */
	uint64_t last_ps; /* when that is forwarded */
	uint64_t lanes_late_ps; /* summed over its requests, as is the next */
	__uint128_t at_station_ps;
};

/* The link's lanes are one pipe until here, where each must carry its own requests. */
static inline uint64_t lane_delay_ps(struct arrival *arrival, struct lane *lane, uint32_t count)
{
	uint64_t each_ps = arrival->stripes.each_ps, time_ps = arrival->packet->time_ps;
	uint64_t first_ps = max_u64(time_ps, lane->arrived_ps + each_ps);

	lane->arrived_ps = first_ps + (count - 1) * each_ps;
	arrival->arrived_ps = max_u64(arrival->arrived_ps, lane->arrived_ps);
	arrival->lanes_late_ps += (first_ps - time_ps) * count;
	return first_ps - time_ps;
}

/* Buffers are freed as if the requests had moved on back to back, up to the last. */
static inline uint64_t first_forwarded_ps(const struct arrival *arrival)
{
	return arrival->last_ps -
	       (stripes_longest(&arrival->stripes) - 1) * arrival->stripes.each_ps;
}

#endif /* FABRIC_ARRIVAL_H */
