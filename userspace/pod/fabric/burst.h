/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A burst on its way through the fabric, and the order of bursts. */
#ifndef FABRIC_BURST_H
#define FABRIC_BURST_H

#include <stdint.h>

#include "util/array.h"

#define BURST_MAX_REQUESTS 32768

enum burst_flags {
	BURST_TRANSLATED = 1 << 0,
	BURST_AWAITED = 1 << 1, /* some operation waits for its transfer */
};

struct burst {
	/* Before the switch, when it starts to leave its port; after, its first arrival. */
	uint64_t time_ps;
	uint64_t address;
	uint32_t transfer;
	uint32_t serial; /* among its port's bursts */
	uint16_t count;
	uint16_t bytes; /* of each request */
	uint8_t flags;
	uint8_t station;
	uint16_t source;
};

typedef ARRAY(struct burst) burst_array_t;

/* The flags decide nothing. With them, the compiler makes this one load. */
static inline uint32_t burst_port(const struct burst *burst)
{
	return (uint32_t)burst->source << 16 | (uint32_t)burst->station << 8 | burst->flags;
}

/* The order is by time, source and station. No two bursts to one GPU are equal in it. */
static inline bool burst_before(const struct burst *a, const struct burst *b)
{
	return a->time_ps < b->time_ps + (burst_port(a) < burst_port(b));
}

/* Memory that sorting keeps from one call to the next. All zeros is a new one. */
struct sorter {
	ARRAY(uint32_t) buckets;
	burst_array_t spare;
};

void sorter_free(struct sorter *sorter);

/*
 * Appends the bursts of all @parts to @sorted, in order. Their times lie in
 * [first_ps, last_ps]. These return false without memory.
 */
bool sort_bursts_into(struct sorter *sorter, const burst_array_t *parts, size_t nr_parts,
		      uint64_t first_ps, uint64_t last_ps, burst_array_t *sorted);
bool sort_bursts(struct sorter *sorter, burst_array_t *bursts);

#endif /* FABRIC_BURST_H */
