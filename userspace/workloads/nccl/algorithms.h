/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* NCCL's ways to carry out a collective. Each adds its blocks to a launch that has none. */
#ifndef NCCL_ALGORITHMS_H
#define NCCL_ALGORITHMS_H

#include "workloads/nccl/block.h"
#include "workloads/nccl/tuner.h"

/* These note in @workload how many slices a channel has. */
void nccl_ring(struct launch *launch, const struct tuning *tuning, struct workload *workload);
void nccl_broadcast(struct launch *launch, const struct tuning *tuning, struct workload *workload,
		    uint32_t root);
void nccl_tree(struct launch *launch, const struct tuning *tuning, struct workload *workload);
void nccl_switch(struct launch *launch, const struct tuning *tuning, struct workload *workload);

/* One channel's part of the data, on its way up a tree over the nodes and down again. */
struct climb {
	struct launch *launch;
	uint32_t channel;
	bool second; /* of the two trees */
	uint32_t head; /* the local rank that stands for each node */
	uint64_t size; /* of the whole collective */
	struct span span;
	uint32_t slices;
	/*
	 * What a gang's slice takes on a link, less one channel's. Real channels fall out of step
	 * by that, and so lose it once and not at each level: the root's blocks keep it.
	 */
	uint64_t skew_ps;
	/*
	 * By node: the block that has its sum in the head's output, and then the one that has the
	 * result there. If this is NULL, the node's other ranks hang below its head in a chain.
	 */
	struct bounds *blocks;
};

void tree_climb(const struct climb *climb);

#endif /* NCCL_ALGORITHMS_H */
