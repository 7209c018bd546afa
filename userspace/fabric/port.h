/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A port cuts what its GPU has to send into packets for one link. It serves its flows
 * round-robin, fabric.burst bytes on each lane in a turn, and takes a tag for each request.
 * A flow that is ahead of its operation's rate, or of its throttle, sleeps until it is due.
 */
#ifndef FABRIC_PORT_H
#define FABRIC_PORT_H

#include "fabric/congestion.h"
#include "fabric/link.h"

#define NO_FLOW UINT32_MAX

/* The most that a Link MMU is given at once. */
#define MAX_LANE_REQUESTS 32768
#define MAX_LANE_BYTES LINKMMU_PAGE_2M

/* What is left to send of one operation. */
struct flow {
	uint64_t address;
	uint64_t end;
	uint64_t ready_ps;
	uint64_t due_ps; /* of its next byte, if its operation has a rate; else 0 */
	uint32_t op;
	uint32_t next;
	uint32_t follower; /* joins the turns when this one has left */
	uint16_t request; /* the bytes of a full one */
	uint16_t destination;
	uint16_t task;
	uint8_t kind;
	uint8_t flags;
	bool in_order : 1;
	bool has_turn : 1; /* from its throttle, for its next packet */
};

/* Those of all ports of a GPU. */
struct flows {
	ARRAY(struct flow) slots;
	uint32_t first_unused;
};

struct sleeper {
	uint64_t wake_ps;
	uint32_t flow;
};

/* Both queues are rings of flows, named by the last, whose next is the first. */
struct port {
	uint32_t last_serving; /* these take turns */
	uint32_t last_waiting; /* these have not reached the port yet */
	uint32_t nr_serving;
	uint32_t turns_left; /* in this round */
	uint32_t merged; /* turns that count as one, in this round */
	uint32_t requests_left; /* in this turn */
	uint32_t packets; /* so far */
	struct allowance tags;
	ARRAY(struct sleeper) sleepers; /* a heap */
	struct throttle *throttles; /* by destination, under net.ecn */
};

/* False without memory. Call port_free() also then. */
bool port_init(struct port *port, const struct fabric *fabric, const struct link *link);
void port_free(struct port *port);

/* For a packet that leaves by @link, which is a port, and belongs to @op. */
uint8_t port_choose_path(struct port *port, const struct link *link, const struct op *op);

/* Flows must be added in the order of their ready_ps. */
int port_add_flow(struct worker *worker, struct site *site, struct port *port, struct flow flow);

/* Queues the port's next packet at @link, if that has its tags in the window. */
int port_offer(struct worker *worker, struct site *site, struct link *link);

/* That packet has started to leave. */
int port_note_sent(struct worker *worker, struct site *site, const struct link *link,
		   uint64_t time_ps);

/* Gives back the tags of @packet. */
int port_release(struct worker *worker, const struct packet *packet, uint64_t time_ps);

#endif /* FABRIC_PORT_H */
