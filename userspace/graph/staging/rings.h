/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A ring of slots for each connection: a source, a destination and a channel. */
#ifndef GRAPH_STAGING_RINGS_H
#define GRAPH_STAGING_RINGS_H

#include "graph/staging/staging.h"

struct ring {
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

/* @rings are zeroed but for @registered, and have to be freed even if this fails. */
int rings_plan(struct rings *rings, const struct graph *graph,
	       const struct staging_settings *settings, struct error *error);
void rings_free(struct rings *rings);

struct ring ring_registered(uint32_t source, uint32_t destination, uint32_t gpus,
			    const struct staging_settings *settings);

#endif /* GRAPH_STAGING_RINGS_H */
