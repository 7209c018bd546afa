/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The pages that a collective is about to use, for whatever fills the TLBs ahead of it.
 * What one source stores to one station of one destination is a stream. A stream has
 * each of its pages once, in the order in which the schedule first names them.
 */
#ifndef POD_FABRIC_USES_H
#define POD_FABRIC_USES_H

#include <stdint.h>

#include "util/array.h"
#include "util/error.h"

#define MAX_PAGE_USES (1U << 24)

struct fabric;

struct page_use {
	uint64_t npa;
	uint32_t transfer; /* the first that stores to it */
	uint32_t place; /* in its stream, from 0 */
	uint16_t source;
	uint16_t destination;
	uint8_t station;
	bool reached; /* these two are for the destination's software */
	bool prefetched;
};

ARRAY_STRUCT(page_use_array, struct page_use);

/* All zeros until page_uses_init(). Pre-translation puts @all in an order of its own. */
struct page_uses {
	struct page_use_array all; /* by destination, source, station and place */
	uint32_t *by_npa; /* indices into those, with each stream's sorted by address */
	uint32_t *first; /* of each destination's, and then their end */
	bool by_station; /* if not, all that a source sends to a GPU is one stream, of station 0 */
};

/* Call page_uses_free() also after a failure. */
int page_uses_init(struct page_uses *uses, const struct fabric *fabric, bool by_station,
		   struct error *error);
void page_uses_free(struct page_uses *uses);

/* The use with the destination, source, station and npa of @wanted, which must be there. */
struct page_use *page_uses_find(const struct page_uses *uses, struct page_use wanted);

#endif /* POD_FABRIC_USES_H */
