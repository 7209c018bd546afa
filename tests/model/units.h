/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* MSHRs or walkers, as the times at which they are free. */
#ifndef TESTS_MODEL_UNITS_H
#define TESTS_MODEL_UNITS_H

#include "model/basics.h"

#define NEVER UINT64_MAX

struct idle {
	uint64_t from;
	uint64_t until;
};

struct units {
	uint64_t *free_at;
	uint32_t count;
	/* Before bookings that lie ahead. */
	ARRAY(struct idle) gaps;
	uint64_t shortest_gap;
};

struct booking {
	uint64_t start;
	/* NULL for a unit that is free from then on. */
	struct idle *gap;
};

struct units units_new(uint32_t count, uint64_t shortest_gap);
void units_free(struct units *units);

/* The first start from @ready on, on a unit that is free for @length and until @until. */
struct booking units_find(const struct units *units, uint64_t ready, uint64_t length,
			  uint64_t until);
void units_book(struct units *units, struct booking booking, uint64_t end, uint64_t now);

#endif /* TESTS_MODEL_UNITS_H */
