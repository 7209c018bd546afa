/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A port cuts what its GPU has to send into packets for one link. It serves its flows
 * round-robin, fabric.burst bytes on each lane in a turn, and takes a tag for each request.
 */
#ifndef FABRIC_PORT_H
#define FABRIC_PORT_H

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
	uint32_t op;
	uint32_t next;
	uint32_t follower; /* joins the turns when this one has left */
	uint16_t request; /* the bytes of a full one */
	uint16_t destination;
	uint16_t task;
	uint8_t kind;
	uint8_t flags;
	bool in_order;
};

/* Those of all ports of a GPU. */
struct flows {
	ARRAY(struct flow) slots;
	uint32_t first_unused;
};

/* Both queues are rings of flows, named by the last, whose next is the first. */
struct port {
	uint32_t last_serving; /* these take turns */
	uint32_t last_waiting; /* these have not reached the port yet */
	uint32_t nr_serving;
	uint32_t turns_left; /* in this round */
	uint32_t merged; /* turns that count as one, in this round */
	uint32_t requests_left; /* in this turn */
	struct allowance tags;
};

void port_init(struct port *port, const struct fabric *fabric, const struct link *link);

/* Flows must be added in the order of their ready_ps. */
int port_add_flow(struct worker *worker, struct site *site, struct port *port, struct flow flow);

/* Queues the port's next packet at @link, if that has its tags in the window. */
int port_offer(struct worker *worker, struct site *site, struct link *link);

/* That packet has started to leave. */
void port_note_sent(struct worker *worker, struct site *site, struct port *port, uint64_t time_ps);

/* Gives back the tags of @packet. */
int port_release(struct worker *worker, const struct packet *packet, uint64_t time_ps);

#endif /* FABRIC_PORT_H */
