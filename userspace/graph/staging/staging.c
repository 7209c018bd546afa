// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A transfer becomes slices. Each waits for its slot, is stored into it, and is copied
 * out on arrival, which frees the slot. With STAGING_HOST the slots are in host memory,
 * and the slice is first copied into one at the sender.
 */
#include "graph/staging/staging.h"

#include "graph/staging/order.h"
#include "graph/staging/rings.h"
#include "util/macros.h"

struct stager {
	struct ring_rules rules;
	const struct graph *direct;
	struct graph staged;
	struct rings rings;
	uint32_t *end_of; /* by direct operation: the staged one that ends when it would */
	uint32_t *freed_by; /* by slot: the copy out of its latest slice */
};

struct slice {
	const struct turn *turn;
	const struct op *transfer;
	struct ring *ring;
	uint64_t offset; /* in the transfer */
	uint64_t bytes;
	uint32_t previous; /* ends once the transfer's slice before could have left, or NO_OP */
};

static void inherit_dependencies(struct stager *stager, const struct turn *turn, uint32_t op)
{
	const struct dependency *edges = stager->direct->dependencies.items;

	for (uint32_t i = turn->first_dependency; i < turn->end_dependency; i++)
		graph_depend(&stager->staged, stager->end_of[edges[i].before], op);
}

static uint32_t *freer_of(struct stager *stager, const struct ring *ring, uint32_t slice)
{
	return &stager->freed_by[ring->first_slot + slice % ring->slots];
}

static uint32_t start_with_slice(struct stager *stager, const struct slice *slice, uint32_t op)
{
	const struct ring *ring = slice->ring;

	if (slice->previous == NO_OP)
		inherit_dependencies(stager, slice->turn, op);
	else
		graph_depend(&stager->staged, slice->previous, op);
	if (ring->slices_sent >= ring->slots)
		graph_depend(&stager->staged, *freer_of(stager, ring, ring->slices_sent), op);
	return op;
}

/* Returns the copy out of the slot. */
static uint32_t send_slice(struct stager *stager, const struct slice *slice)
{
	struct graph *staged = &stager->staged;
	const struct op *transfer = slice->transfer;
	const struct ring *ring = slice->ring;
	uint64_t in_ring = ring->slices_sent % ring->slots * ring->slot_bytes, bytes = slice->bytes;
	struct location from = location_after(transfer->from, slice->offset);
	struct location to = location_after(transfer->to, slice->offset);
	struct location slot = location_at(to.gpu, BUFFER_RING, ring->offset + in_ring);
	struct location twin = location_at(from.gpu, BUFFER_RING, ring->host_offset + in_ring);
	struct op store = *transfer;
	uint32_t copy_in, send, copy_out;

	store.from = ring->mode == STAGING_HOST ? twin : from;
	store.to = slot;
	store.bytes = bytes;
	store.in_order = false;
	if (ring->mode == STAGING_HOST) {
		copy_in = graph_to_host(staged, from, twin, bytes);
		start_with_slice(stager, slice, copy_in);
		send = graph_add(staged, store);
		graph_depend(staged, copy_in, send);
		copy_out = graph_from_host(staged, slot, to, bytes);
	} else {
		send = graph_add(staged, store);
		start_with_slice(stager, slice, send);
		copy_out = graph_copy(staged, slot, to, bytes);
	}
	graph_depend(staged, send, copy_out);
	return copy_out;
}

/*
 * A port serves all that is ready in turn. Slices that were ready together would so
 * arrive together, and leave the link idle until their slots came free.
 */
static uint32_t pace_slice(struct stager *stager, const struct slice *slice)
{
	uint64_t duration_ps = sending_ps(stager->rules.map, slice->transfer, slice->bytes);
	uint32_t wait = graph_wait(&stager->staged, slice->transfer->from.gpu, duration_ps);

	return start_with_slice(stager, slice, wait);
}

/* The latest @slices of @ring have all been copied out once this ends. */
static uint32_t join_slices(struct stager *stager, const struct ring *ring, uint32_t slices,
			    uint32_t receiver)
{
	uint32_t join;

	if (slices == 1)
		return *freer_of(stager, ring, ring->slices_sent - 1);
	join = graph_wait(&stager->staged, receiver, 0);
	for (uint32_t i = 1; i <= min_u64(slices, ring->slots); i++)
		graph_depend(&stager->staged, *freer_of(stager, ring, ring->slices_sent - i), join);
	return join;
}

static uint32_t stage_transfer(struct stager *stager, const struct turn *turn)
{
	const struct op *transfer = &stager->direct->ops.items[turn->op];
	struct ring *ring = &stager->rings.list.items[stager->rings.of_transfer[turn->op]];
	struct slice slice = { turn, transfer, ring, .previous = NO_OP };
	uint32_t first = ring->slices_sent;

	while (slice.offset < transfer->bytes) {
		uint32_t copy_out;

		slice.bytes = min_u64(transfer->bytes - slice.offset, ring->slot_bytes);
		copy_out = send_slice(stager, &slice);
		slice.offset += slice.bytes;
		if (slice.offset < transfer->bytes)
			slice.previous = pace_slice(stager, &slice);
		*freer_of(stager, ring, ring->slices_sent++) = copy_out;
	}
	return join_slices(stager, ring, ring->slices_sent - first, transfer->to.gpu);
}

