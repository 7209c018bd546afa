/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A walk of the live page table, priced by the walk caches and the walkers. */
#ifndef LMMU_WALK_H
#define LMMU_WALK_H

#include "core/mmu.h"

struct lmmu_walk {
	u64 npa;
	struct lmmu_leaf leaf;
	u32 reads;
	u64 walker_wait_ps;
	u64 done_ps;
	u64 host_ns; /* measured only while it is traced */
};

/* Starts at @ready_ps, or when the first walker is free. */
void lmmu_walk(struct lmmu *mmu, u64 npa, u64 ready_ps, struct lmmu_walk *walk);

#endif /* LMMU_WALK_H */
