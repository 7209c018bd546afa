// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/graph_cache.h"

/* Of graphs that may come again. */
#define MAX_KEPT_BYTES (64 << 20)

int graph_cache_init(struct graph_cache *cache, const struct replica *replica,
		     struct placement_request request, struct error *error)
{
	const struct routine *routine = replica_routine(replica);

	*cache = (struct graph_cache){
		.replica = replica,
		.placements = calloc(routine->buffer_sets + 1, sizeof(struct placement *)),
		.by_shape = calloc(routine->shapes.count + 1, sizeof(struct cached_graph *)),
	};
	if (!cache->placements || !cache->by_shape)
		return error_no_memory(error);
	for (uint32_t set = 0; set <= routine->buffer_sets; set++) {
		request.graph = replica_buffers(replica, set);
		cache->placements[set] = placement_create(&request, error);
		if (!cache->placements[set])
			return -1;
		request.beside = cache->placements[set];
	}
	return 0;
}

static void discard(struct graph_cache *cache, uint32_t shape)
{
	struct cached_graph *cached = cache->by_shape[shape];

	if (!cached)
		return;
	page_uses_free(&cached->uses);
	graph_free(&cached->own_graph);
	array_free(&cached->own_targets);
	free(cached);
	cache->by_shape[shape] = NULL;
}

/* The placements go with the pod. */
void graph_cache_free(struct graph_cache *cache)
{
	for (uint32_t shape = 0;
	     cache->by_shape && shape < replica_routine(cache->replica)->shapes.count; shape++)
		discard(cache, shape);
	array_free(&cache->kept);
	free(cache->by_shape);
	free(cache->placements);
}

static void discard_idle(struct graph_cache *cache)
{
	size_t count = 0;

	array_for_each(shape, &cache->kept) {
		if (cache->by_shape[*shape]->users)
			cache->kept.items[count++] = *shape;
		else
			discard(cache, *shape);
	}
	cache->kept.count = count;
	cache->kept_bytes = 0;
}

static int keep(struct graph_cache *cache, const struct cached_graph *cached, struct error *error)
{
	const struct graph *graph = cached->graph;

	if (cache->kept_bytes > MAX_KEPT_BYTES)
		discard_idle(cache);
	cache->kept_bytes += sizeof(*cached) +
			     (graph->ops.room + graph->strands.count) *
				     (sizeof(struct op) + sizeof(struct target)) +
			     graph->dependencies.room * sizeof(struct dependency) +
			     graph->expectations.room * sizeof(struct expectation);
	return array_append(&cache->kept, cached->shape) ? 0 : error_no_memory(error);
}

static int build(struct graph_cache *cache, uint32_t iteration, struct cached_graph *cached,
		 struct error *error)
{
	const struct replica *replica = cache->replica;
	const struct routine *routine = replica_routine(replica);

	cached->placement = cache->placements[routine->shapes.items[cached->shape].buffers];
	if (!routine->ops) {
		cached->graph = &replica->workload->graph;
		cached->targets = placement_targets(cached->placement);
		return 0;
	}
	cached->graph = &cached->own_graph;
	if (replica_build(replica, iteration, cached->shape, &cached->own_graph, error) ||
	    placement_resolve(cached->placement, cached->graph, &cached->own_targets, error))
		return -1;
	cached->targets = cached->own_targets.items;
	return replica_varies(replica, cached->shape) ? 0 : keep(cache, cached, error);
}

struct cached_graph *graph_cache_take(struct graph_cache *cache, uint32_t iteration, uint32_t shape,
				      struct error *error)
{
	struct cached_graph *cached = cache->by_shape[shape];

	if (!cached) {
		cached = calloc(1, sizeof(*cached));
		if (!cached) {
			(void)error_no_memory(error);
			return NULL;
		}
		cache->by_shape[shape] = cached;
		cached->shape = shape;
		if (build(cache, iteration, cached, error))
			return NULL;
		cached->bytes_sent = graph_bytes_sent(cached->graph);
	}
	cached->users++;
	return cached;
}

void graph_cache_return(struct graph_cache *cache, struct cached_graph *cached)
{
	if (!--cached->users && replica_varies(cache->replica, cached->shape))
		discard(cache, cached->shape);
}
