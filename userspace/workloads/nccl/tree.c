// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * NCCL's double binary tree is one of nodes. Half of the channels take each of the two trees, and
 * sum their data on the way up and hand it out on the way down.
 */
#include "workloads/double_tree.h"
#include "workloads/nccl/algorithms.h"

/* A block's threads are split between the way up and the way down. Under NVLS most of them copy. */
#define WARPS 20
#define WARPS_OF_A_HALF 10
#define WARPS_UP_FROM_SWITCH 5
#define WARPS_DOWN_TO_SWITCH 4

struct vertex {
	uint32_t rank;
	uint32_t nr_children;
	struct vertex *children[MAX_PEERS];
	struct bounds *block; /* of its node, or NULL */
	struct connection connection; /* with its parent, first up and then down */
	bool has_parent;
};

static struct location at(const struct vertex *vertex, enum buffer buffer)
{
	return location_at(vertex->rank, buffer, 0);
}

static uint32_t series_between(const struct climb *climb, struct location from, struct location to)
{
	return launch_series(climb->launch, from, to, climb->span, climb->slices);
}

/* Where child @index of @vertex leaves its sum. */
static struct location landing_of(const struct climb *climb, const struct vertex *vertex,
				  uint32_t index)
{
	return location_at(vertex->rank, BUFFER_LANDING, index * climb->size);
}

static void add_term(const struct climb *climb, struct block *block, enum op_kind kind,
		     struct location from, struct location to)
{
	block_work(block, op_between(kind, from, to), series_between(climb, from, to), 0);
}

/* The few threads of a head move the slices of its node and of each child in turn. */
static void open_block(const struct climb *climb, const struct vertex *vertex, struct block *block,
		       uint32_t warps_of_a_head)
{
	block_open(block, climb->launch, vertex->rank, climb->channel, climb->slices);
	block->rate = block->rate * (vertex->block ? warps_of_a_head : WARPS_OF_A_HALF) / WARPS;
	if (vertex->block)
		block->copy_bytes = (1 + vertex->nr_children) *
				    min_u64(climb->span.bytes, climb->launch->slice_bytes);
	if (vertex->has_parent)
		block->lead_ps = vertex->nr_children * climb->skew_ps;
}

/* Sums all below @vertex into its output, and sends that to @landing unless it is the root. */
static struct bounds sum_up(const struct climb *climb, struct vertex *vertex,
			    const struct location *landing)
{
	struct location sum = at(vertex, vertex->block || vertex->nr_children ? BUFFER_OUTPUT :
										BUFFER_INPUT);
	struct block block;

	for (uint32_t i = 0; i < vertex->nr_children; i++) {
		struct location place = landing_of(climb, vertex, i);

		sum_up(climb, vertex->children[i], &place);
	}
	open_block(climb, vertex, &block, WARPS_UP_FROM_SWITCH);
	if (vertex->block)
		block_follow(&block, *vertex->block);
	else if (vertex->nr_children)
		add_term(climb, &block, OP_COPY, at(vertex, BUFFER_INPUT), sum);
	for (uint32_t i = 0; i < vertex->nr_children; i++) {
		block_receive(&block, &vertex->children[i]->connection);
		add_term(climb, &block, OP_REDUCE, landing_of(climb, vertex, i), sum);
	}
	if (landing) {
		vertex->connection =
			(struct connection){ .series = series_between(climb, sum, *landing) };
		block_send(&block, &vertex->connection);
	}
	return block_close(&block);
}

/* The root takes the result from the block that has @summed it, any other from its parent. */
static void hand_down(const struct climb *climb, struct vertex *vertex, const struct bounds *summed)
{
	struct block block;

	open_block(climb, vertex, &block, WARPS_DOWN_TO_SWITCH);
	if (summed)
		block_follow(&block, *summed);
	else
		block_receive(&block, &vertex->connection);
	for (uint32_t i = 0; i < vertex->nr_children; i++) {
		struct vertex *child = vertex->children[i];

		child->connection = (struct connection){
			.series = series_between(climb, at(vertex, BUFFER_OUTPUT),
						 at(child, BUFFER_OUTPUT))
		};
		block_send(&block, &child->connection);
	}
	block_close(&block);
	if (vertex->block)
		*vertex->block = block.bounds;
	for (uint32_t i = 0; i < vertex->nr_children; i++)
		hand_down(climb, vertex->children[i], NULL);
}

static void adopt(struct vertex *parent, struct vertex *child)
{
	parent->children[parent->nr_children++] = child;
	child->has_parent = true;
}

void tree_climb(const struct climb *climb)
{
	const struct comm *comm = climb->launch->comm;
	/* Node after node, each with its head first. */
	struct vertex vertices[POD_MAX_GPUS];
	struct vertex *root = &vertices[comm->first[tree_member(0, comm->nodes, climb->second)]];
	struct bounds summed;

	for (uint32_t node = 0; node < comm->nodes; node++) {
		struct vertex *head = &vertices[comm->first[node]];

		for (uint32_t local = 0; local < comm_local_ranks(comm, node); local++) {
			head[local] = (struct vertex){ .rank = comm_rank(comm, node,
									 climb->head + local) };
			if (local && !climb->blocks)
				adopt(&head[local - 1], &head[local]);
		}
		head->block = climb->blocks ? &climb->blocks[node] : NULL;
	}
	for (uint32_t place = 1; place < comm->nodes; place++) {
		uint32_t parent = tree_parent(place, comm->nodes);

		adopt(&vertices[comm->first[tree_member(parent, comm->nodes, climb->second)]],
		      &vertices[comm->first[tree_member(place, comm->nodes, climb->second)]]);
	}
	summed = sum_up(climb, root, NULL);
	hand_down(climb, root, &summed);
}

void nccl_tree(struct launch *launch, const struct tuning *tuning, struct workload *workload)
{
	struct span whole = { 0, workload->size };
	struct climb climb = { .launch = launch, .size = whole.bytes };
	uint32_t rings = tuner_rings(launch->comm);

	climb.slices = launch_slices(launch, largest_part(whole.bytes, tuning->channels),
				     tuning->chunk);
	workload->chunks = climb.slices;
	for (; climb.channel < tuning->channels; climb.channel++) {
		climb.head = climb.channel % rings;
		climb.second = climb.channel / rings % 2;
		climb.span = nth_part(whole, climb.channel, tuning->channels);
		tree_climb(&climb);
	}
}
