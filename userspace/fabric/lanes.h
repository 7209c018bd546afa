/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which link an operation takes from its GPU, and which lane each of its requests. */
#ifndef FABRIC_LANES_H
#define FABRIC_LANES_H

#include "fabric/topology.h"
#include "memory/target.h"
#include "util/mix.h"

/* The legs of a group must share their switches, so all go as if to the GPU that started it. */
static inline uint32_t op_route_gpu(const struct op *op)
{
	return op->legs && op->kind != OP_SUM ? op->from.gpu : op->to.gpu;
}

/* The leg whose addresses say how a group is cut. */
static inline uint32_t graph_guide(const struct graph *graph, uint32_t number)
{
	uint32_t first = graph_first_leg(graph, number);

	return first + !op_is_remote(&graph->ops.items[first]);
}

/* Of @op, which is operation @number of @graph or stands for it. A group keeps to one network. */
static inline uint32_t op_first_link(const struct topology *topology, const struct graph *graph,
				     uint32_t number, const struct op *op)
{
	const struct op *guide = op->legs ? &graph->ops.items[graph_guide(graph, number)] : op;
	uint32_t ranks = op->legs ? op_route_gpu(op) : op->from.gpu + op->to.gpu;

	return topology_port(topology, op->from.gpu,
			     topology_network(topology, guide->from.gpu, guide->to.gpu),
			     ranks + op->channel);
}

/* The bytes of data in a full request of @op. */
static inline uint32_t op_request_bytes(const struct op *op, const struct fabric_settings *settings)
{
	if (op->kind == OP_ATOMIC)
		return op_word_bytes(op);
	return op->protocol == PROTOCOL_LL ? max_u64(settings->request / 2, sizeof(uint32_t)) :
					     settings->request;
}

/*
 * Neighbouring requests take neighbouring lanes. Each GPU and each page starts at another,
 * so that neither the same small share of every peer nor a stride of pages piles up on one.
 */
static inline uint32_t lane_of(uint64_t page_size, uint32_t lanes, uint32_t gpu,
			       struct target target, uint32_t request_bytes)
{
	uint64_t page = target.address >> __builtin_ctzll(page_size);
	uint32_t request = (target.address & (page_size - 1)) >> __builtin_ctz(request_bytes);
	uint32_t turn = target.translated ? (page * GOLDEN_RATIO_64 >> 32) * lanes >> 32 : 0;

	return (request + turn + gpu) % lanes;
}

#endif /* FABRIC_LANES_H */
