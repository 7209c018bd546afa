/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Whose fills evicted whose entries. The Link MMUs count that, once they know each page's tenant. */
#ifndef EXPERIMENT_EVICTIONS_H
#define EXPERIMENT_EVICTIONS_H

#include "experiment/run.h"

struct eviction_count {
	uint64_t l1;
	uint64_t l2;
	uint32_t by; /* the tenant of the fills */
	uint32_t of;
};

/* All zeros is none. */
struct evictions {
	ARRAY(struct eviction_count) pairs; /* of all tenants */
	uint64_t *tenants_at; /* a bit for each that has pages there, by GPU and network */
};

/* Before the first round of @run. Call evictions_free() also after a failure. */
int evictions_init(struct evictions *evictions, const struct run *run, struct error *error);
void evictions_free(struct evictions *evictions);

/* Makes the counts those since the last call, or since the start. Only two calls may be made. */
int evictions_read(struct evictions *evictions, const struct run *run, struct error *error);

/* Leaves the pairs that had any, with the most in the L2s first. */
void evictions_rank(struct evictions *evictions);

#endif /* EXPERIMENT_EVICTIONS_H */
