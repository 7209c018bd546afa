/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The bytes that packets carry, in a run with data. They move when a packet is at its station. */
#ifndef FABRIC_PAYLOAD_H
#define FABRIC_PAYLOAD_H

#include <linkmmu.h>

#include "fabric/packet.h"

struct worker;

/* The room that the Link MMU needs for the data of one request. */
static inline uint64_t payload_request_bytes(const struct packet *packet)
{
	return packet->kind == PACKET_ATOMIC ? sizeof(struct linkmmu_atomic) : packet->bytes;
}

/* Puts what @packet brings into @room, and points @burst at that. */
void payload_attach(const struct worker *worker, const struct packet *packet, char *room,
		    struct linkmmu_burst *burst);

/* Takes what the Link MMU has left in @room to where it belongs. */
void payload_detach(const struct worker *worker, const struct packet *packet, const char *room);

/* For a packet that is PACKET_OWN, also in a run without data. */
void payload_deliver_own(const struct worker *worker, const struct packet *packet);

#endif /* FABRIC_PAYLOAD_H */
