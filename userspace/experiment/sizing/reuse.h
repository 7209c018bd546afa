/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The reuse distances of a stream of pages: how many others were used since a page was
 * last. A fully associative LRU cache hits exactly where that is below its capacity.
 */
#ifndef EXPERIMENT_SIZING_REUSE_H
#define EXPERIMENT_SIZING_REUSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The distance of a page that is new, or was not used since a flush. */
#define REUSE_COLD UINT32_MAX

struct reuse_page {
	uint64_t tag; /* its number plus one; 0 in a free bucket */
	uint64_t first_ps;
	uint64_t last_ps;
	uint32_t turn; /* of its latest use */
	uint32_t flushes; /* before that use */
};

/* All zeros is an empty one. */
struct reuse {
	struct reuse_page *buckets;
	uint32_t *latest; /* a Fenwick tree with a one at each page's turn */
	uint32_t room; /* for buckets and for turns; a power of two */
	uint32_t pages;
	uint32_t turns;
	uint32_t flushes;
};

/* Notes a use of @page from @first_ps to @last_ps. False without memory. */
bool reuse_note(struct reuse *reuse, uint64_t page, uint64_t first_ps, uint64_t last_ps,
		uint32_t *distance);

static inline void reuse_flush(struct reuse *reuse)
{
	reuse->flushes++;
}

/* The most pages that were between their first use and their last at once. False without memory. */
bool reuse_most_live(const struct reuse *reuse, uint32_t *pages);

void reuse_free(struct reuse *reuse);

#endif /* EXPERIMENT_SIZING_REUSE_H */
