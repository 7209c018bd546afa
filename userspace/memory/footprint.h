/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The distinct pages that transfers ask each GPU's Link MMU, or its NIC's, to translate. */
#ifndef MEMORY_FOOTPRINT_H
#define MEMORY_FOOTPRINT_H

#include "memory/target.h"

struct page_span {
	uint64_t first;
	uint64_t end;
	uint16_t gpu;
	uint16_t network;
};

/* All zeros is an empty one. */
struct footprint {
	ARRAY(struct page_span) spans; /* in order, and apart */
};

/* Adds the transfers of @graph. Sets @pages to how many those touch. */
int footprint_add(struct footprint *footprint, const struct graph *graph,
		  const struct target *targets, const struct settings *settings, uint64_t *pages,
		  struct error *error);
void footprint_free(struct footprint *footprint);

/* Returns the pod's pages, and adds each GPU's to @by_gpu. */
uint64_t footprint_count(const struct footprint *footprint, uint64_t *by_gpu);

#endif /* MEMORY_FOOTPRINT_H */
