/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What reached one Link MMU in a run, kept so that it can be played to other designs. */
#ifndef EXPERIMENT_SIZING_RECORDING_H
#define EXPERIMENT_SIZING_RECORDING_H

#include "experiment/sizing/usage.h"

enum visit_flags {
	VISIT_PREFETCH = 1 << 0,
	VISIT_SKIPS_L1 = 1 << 1,
	VISIT_AFTER_FLUSH = 1 << 2,
	VISIT_AFTER_PAUSE = 1 << 3, /* its sender is taken to have waited for all before it */
	VISIT_RESUMES = 1 << 4, /* its source has been at the page just before */
};

/* Requests that followed each other to one page on one station. Only the first can miss. */
struct visit {
	uint64_t first_ps;
	uint64_t last_ps;
	uint64_t page; /* its address */
	uint32_t requests;
	uint32_t interval_ps;
	uint16_t station;
	uint16_t turns; /* that were merged, and would each have come after other pages; or 1 */
	uint8_t page_shift;
	uint8_t flags;
};

struct recording {
	uint32_t gpu;
	ARRAY(struct visit) visits;
	size_t ends[STATES]; /* of the visits of each */

	/* While it is recorded. */
	size_t *latest; /* by station: one more than the index of its last visit */
	struct last_packet *sources;
	size_t first_open; /* no visit before this one may grow */
	uint64_t last_ps;
	uint8_t next_flags;
};

/* Of the GPUs that the usage found to be the busiest. */
struct recordings {
	struct trial_observer observer;
	struct recording of[BUSY_GPUS];
	uint32_t count;
	struct settings settings; /* of the network */
	enum network network;
	struct page_finder finder;
};

/* For one run with recordings->observer. Call recordings_free() also after a failure. */
int recordings_init(struct recordings *recordings, const struct usage *usage,
		    const struct settings *settings, enum network network, struct error *error);

/* Cuts each down to about @visits, as far as that keeps all its pages. False without memory. */
bool recordings_shorten(struct recordings *recordings, size_t visits);

void recordings_free(struct recordings *recordings);

#endif /* EXPERIMENT_SIZING_RECORDING_H */
