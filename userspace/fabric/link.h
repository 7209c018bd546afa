/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The one queue of the fabric. A link sends whole packets in the order in which they came, each
 * once it has the credits for the buffer at the far end. Its virtual channels take turns,
 * but requests without data go first.
 *
 * Its lanes are one pipe, which a packet takes for its share of their time.
 */
#ifndef FABRIC_LINK_H
#define FABRIC_LINK_H

#include "fabric/allowance.h"
#include "fabric/stats.h"
#include "graph/graph.h"

/* Each has a CRC, as in UALink. */
#define FLIT_BYTES 640

struct fabric;
struct site;
struct worker;

/* What the links and stations of one network have in common. */
struct network_spec {
	const struct settings *settings;
	const struct fabric_settings *fabric; /* of those */
	uint64_t page_size;
	uint32_t burst_requests; /* on each lane */
	uint32_t stations_stage;
	uint32_t paths; /* between two GPUs, at most */
	enum network number;
	bool marks; /* packets that have queued, by ECN */
};

struct queue {
	struct packets packets;
	size_t first;
	struct allowance credits;
	bool is_paused; /* by PFC */
};

struct link {
	struct link_spec spec;
	uint32_t number;
	uint32_t resume_credits; /* that end a pause, or 0 if it has none */
	const struct network_spec *network;
	uint32_t full_wire_bytes; /* of a full request of plain data */
	uint32_t turn_requests;
	uint64_t free_ps;
	uint64_t last_arrival_ps; /* of any request at its stations */
	uint64_t request_ps;
	uint64_t refund_ps; /* from when a request leaves the far buffer until its credits count */
	struct queue queues[CHANNELS];
	enum channel last_channel;
	int64_t good_bytes; /* that will pass before the next error */
	uint64_t error_rng;
};

void link_init(struct link *link, const struct fabric *fabric, const struct link_spec *spec);
void link_free(struct link *link);

/* Starts its errors afresh. */
void link_seed(struct link *link, uint64_t seed);

/* Takes from @link the time of the errors that are due. Returns how late its packet is. */
uint64_t link_replay(struct link *link, struct link_use *use);

uint64_t link_wire_ps(const struct link *link, uint64_t bytes);

/* The time that one request of @packet takes on a lane. */
static inline uint64_t link_request_ps(const struct link *link, const struct packet *packet)
{
	return likely(packet->wire_bytes == link->full_wire_bytes) ?
		       link->request_ps :
		       link_wire_ps(link, packet->wire_bytes);
}

/* Sets the wire_bytes of @packet, which is about to leave its GPU by @link. */
void link_frame(const struct link *link, const struct sender *sender, enum protocol protocol,
		struct packet *packet);

/* The time for which @requests that take @each_ps keep the link busy. */
static inline uint64_t link_busy_ps(const struct link *link, uint64_t requests, uint64_t each_ps)
{
	return link->spec.lanes == 1 ? requests * each_ps :
				       div_round_up(requests * each_ps, link->spec.lanes);
}

/* The requests of @packet that hold tags and credits; see merge.h. */
static inline uint32_t link_requests_held(const struct link *link, const struct packet *packet)
{
	return packet->flags & PACKET_MERGED ? min_u64(packet->requests, link->turn_requests) :
					       packet->requests;
}

static inline uint64_t link_credits_held(const struct link *link, const struct packet *packet)
{
	return (uint64_t)link_requests_held(link, packet) * credits_for(packet_payload(packet));
}

bool link_grow_queue(struct queue *queue);

/* A new last packet in the queue of @channel, for the caller to fill in. NULL without memory. */
static inline struct packet *link_push(struct link *link, enum channel channel)
{
	struct queue *queue = &link->queues[channel];

	if (unlikely(queue->packets.count == queue->packets.room) && !link_grow_queue(queue))
		return NULL;
	return &queue->packets.items[queue->packets.count++];
}

int link_enqueue(struct worker *worker, struct link *link, const struct packet *packet);

/* The first request of @packet has left the buffer behind its inlet at @time_ps. */
int link_release(struct worker *worker, const struct packet *packet, uint64_t time_ps);

#endif /* FABRIC_LINK_H */
