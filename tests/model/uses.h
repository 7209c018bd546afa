/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The completions that an invalidation has to wait for. */
#ifndef TESTS_MODEL_USES_H
#define TESTS_MODEL_USES_H

#include "model/basics.h"

struct use {
	struct range page;
	uint64_t last_done;
	/* It has left a TLB or never entered one, and so may count as part of every range. */
	bool departed;
};

struct uses {
	ARRAY(struct use) list;
};

/* Both ends are inclusive. */
struct time_bounds {
	uint64_t earliest;
	uint64_t latest;
};

void uses_note(struct uses *uses, struct range page, uint64_t done);
void uses_note_departure(struct uses *uses, struct range range);

/* When an invalidation of @range may be done, if its own latency ends at @ready. */
struct time_bounds uses_bounds(const struct uses *uses, struct range range, uint64_t ready);

#endif /* TESTS_MODEL_USES_H */
