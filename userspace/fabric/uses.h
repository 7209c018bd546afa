/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The pages that a graph is about to use, for whatever fills the TLBs ahead of it.
 * What one source sends to one station of one destination is a stream. A stream has
 * each of its pages once, in the order in which the graph first names them.
 */
#ifndef FABRIC_USES_H
#define FABRIC_USES_H

#include "fabric/topology.h"
#include "memory/target.h"

#define MAX_PAGE_USES (1U << 24)

/* How the TLBs are filled ahead of a graph's requests. */
enum warm {
	WARM_NONE,
	WARM_PRETRANSLATE, /* by the sources, with small requests across the fabric */
	WARM_PREFETCH, /* by each destination's own software */
	WARM_MODES,
};

extern const char *const warm_names[WARM_MODES];

struct page_use {
	uint64_t npa;
	uint32_t op; /* the first that uses it */
	uint32_t place; /* in its stream, from 0 */
	uint16_t source;
	uint16_t destination;
	uint16_t station;
	uint8_t network;
};

struct page_uses {
	enum warm warm;
	bool by_station; /* if not, all that a source sends to a GPU is one stream, of station 0 */
	/* For prefetches by destination, stream and place. For probes by source, in their order. */
	ARRAY(struct page_use) all;
	uint32_t *first; /* of each of those GPUs, and then their end */
	uint32_t *by_npa; /* for prefetches: indices, with each stream's sorted by address */
};

/* Call page_uses_free() also after a failure. */
int page_uses_init(struct page_uses *uses, enum warm warm, const struct graph *graph,
		   const struct target *targets, const struct topology *topology,
		   const struct settings *settings, struct error *error);
void page_uses_free(struct page_uses *uses);

/* The index of the one with the destination, source, station and npa of @wanted, which is there. */
uint32_t page_uses_find(const struct page_uses *uses, struct page_use wanted);

#endif /* FABRIC_USES_H */
