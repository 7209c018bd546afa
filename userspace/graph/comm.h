/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A communicator: the ranks of one collective, by node. To NCCL a scale-up domain is a node. */
#ifndef GRAPH_COMM_H
#define GRAPH_COMM_H

#include "config/settings.h"

#define NO_RANK UINT32_MAX

struct comm {
	const struct settings *settings;
	uint32_t ranks;
	uint32_t nodes;
	uint32_t least_local; /* ranks in the node that has the fewest */
	uint16_t gpu_of[POD_MAX_GPUS];
	uint16_t node_of[POD_MAX_GPUS];
	uint16_t by_gpu[POD_MAX_GPUS]; /* the ranks, and so node after node */
	uint16_t first[POD_MAX_GPUS + 1]; /* of each node, in that list */
};

/* @rank_gpus has the GPU of each rank, or is NULL if rank i is on GPU i. */
void comm_init(struct comm *comm, const struct settings *settings, const uint32_t *rank_gpus,
	       uint32_t ranks);

static inline uint32_t comm_local_ranks(const struct comm *comm, uint32_t node)
{
	return comm->first[node + 1] - comm->first[node];
}

/* @local goes round. */
static inline uint32_t comm_rank(const struct comm *comm, uint32_t node, uint32_t local)
{
	return comm->by_gpu[comm->first[node] + local % comm_local_ranks(comm, node)];
}

static inline bool comm_crosses(const struct comm *comm, uint32_t from, uint32_t to)
{
	return comm->node_of[from] != comm->node_of[to];
}

/* The rank whose NIC carries what @from sends to another node: itself, or by PXN a neighbour. */
uint32_t comm_gateway(const struct comm *comm, uint32_t from, uint32_t to);

/* Fails unless its scale-up switches can sum, and @in_network, those between its nodes too. */
int comm_check_sums(const struct comm *comm, bool in_network, struct error *error);

#endif /* GRAPH_COMM_H */
