// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/stock.h"

/* Of graphs that may come again. */
#define MAX_KEPT_BYTES (64 << 20)

int stock_init(struct stock *stock, const struct replica *replica, struct placement_request pod,
	       struct error *error)
{
	const struct routine *routine = replica_routine(replica);

	*stock = (struct stock){
		.replica = replica,
		.placements = calloc(routine->buffer_sets + 1, sizeof(struct placement *)),
		.by_shape = calloc(routine->shapes.count + 1, sizeof(struct built *)),
	};
	if (!stock->placements || !stock->by_shape)
		return error_no_memory(error);
	for (uint32_t set = 0; set <= routine->buffer_sets; set++) {
		pod.graph = replica_buffers(replica, set);
		stock->placements[set] = placement_create(&pod, error);
		if (!stock->placements[set])
			return -1;
		pod.beside = stock->placements[set];
	}
	return 0;
}

static void discard(struct stock *stock, uint32_t shape)
{
	struct built *built = stock->by_shape[shape];

	if (!built)
		return;
	page_uses_free(&built->uses);
	graph_free(&built->own_graph);
	array_free(&built->own_targets);
	free(built);
	stock->by_shape[shape] = NULL;
}

/* The placements go with the pod. */
void stock_free(struct stock *stock)
{
	for (uint32_t shape = 0;
	     stock->by_shape && shape < replica_routine(stock->replica)->shapes.count; shape++)
		discard(stock, shape);
	array_free(&stock->kept);
	free(stock->by_shape);
	free(stock->placements);
}

static void discard_idle(struct stock *stock)
{
	size_t count = 0;

	array_for_each(shape, &stock->kept) {
		if (stock->by_shape[*shape]->users)
			stock->kept.items[count++] = *shape;
		else
			discard(stock, *shape);
	}
	stock->kept.count = count;
	stock->kept_bytes = 0;
}

static int keep(struct stock *stock, const struct built *built, struct error *error)
{
	const struct graph *graph = built->graph;

	if (stock->kept_bytes > MAX_KEPT_BYTES)
		discard_idle(stock);
	stock->kept_bytes += sizeof(*built) +
			     (graph->ops.room + graph->strands.count) *
				     (sizeof(struct op) + sizeof(struct target)) +
			     graph->dependencies.room * sizeof(struct dependency) +
			     graph->expectations.room * sizeof(struct expectation);
	return array_append(&stock->kept, built->shape) ? 0 : error_no_memory(error);
}

static int build(struct stock *stock, uint32_t iteration, struct built *built, struct error *error)
{
	const struct replica *replica = stock->replica;
	const struct routine *routine = replica_routine(replica);

	built->placement = stock->placements[routine->shapes.items[built->shape].buffers];
	if (!routine->ops) {
		built->graph = &replica->workload->graph;
		built->targets = placement_targets(built->placement);
		return 0;
	}
	built->graph = &built->own_graph;
	if (replica_build(replica, iteration, built->shape, &built->own_graph, error) ||
	    placement_resolve(built->placement, built->graph, &built->own_targets, error))
		return -1;
	built->targets = built->own_targets.items;
	return replica_varies(replica, built->shape) ? 0 : keep(stock, built, error);
}

struct built *stock_take(struct stock *stock, uint32_t iteration, uint32_t shape,
			 struct error *error)
{
	struct built *built = stock->by_shape[shape];

	if (!built) {
		built = calloc(1, sizeof(*built));
		if (!built) {
			(void)error_no_memory(error);
			return NULL;
		}
		stock->by_shape[shape] = built;
		built->shape = shape;
		if (build(stock, iteration, built, error))
			return NULL;
		built->bytes_sent = graph_bytes_sent(built->graph);
	}
	built->users++;
	return built;
}

void stock_return(struct stock *stock, struct built *built)
{
	if (!--built->users && replica_varies(stock->replica, built->shape))
		discard(stock, built->shape);
}
