// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "graph/staging/order.h"

#include "util/macros.h"

static uint64_t capped_ps(__uint128_t ps)
{
	return ps < LINKMMU_TIME_MAX ? ps : LINKMMU_TIME_MAX;
}

uint64_t sending_ps(struct rank_map map, const struct op *transfer, uint64_t bytes)
{
	const struct settings *settings = map.settings;
	const struct fabric_settings *fabric = &settings->fabric;
	__uint128_t on_wire = bytes + bytes / fabric->request * fabric->overhead;
	uint64_t link_ps =
		capped_ps(on_wire * PS_PER_SECOND / fabric->bandwidth / lanes_per_port(settings));

	if (rank_map_network(map, transfer->from.gpu, transfer->to.gpu) == NETWORK_SCALE_OUT)
		link_ps = capped_ps((__uint128_t)bytes * PS_PER_SECOND / settings->net.bandwidth);
	return max_u64(link_ps, transfer->rate ? time_at_rate_ps(bytes, transfer->rate) : 0);
}

static uint64_t end_ps(const struct turn *turn, const struct graph *graph, struct rank_map map)
{
	const struct op *op = &graph->ops.items[turn->op];
	__uint128_t ps = turn->start_ps;

	if (op->kind == OP_WAIT)
		ps += op->duration_ps;
	else if (op->kind == OP_TRANSFER)
		ps += hop_latency_ps(map.settings) + sending_ps(map, op, op->bytes);
	return capped_ps(ps);
}

static int compare_dependencies(const void *left, const void *right)
{
	const struct dependency *a = left, *b = right;

	return compare_u64(a->after, b->after) ?: compare_u64(a->before, b->before);
}

static int compare_turns(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;

	return compare_u64(a->start_ps, b->start_ps) ?: compare_u64(a->op, b->op);
}

struct turn *order_turns(struct graph *graph, struct rank_map map)
{
	struct turn *turns = calloc(graph->ops.count + 1, sizeof(*turns));
	struct dependency *edges = graph->dependencies.items;
	size_t nr_edges = graph->dependencies.count, edge = 0;

	if (!turns)
		return NULL;
	array_sort(&graph->dependencies, compare_dependencies);

	for (uint32_t op = 0; op < graph->ops.count; op++) {
		struct turn *turn = &turns[op];

		turn->op = op;
		turn->first_dependency = edge;
		for (; edge < nr_edges && edges[edge].after == op; edge++)
			turn->start_ps = max_u64(turn->start_ps,
						 end_ps(&turns[edges[edge].before], graph, map));
		turn->end_dependency = edge;
	}
	qsort(turns, graph->ops.count, sizeof(*turns), compare_turns);
	return turns;
}
