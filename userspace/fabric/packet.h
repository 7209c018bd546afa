/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What crosses the fabric as one event: requests of one size, to consecutive addresses
 * in one page, dealt in turn to the lanes of a link. Or the responses to those.
 */
#ifndef FABRIC_PACKET_H
#define FABRIC_PACKET_H

#include <stdint.h>

#include "util/array.h"

#define NEVER UINT64_MAX
#define NEVER_BYTE 0xff /* fills an array with NEVER */
#define NO_LINK UINT32_MAX
#define NO_JOIN UINT32_MAX

enum packet_kind {
	PACKET_STORE,
	PACKET_PROBE, /* only has a page translated */
	PACKET_TERM, /* of a sum, and past the switch the sum itself */
	PACKET_RESPONSE, /* with the data of a read or an atomic */
	PACKET_ATOMIC,
	/* These carry no data. */
	PACKET_READ,
	PACKET_LOAD, /* reads a term of a sum, which follows later */
};

enum packet_flags {
	PACKET_TRANSLATED = 1 << 0,
	PACKET_AWAITED = 1 << 1, /* some operation waits for its own */
	PACKET_MULTICAST = 1 << 2, /* the switch copies it for each leg of its operation */
	PACKET_OWN = 1 << 3, /* for the GPU that started its group, so it reaches no Link MMU */
	PACKET_MERGED = 1 << 4, /* stands for several turns */
};

/* Responses have buffers of their own, so that requests can never block them. */
enum channel {
	CHANNEL_REQUEST,
	CHANNEL_RESPONSE,
	CHANNELS,
};

struct packet {
	uint64_t time_ps; /* when its first request is at the next link, or at the station */
	uint64_t left_ps; /* when that started to leave its port */
	uint64_t queued_ps; /* since then, in queues and replays */
	uint64_t address;
	uint32_t op;
	uint32_t requests;
	uint32_t port; /* the link that it took first, whose tags it holds */
	uint32_t inlet; /* the link that it took last, whose credits it holds, or NO_LINK */
	uint32_t join; /* with the other copies of a multicast, or NO_JOIN */
	uint32_t source : 10;
	uint32_t destination : 10;
	uint32_t request_bits : 4; /* log2 of the bytes of a full request */
	uint32_t kind : 3;
	uint32_t flags : 5;
	uint16_t bytes; /* of each request */
	uint16_t wire_bytes; /* that each takes of a link's time */
	uint16_t task;
	union {
		uint8_t path; /* picks one of several switches */
		uint8_t station; /* of its first request, once it has crossed its last link */
	};
};

ARRAY_STRUCT(packets, struct packet);

static inline uint64_t packet_bytes(const struct packet *packet)
{
	return (uint64_t)packet->requests * packet->bytes;
}

/* What each request carries besides its header. */
static inline uint32_t packet_payload(const struct packet *packet)
{
	return packet->kind == PACKET_READ || packet->kind == PACKET_LOAD ? 0 : packet->bytes;
}

/* Without data, a response is a delay: its few bits are part of fabric.overhead. */
static inline bool packet_fetches(const struct packet *packet)
{
	return packet->kind == PACKET_READ || packet->kind == PACKET_ATOMIC;
}

static inline enum channel packet_channel(const struct packet *packet)
{
	return packet->kind == PACKET_RESPONSE ? CHANNEL_RESPONSE : CHANNEL_REQUEST;
}

#endif /* FABRIC_PACKET_H */
