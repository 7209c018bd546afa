// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * NCCL's double binary tree. Each tree sums half of the data on the way up, and hands it out on
 * the way down. The leaves of one are the inner nodes of the other, so no GPU has more than two
 * children in all, and none sends or receives more than twice the size.
 */
#include "util/macros.h"
#include "workloads/builtin/algorithms.h"
#include "workloads/builtin/pipeline.h"
#include "workloads/double_tree.h"

#define TREES 2
#define MAX_CHILDREN 2

struct node {
	uint32_t gpu;
	uint32_t nr_children;
	struct node *children[MAX_CHILDREN];
	struct location landing; /* where its parent takes its sums */
	uint32_t first_fed; /* of a leaf */
};

struct tree {
	const struct pipeline *pipeline;
	struct span half;
	struct node nodes[POD_MAX_GPUS]; /* the root first */
};

/* One chunk of one channel, on its way through a tree. */
struct chunk {
	const struct tree *tree;
	uint32_t channel;
	uint32_t number;
	struct span span;
};

/* Counts each GPU's @edges, and gives each child a place of its own after its parent's @landed bytes. */
static void link_tree(struct tree *tree, uint32_t gpus, bool second, uint32_t *edges,
		      uint64_t *landed)
{
	for (uint32_t i = 0; i < gpus; i++)
		tree->nodes[i].gpu = tree_member(i, gpus, second);

	for (uint32_t i = 1; i < gpus; i++) {
		struct node *node = &tree->nodes[i], *parent = &tree->nodes[tree_parent(i, gpus)];

		parent->children[parent->nr_children++] = node;
		edges[node->gpu]++;
		edges[parent->gpu]++;
		if (parent == tree->nodes) {
			node->landing = location_at(parent->gpu, BUFFER_OUTPUT, tree->half.offset);
		} else {
			node->landing = location_at(parent->gpu, BUFFER_LANDING,
						    landed[parent->gpu]);
			landed[parent->gpu] += tree->half.bytes;
		}
	}
}

static struct location landing_of(const struct chunk *chunk, const struct node *node)
{
	return location_after(node->landing, chunk->span.offset - chunk->tree->half.offset);
}

/* Returns the operation after which the sum of @node and all below it is at its parent, or the root. */
static uint32_t sum_up(const struct chunk *chunk, const struct node *node)
{
	const struct pipeline *pipeline = chunk->tree->pipeline;
	struct location sum, term = location_at(node->gpu, BUFFER_INPUT, chunk->span.offset);
	struct graph *graph = pipeline->graph;
	uint64_t bytes = chunk->span.bytes;
	uint32_t last;

	if (!node->nr_children)
		return pipeline_fed(pipeline, node->first_fed, chunk->channel, chunk->number);

	/* The second child's sum and the node's own term are added to the first child's. */
	sum = landing_of(chunk, node->children[0]);
	last = sum_up(chunk, node->children[0]);
	if (node->nr_children > 1) {
		uint32_t first = last, second = sum_up(chunk, node->children[1]);

		last = graph_wait(graph, node->gpu, 0);
		graph_depend(graph, first, last);
		graph_depend(graph, second, last);
		last = reduce_after(graph, last, landing_of(chunk, node->children[1]), sum, bytes);
	}
	last = reduce_after(graph, last, term, sum, bytes);
	if (node == chunk->tree->nodes)
		return last;
	return pipeline_forward(pipeline, last, sum, landing_of(chunk, node), bytes,
				chunk->channel);
}

static void hand_down(const struct chunk *chunk, const struct node *node, uint32_t after)
{
	struct location from = location_at(node->gpu, BUFFER_OUTPUT, chunk->span.offset);

	for (uint32_t i = 0; i < node->nr_children; i++) {
		const struct node *child = node->children[i];
		struct location to = location_at(child->gpu, BUFFER_OUTPUT, chunk->span.offset);

		hand_down(chunk, child,
			  pipeline_forward(chunk->tree->pipeline, after, from, to,
					   chunk->span.bytes, chunk->channel));
	}
}

static void add_tree(struct tree *tree, const struct pipeline *pipeline)
{
	struct chunk chunk = { .tree = tree };

	tree->pipeline = pipeline;
	for (struct node *node = tree->nodes; node < tree->nodes + pipeline->graph->gpus; node++)
		if (!node->nr_children)
			node->first_fed = pipeline_feed(pipeline, tree->half, node->gpu,
							node->landing);

	for (chunk.channel = 0; chunk.channel < pipeline->channels; chunk.channel++) {
		for (chunk.number = 0; chunk.number < pipeline->chunks; chunk.number++) {
			chunk.span = pipeline_chunk(pipeline, tree->half, chunk.channel,
						    chunk.number);
			hand_down(&chunk, tree->nodes, sum_up(&chunk, tree->nodes));
		}
	}
}

int tree_allreduce(const struct collective *collective, const struct workload_request *request,
		   struct workload *workload, struct error *error)
{
	uint32_t gpus = request->gpus, nr_trees = min_u64(TREES, workload->size);
	uint32_t depth = 32 - __builtin_clz(gpus - 1), edges[POD_MAX_GPUS] = {};
	struct pipeline_paths paths = {
		.bytes = workload->size,
		.edges = nr_trees * 2 * (gpus - 1),
		.hops = 2 * depth,
		.converging = MAX_CHILDREN,
	};
	uint64_t landed[POD_MAX_GPUS] = {};
	struct tree trees[TREES] = {};
	struct pipeline pipeline;

	for (uint32_t i = 0; i < nr_trees; i++) {
		trees[i].half = span_part(request->settings, (struct span){ 0, workload->size }, i,
					  nr_trees);
		paths.bytes = min_u64(paths.bytes, trees[i].half.bytes);
		link_tree(&trees[i], gpus, i, edges, landed);
	}
	for (uint32_t gpu = 0; gpu < gpus; gpu++)
		paths.load = max_u64(paths.load, edges[gpu]);

	if (pipeline_init(&pipeline, &paths, request->settings, workload, error))
		return -1;
	for (uint32_t i = 0; i < nr_trees; i++)
		add_tree(&trees[i], &pipeline);
	return 0;
}
