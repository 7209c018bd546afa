/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A ring of slots for each connection: a source, a destination and a channel. */
#ifndef GRAPH_STAGING_RINGS_H
#define GRAPH_STAGING_RINGS_H

#include "graph/move.h"

/* Each becomes up to four operations. */
#define STAGING_MAX_SLICES (1U << 21)

/* The rings that a graph gets. */
struct ring_rules {
	struct rank_map map;
	struct staging_settings settings;
	uint64_t slice_bytes; /* the most data in a slot */
};

struct ring {
	enum staging mode;
	uint64_t offset; /* in the receiver's BUFFER_RING */
	uint64_t host_offset; /* in the sender's, of the twin that STAGING_HOST sends from */
	uint64_t slot_bytes;
	uint32_t slots; /* no more than the slices that will pass */
	uint32_t first_slot; /* among those of all rings */
	uint32_t slices_sent;
};

struct rings {
	ARRAY(struct ring) list;
	uint32_t *of_transfer; /* by operation: its ring's place in @list */
	uint32_t nr_slots;
	bool registered; /* by staging_register(), rather than sized for this graph */
};

struct ring_rules ring_rules_of(const struct graph *graph, struct rank_map map);

/* How data goes from one rank to another. */
enum staging ring_mode(const struct ring_rules *rules, uint32_t source, uint32_t destination);

/* @rings are zeroed but for @registered, and have to be freed even if this fails. */
int rings_plan(struct rings *rings, const struct graph *graph, const struct ring_rules *rules,
	       struct error *error);
void rings_free(struct rings *rings);

struct ring ring_registered(uint32_t source, uint32_t destination, uint32_t gpus,
			    const struct ring_rules *rules);

#endif /* GRAPH_STAGING_RINGS_H */
