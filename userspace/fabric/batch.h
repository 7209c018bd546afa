/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The bursts that a worker has for one Link MMU, and their completions. */
#ifndef FABRIC_BATCH_H
#define FABRIC_BATCH_H

#include "fabric/link.h"
#include "fabric/submission.h"

struct entrance;
struct worker;

/* How a packet's requests are dealt to the lanes of its last link. */
struct stripes {
	uint64_t each_ps;
	uint32_t lanes;
	uint32_t first_lane;
	uint32_t each; /* requests on every lane */
	uint32_t extra; /* lanes, from the first on, that have one more */
};

struct stripe {
	uint32_t number;
	uint32_t lane;
	uint32_t requests;
};

static inline struct stripes stripes_of(const struct link *link, const struct packet *packet)
{
	uint32_t lanes = link->spec.lanes;

	return (struct stripes){
		.each_ps = link_request_ps(link, packet),
		.lanes = lanes,
		.first_lane = packet->station - link->spec.first_station,
		.each = lanes == 1 ? packet->requests : packet->requests / lanes,
		.extra = lanes == 1 ? 0 : packet->requests % lanes,
	};
}

static inline uint32_t stripes_longest(const struct stripes *stripes)
{
	return stripes->each + !!stripes->extra;
}

static inline struct stripe stripe_at(const struct stripes *stripes, uint32_t number)
{
	uint32_t lane = stripes->first_lane + number;

	return (struct stripe){
		.number = number,
		.lane = lane < stripes->lanes ? lane : lane - stripes->lanes,
		.requests = number < stripes->lanes ? stripes->each + (number < stripes->extra) : 0,
	};
}

#define for_each_stripe(stripe, stripes)                                    \
	for (struct stripe stripe = stripe_at(stripes, 0); stripe.requests; \
	     stripe = stripe_at(stripes, stripe.number + 1))

struct batch {
	ARRAY(struct linkmmu_burst) bursts;
	ARRAY(struct linkmmu_completion) completions;
	ARRAY(char) data;
	size_t submitted; /* of the bursts */
};

void batch_release(struct batch *batch);

struct linkmmu *entrance_mmu(const struct worker *worker, const struct entrance *entrance);

/* Shows the observer, if it cares, what the Link MMU of @entrance has been given. */
int batch_show(struct worker *worker, const struct entrance *entrance, struct observed_batch shown);

/* Submits the bursts that have been added so far, for something that must come between. */
int batch_flush(struct worker *worker, const struct entrance *entrance);

/* Submits a burst of one request by itself, and drops its completion. */
int batch_submit_aside(struct worker *worker, const struct entrance *entrance,
		       const struct linkmmu_burst *burst);

#endif /* FABRIC_BATCH_H */
