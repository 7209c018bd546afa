/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The reverse map: which leaf reaches an SPA? Searching the table for each unpin would
 * make a teardown quadratic, and an exact index would slow down every map. So the first
 * search takes a sorted snapshot, and later maps are noted behind it. Unmaps are not:
 * each candidate is held against the table.
 */
#ifndef LMMU_RMAP_H
#define LMMU_RMAP_H

#include "core/pgtable.h"

/* The SPAs from @first to @last; with @only, just those that it holds. */
struct lmmu_spas {
	u64 first;
	u64 last;
	const struct lmmu_pgtable *only;
};

/* An NPA, and where it leads. */
struct lmmu_route {
	u64 npa;
	u64 spa;
};

/* All zeros is one without a snapshot. */
struct lmmu_rmap {
	struct lmmu_extent *extents;
	u32 sorted;
	u32 count;
};

void lmmu_rmap_clear(struct lmmu_rmap *rmap);
void lmmu_rmap_note_map(struct lmmu_rmap *rmap, struct lmmu_route first, u64 length);

/* Whether @length bytes from @route on meet @spas. If so, it moves on to where they do. */
bool lmmu_route_meets(struct lmmu_route *route, u64 length, const struct lmmu_spas *spas);

/* Whether a leaf of @table reaches @spas. Without memory it is slower, but does not fail. */
bool lmmu_rmap_find(struct lmmu_rmap *rmap, const struct lmmu_pgtable *table,
		    const struct lmmu_spas *spas, struct lmmu_route *found);

#endif /* LMMU_RMAP_H */
