/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A walk of the live page table, priced by the MSHRs, the walkers and the walk caches. */
#ifndef LMMU_WALK_H
#define LMMU_WALK_H

#include "core/mmu.h"

struct lmmu_walk {
	u64 npa;
	struct lmmu_leaf leaf;
	unsigned int level; /* of the last entry that it reads */
	struct lmmu_offer mshr;
	struct lmmu_offer walker;
	struct lmmu_entry *hits[LINKMMU_WALK_CACHES];
	u32 reads;
	u64 walker_wait_ps;
	u64 done_ps;
	u64 host_ns; /* measured only while it is traced */
};

/* Works out a walk that is ready at @ready_ps and needs one of @mshrs. It takes nothing yet. */
void lmmu_walk_plan(struct lmmu *mmu, const struct lmmu_pool *mshrs, u64 npa, u64 ready_ps,
		    struct lmmu_walk *walk);

/* Makes the walk that was planned last. Its MSHR is the caller's to take. */
void lmmu_walk_make(struct lmmu *mmu, struct lmmu_walk *walk);

#endif /* LMMU_WALK_H */
