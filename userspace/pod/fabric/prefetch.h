/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A destination's software has its own Link MMU translate pages, ahead of each stream. */
#ifndef POD_FABRIC_PREFETCH_H
#define POD_FABRIC_PREFETCH_H

#include "pod/fabric/state.h"

/* When the compute time starts. */
int prefetch_first_pages(struct worker *worker, uint32_t gpu);

/* The page of @burst, if the run prefetches and its stream has not been there before. */
struct page_use *prefetch_newly_reached(const struct fabric *fabric, uint32_t gpu,
					const struct linkmmu_burst *burst);

/* Call it before @burst is submitted, since the arrivals on a station must not go back in time. */
int prefetch_beyond(struct worker *worker, struct page_use *reached,
		    const struct linkmmu_burst *burst);

#endif /* POD_FABRIC_PREFETCH_H */
