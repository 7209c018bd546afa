/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What reached one Link MMU in a run, kept so that it can be played to other designs. */
#ifndef EXPERIMENT_SIZING_TAPE_H
#define EXPERIMENT_SIZING_TAPE_H

#include "experiment/sizing/census.h"

enum cue_flags {
	CUE_PREFETCH = 1 << 0,
	CUE_SKIPS_L1 = 1 << 1,
	CUE_AFTER_FLUSH = 1 << 2,
	CUE_AFTER_PAUSE = 1 << 3, /* its sender is taken to have waited for all before it */
};

/* Requests that followed each other to one page on one station. Only the first can miss. */
struct cue {
	uint64_t first_ps;
	uint64_t last_ps;
	uint64_t page; /* its address */
	uint32_t requests;
	uint32_t interval_ps;
	uint16_t station;
	uint8_t page_shift;
	uint8_t flags;
};

struct tape {
	uint32_t gpu;
	ARRAY(struct cue) cues;
	size_t ends[STATES]; /* of the cues of each */

	/* While it is recorded. */
	size_t *latest; /* by station: one more than the index of its last cue */
	size_t first_open; /* no cue before this one may grow */
	uint64_t last_ps;
	uint8_t next_flags;
};

/* Of the GPUs that the census found to be the busiest. */
struct tapes {
	struct onlooker onlooker;
	struct tape of[BUSY_GPUS];
	uint32_t count;
	struct settings settings; /* of the network */
	enum network network;
	struct page_finder finder;
};

/* For one run with tapes->onlooker. Call tapes_free() also after a failure. */
int tapes_init(struct tapes *tapes, const struct census *census, const struct settings *settings,
	       enum network network, struct error *error);
void tapes_free(struct tapes *tapes);

#endif /* EXPERIMENT_SIZING_TAPE_H */
