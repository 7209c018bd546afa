/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The pages that prefetches have pushed out of one TLB, and that have not been
 * asked for since. When it is full, the oldest is forgotten.
 */
#ifndef LMMU_DISPLACED_H
#define LMMU_DISPLACED_H

#include "core/sets.h"

struct lmmu_displaced {
	struct lmmu_sets pages;
};

/* NULL without memory. */
struct lmmu_displaced *lmmu_displaced_create(u32 room);
void lmmu_displaced_destroy(struct lmmu_displaced *displaced);

void lmmu_displaced_add(struct lmmu_displaced *displaced, u64 tag);

/* Returns whether it was there. */
bool lmmu_displaced_forget(struct lmmu_displaced *displaced, u64 tag);

/* Forgets the pages of these @sizes that cover @npa, and returns how many there were. */
unsigned int lmmu_displaced_take(struct lmmu_displaced *displaced, u64 npa, u64 sizes);

#endif /* LMMU_DISPLACED_H */
