/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the bursts that reach a Link MMU do not say of themselves. */
#ifndef EXPERIMENT_SIZING_BURSTS_H
#define EXPERIMENT_SIZING_BURSTS_H

#include "memory/placement.h"
#include "util/macros.h"

/* Tells the size of the page at an address, in a run whose jobs may each have their own. */
struct page_finder {
	const struct placement *mixed; /* NULL if all have the same */
	enum network network;
	uint64_t page_size;
};

struct page_finder page_finder_of(const struct placement *first, enum network network);
uint64_t page_finder_size(const struct page_finder *finder, uint32_t gpu, uint64_t npa);

/* The latest packet from one source. All zeros before its first. */
struct last_packet {
	uint64_t time_ps;
	uint64_t page; /* the address of its end */
	bool resumes;
};

/* Notes @burst, and tells whether its source goes on with the page of its packet before. */
bool burst_resumes(const struct linkmmu_burst *burst, uint64_t page_size, struct last_packet *last);

/* How many turns of a port it stands for: one, unless the fabric has merged them. */
static inline uint32_t burst_turns(const struct linkmmu_burst *burst, enum network network,
				   const struct settings *settings)
{
	uint64_t bytes = (uint64_t)burst->count * burst->bytes;

	if (bytes <= settings->fabric.burst || network != NETWORK_SCALE_UP)
		return 1;
	return div_round_up(bytes, settings->fabric.burst);
}

#endif /* EXPERIMENT_SIZING_BURSTS_H */