static uint32_t stage_op(struct stager *stager, const struct turn *turn)
{
	const struct op *op = &stager->direct->ops.items[turn->op];
	uint32_t same;

	if (op->kind == OP_TRANSFER &&
	    ring_mode(&stager->rules, op->from.gpu, op->to.gpu) != STAGING_DIRECT)
		return stage_transfer(stager, turn);
	same = graph_add(&stager->staged, *op);
	inherit_dependencies(stager, turn, same);
	return same;
}

static int stage_all(struct stager *stager, struct graph *direct, struct error *error)
{
	struct turn *turns;

	if (rings_plan(&stager->rings, direct, &stager->rules, error))
		return -1;
	stager->end_of = calloc(direct->ops.count + 1, sizeof(*stager->end_of));
	stager->freed_by = calloc(stager->rings.nr_slots + 1, sizeof(*stager->freed_by));
	if (!stager->end_of || !stager->freed_by)
		return error_no_memory(error);
	turns = order_turns(direct, stager->rules.map);
	if (!turns)
		return error_no_memory(error);

	for (size_t i = 0; i < direct->ops.count; i++)
		stager->end_of[turns[i].op] = stage_op(stager, &turns[i]);
	free(turns);
	return graph_finish(&stager->staged, error);
}

bool staging_applies(const struct graph *graph, struct rank_map map)
{
	struct ring_rules rules = ring_rules_of(graph, map);

	for (uint32_t rank = 1; rank < graph->gpus && !graph->sender.is_staged; rank++)
		if (ring_mode(&rules, 0, rank) != STAGING_DIRECT)
			return true;
	return false;
}

static int refuse_fetches_by_host(const struct graph *graph, struct rank_map map,
				  struct error *error)
{
	array_for_each(op, &graph->ops)
		if ((op->kind == OP_READ || op->kind == OP_ATOMIC) &&
		    map.settings->nic.path == NIC_BY_HOST &&
		    rank_map_network(map, op->from.gpu, op->to.gpu) == NETWORK_SCALE_OUT)
			return error_bad_input(
				error,
				"nic.path=host: without GPUDirect a NIC can neither read a GPU's memory nor change it atomically; use another nic.path");
	return 0;
}

static int stage(struct graph *graph, struct rank_map map, bool registered, struct error *error)
{
	struct stager stager = { ring_rules_of(graph, map), graph, .rings.registered = registered };
	int result;

	if (!staging_applies(graph, map))
		return 0;
	if (refuse_fetches_by_host(graph, map, error))
		return -1;
	if (graph->has_groups)
		return error_bad_input(
			error,
			"staging: sums and multicasts in the switch use no rings; use another --algo, or staging=direct");

	graph_init(&stager.staged, graph->gpus, graph->keeps_expectations);
	result = stage_all(&stager, graph, error);
	rings_free(&stager.rings);
	free(stager.end_of);
	free(stager.freed_by);

	stager.staged.sender = graph->sender;
	stager.staged.expectations = graph->expectations;
	graph->expectations.items = NULL;
	stager.staged.members = graph->members;
	graph->members.items = NULL;
	graph_free(graph);
	*graph = stager.staged;
	return result;
}

int staging_apply(struct graph *graph, struct rank_map map, struct error *error)
{
	return stage(graph, map, false, error);
}

int staging_apply_registered(struct graph *graph, struct rank_map map, struct error *error)
{
	return stage(graph, map, true, error);
}

/* No peer stores to these ranges any more, but the buffers must keep their sizes. */
static void make_transfers_local(struct graph *placed, const struct ring_rules *rules)
{
	for (size_t i = 0, count = placed->ops.count; i < count; i++) {
		struct op *op = &placed->ops.items[i];
		struct location source = op->from;
		bool is_import = op->kind == OP_IMPORT;

		if (!op_is_remote(op) ||
		    ring_mode(rules, op->from.gpu, op->to.gpu) == STAGING_DIRECT)
			continue;
		*op = (struct op){ op->to, op->to, { op->bytes }, .kind = OP_COPY };
		if (!is_import)
			graph_copy(placed, source, source, op->bytes);
	}
}

static void register_ring(struct graph *placed, uint32_t source, uint32_t destination,
			  const struct ring_rules *rules)
{
	struct ring ring = ring_registered(source, destination, placed->gpus, rules);
	uint64_t sent_from = ring.mode == STAGING_HOST ? ring.host_offset : 0;

	if (ring.mode != STAGING_DIRECT)
		graph_transfer(placed, location_at(source, BUFFER_RING, sent_from),
			       location_at(destination, BUFFER_RING, ring.offset),
			       rules->settings.size, 0);
}

int staging_register(struct graph *placed, struct rank_map map, struct error *error)
{
	struct ring_rules rules = ring_rules_of(placed, map);

	if (!staging_applies(placed, map))
		return 0;
	make_transfers_local(placed, &rules);
	placed->sparse_bytes = 0;
	for (uint32_t source = 0; source < placed->gpus; source++)
		for (uint32_t destination = 0; destination < placed->gpus; destination++)
			if (source != destination)
				register_ring(placed, source, destination, &rules);
	return graph_finish(placed, error);
}
