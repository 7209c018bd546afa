/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * NCCL's choices. Its own estimate of the time picks the algorithm and the protocol,
 * and is then dropped: the fabric gives the time.
 */
#ifndef NCCL_TUNER_H
#define NCCL_TUNER_H

#include "graph/comm.h"
#include "util/error.h"
#include "workloads/collective.h"

/* GPUs of a node that sum a part of the data in the switch. */
#define MAX_HEADS 32

enum nccl_algorithm {
	NCCL_RING,
	NCCL_TREE,
	NCCL_SWITCH, /* NVLS, and between nodes SHARP */
	NCCL_SWITCH_TREE, /* NVLS, and between nodes a tree */
	NCCL_ALGORITHMS,
	NCCL_AUTO = NCCL_ALGORITHMS,
};

struct tuning {
	enum collective_kind collective;
	enum nccl_algorithm algorithm;
	enum protocol protocol;
	uint32_t channels;
	uint64_t chunk; /* the most that a channel moves in one step */
};

/* Completes @tuning from its collective and its algorithm, which may be NCCL_AUTO. */
int tuner_choose(struct tuning *tuning, const struct comm *comm, uint64_t size,
		 struct error *error);

/* Different ways through each node. Each has a NIC of its own, and some of the channels. */
uint32_t tuner_rings(const struct comm *comm);

/* All that the communicator has. */
uint32_t tuner_channels(const struct comm *comm);

static inline uint32_t tuner_heads(const struct comm *comm)
{
	return min_u64(comm->least_local, MAX_HEADS);
}

#endif /* NCCL_TUNER_H */
