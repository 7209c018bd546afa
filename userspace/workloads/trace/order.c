// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Puts the nodes of all ranks into one order, in which each comes after all that it waits for, and
 * makes them phases. The calls of an operation act as one node, that of its first member.
 *
 * Resources are served by rough times. So their order is the same with Link MMUs and without.
 */
#include "util/heap.h"
#include "workloads/channels.h"
#include "workloads/trace/trace.h"

#define NO_PHASE UINT32_MAX

struct vertex {
	union {
		struct { /* until it is placed: the waits that are left */
			uint32_t sure;
			uint32_t guessed;
		};
		uint64_t end_ps; /* roughly */
	};
	uint32_t phase; /* that ends it, or NO_PHASE if nothing comes before that */
	uint32_t end_follower : 31;
	uint32_t is_placed : 1;
};

struct candidate {
	uint64_t ready_ps;
	uint32_t position; /* in its rank */
	uint32_t node;
};

ARRAY_STRUCT(candidates, struct candidate);

struct orderer {
	struct traced_job *trace;
	const struct capture *capture;
	struct routine *routine;
	struct vertex *vertices;
	struct node_wait *followers;
	struct candidates ready;
	struct candidates guessing; /* only guesses hold these back */
	uint32_t resources[POD_MAX_GPUS][RESOURCES]; /* the last node of each */

	ARRAY(uint32_t) phases; /* that the node at hand waits for */
};

/* Goes through what the members of a node wait for. */
struct causes {
	uint32_t member;
	uint32_t wait;
	bool has_arrived;
	struct node_wait cause; /* the one at hand */
};

static bool comes_before(const struct candidate *a, const struct candidate *b)
{
	return (compare_u64(a->ready_ps, b->ready_ps)	      ?:
			compare_u64(a->position, b->position) ?:
								compare_u64(a->node, b->node)) < 0;
}

static const struct trace_node *node_at(const struct orderer *orderer, uint32_t node)
{
	return &orderer->capture->nodes.items[node];
}

static struct operation *operation_of(const struct orderer *orderer, uint32_t node)
{
	return &orderer->trace->operations.items[node_at(orderer, node)->operation];
}

static uint32_t leader_of(const struct orderer *orderer, uint32_t node)
{
	return node_at(orderer, node)->kind == NODE_CALL ? operation_of(orderer, node)->node : node;
}

static uint32_t next_member(const struct orderer *orderer, uint32_t node)
{
	return node_at(orderer, node)->kind == NODE_CALL ? node_at(orderer, node)->next_member :
							   NO_NODE;
}

static struct causes causes_of(const struct orderer *orderer, uint32_t node)
{
	return (struct causes){ .member = node, .wait = node_at(orderer, node)->first_wait };
}

static bool next_cause(const struct orderer *orderer, struct causes *causes)
{
	struct node_wait *cause = &causes->cause;

	if (node_at(orderer, causes->member)->kind == NODE_ARRIVAL && !causes->has_arrived) {
		causes->has_arrived = true;
		*cause = (struct node_wait){ operation_of(orderer, causes->member)->node,
					     orderer->trace->stands_in };
		return true;
	}
	while (causes->wait == node_end_wait(orderer->capture, causes->member)) {
		causes->member = next_member(orderer, causes->member);
		if (causes->member == NO_NODE)
			return false;
		causes->wait = node_at(orderer, causes->member)->first_wait;
	}
	*cause = orderer->capture->waits.items[causes->wait++];
	cause->node = leader_of(orderer, cause->node);
	return true;
}

static uint32_t first_follower(const struct orderer *orderer, uint32_t node)
{
	return node ? orderer->vertices[node - 1].end_follower : 0;
}

static int list_followers(struct orderer *orderer, struct error *error)
{
	uint32_t nodes = orderer->capture->nodes.count, total = 0;
	struct vertex *vertices = orderer->vertices;

	for (uint32_t node = 0; node < nodes; node++) {
		if (leader_of(orderer, node) != node)
			continue;
		for (struct causes all = causes_of(orderer, node); next_cause(orderer, &all);) {
			vertices[all.cause.node].end_follower++;
			vertices[node].guessed += all.cause.is_guess;
			vertices[node].sure += !all.cause.is_guess;
		}
	}
	for (uint32_t node = 0; node < nodes; node++) {
		total += vertices[node].end_follower;
		vertices[node].end_follower = total - vertices[node].end_follower;
	}
	orderer->followers = calloc(total + 1, sizeof(*orderer->followers));
	if (!orderer->followers)
		return error_no_memory(error);
	for (uint32_t node = 0; node < nodes; node++) {
		if (leader_of(orderer, node) != node)
			continue;
		for (struct causes all = causes_of(orderer, node); next_cause(orderer, &all);)
			orderer->followers[vertices[all.cause.node].end_follower++] =
				(struct node_wait){ node, all.cause.is_guess };
	}
	return 0;
}

/* For a node whose sure waits are over. Returns false without memory. */
static bool offer(struct orderer *orderer, uint32_t node)
{
	const struct captured_rank *rank =
		&orderer->capture->ranks
			 .items[orderer->trace->stands_in ? 0 : node_at(orderer, node)->rank];
	struct candidate candidate = { 0, node - rank->first_node, node };

	if (orderer->vertices[node].guessed)
		return heap_push(&orderer->guessing, candidate, comes_before);
	for (struct causes all = causes_of(orderer, node); next_cause(orderer, &all);)
		candidate.ready_ps = max_u64(candidate.ready_ps,
					     orderer->vertices[all.cause.node].end_ps);
	return heap_push(&orderer->ready, candidate, comes_before);
}

static bool wait_for(struct orderer *orderer, uint32_t node, uint64_t *start_ps)
{
	const struct vertex *vertex = &orderer->vertices[node];

	if (!vertex->is_placed)
		return true;
	*start_ps = max_u64(*start_ps, vertex->end_ps);
	return vertex->phase == NO_PHASE || array_append(&orderer->phases, vertex->phase);
}

/* Leaves each phase that @node waits for once in orderer->phases. Returns false without memory. */
static bool gather_waits(struct orderer *orderer, uint32_t node, uint64_t *start_ps)
{
	orderer->phases.count = 0;
	for (struct causes all = causes_of(orderer, node); next_cause(orderer, &all);)
		if (!wait_for(orderer, all.cause.node, start_ps))
			return false;
	for (uint32_t member = node; member != NO_NODE; member = next_member(orderer, member)) {
		const struct trace_node *own = node_at(orderer, member);
		uint32_t *last = &orderer->resources[own->rank][own->resource];

		if (own->resource == NO_RESOURCE)
			continue;
		if (*last != NO_NODE && !wait_for(orderer, *last, start_ps))
			return false;
		*last = node;
	}
	array_sort_unique(&orderer->phases, compare_u32_items);
	return true;
}

static uint32_t add_phase(struct orderer *orderer, uint64_t compute_ps, uint32_t shape)
{
	uint32_t phase = routine_add_phase(orderer->routine, compute_ps, shape);

	array_for_each(earlier, &orderer->phases)
		routine_wait(orderer->routine, *earlier);
	return phase;
}

static uint32_t add_operation(struct orderer *orderer, struct operation *operation)
{
	const uint32_t *shapes = &orderer->trace->first_shapes.items[operation->pattern];
	uint32_t copies = shapes[1] - shapes[0], phase;

	operation->phase = add_phase(orderer, 0, shapes[0]);
	if (copies == 1)
		return operation->phase;
	for (uint32_t copy = 1; copy < copies; copy++)
		add_phase(orderer, 0, shapes[0] + copy);
	phase = routine_add_phase(orderer->routine, 0, NO_SHAPE);
	for (uint32_t copy = 0; copy < copies; copy++)
		routine_wait(orderer->routine, operation->phase + copy);
	return phase;
}

static uint64_t rough_ps(const struct traced_job *trace, const struct operation *operation)
{
	const struct settings *settings = trace->request.settings;
	double ps = wire_time_ps(settings, trace_pattern(trace, operation->pattern)->bytes) /
		    settings->mmu.stations;

	return hop_latency_ps(settings) + (ps < PS_PER_SECOND ? (uint64_t)ps : PS_PER_SECOND);
}

/* Returns false without memory. */
static bool place(struct orderer *orderer, uint32_t node)
{
	const struct trace_node *own = node_at(orderer, node);
	struct vertex *vertex = &orderer->vertices[node];
	uint64_t start_ps = 0, duration_ps = own->kind == NODE_ARRIVAL ? 0 : own->duration_ps;
	struct traced_job *trace = orderer->trace;

	if (!gather_waits(orderer, node, &start_ps))
		return false;
	if (own->kind == NODE_CALL) {
		duration_ps = rough_ps(trace, operation_of(orderer, node));
		vertex->phase = add_operation(orderer, operation_of(orderer, node));
	} else if (duration_ps || orderer->phases.count > 1) {
		vertex->phase = add_phase(orderer, duration_ps, NO_SHAPE);
	} else {
		vertex->phase = orderer->phases.count ? orderer->phases.items[0] : NO_PHASE;
	}
	vertex->end_ps = start_ps + duration_ps;
	vertex->is_placed = true;
	if (own->kind == NODE_COMPUTE && duration_ps &&
	    own->rank == trace_lowest_rank(trace)->rank &&
	    !array_append(&trace->own_compute, ((struct own_compute){ vertex->phase, node })))
		return false;

	for (uint32_t i = first_follower(orderer, node); i < vertex->end_follower; i++) {
		struct node_wait wait = orderer->followers[i];
		struct vertex *follower = &orderer->vertices[wait.node];

		if (follower->is_placed)
			continue;
		follower->guessed -= wait.is_guess;
		follower->sure -= !wait.is_guess;
		if (!follower->sure && !(wait.is_guess && follower->guessed) &&
		    !offer(orderer, wait.node))
			return false;
	}
	return true;
}

static uint32_t blocker_of(const struct orderer *orderer, uint32_t node)
{
	for (struct causes all = causes_of(orderer, node); next_cause(orderer, &all);)
		if (!all.cause.is_guess && !orderer->vertices[all.cause.node].is_placed)
			return all.cause.node;
	return node;
}

/* Only an operation joins ranks, and the readers have refused any cycle within one. */
static int refuse_cycle(const struct orderer *orderer, uint32_t node, struct error *error)
{
	const struct traced_job *trace = orderer->trace;
	const struct operation *found[2];
	uint32_t hare = blocker_of(orderer, node);

	while (hare != node) {
		node = blocker_of(orderer, node);
		hare = blocker_of(orderer, blocker_of(orderer, hare));
	}
	for (size_t i = 0; i < ARRAY_SIZE(found); i++) {
		do
			node = blocker_of(orderer, node);
		while (node_at(orderer, node)->kind != NODE_CALL);
		found[i] = operation_of(orderer, node);
	}
	return error_bad_input(
		error,
		"%s: this %s and the %s at %s wait for each other in a cycle, so the job would hang",
		capture_place(&trace->capture, found[0]->file, found[0]->place).text,
		call_names[trace_pattern(trace, found[0]->pattern)->kind],
		call_names[trace_pattern(trace, found[1]->pattern)->kind],
		capture_place(&trace->capture, found[1]->file, found[1]->place).text);
}

static int place_all(struct orderer *orderer, struct error *error)
{
	uint32_t count = orderer->capture->nodes.count;

	for (uint32_t node = 0; node < count; node++)
		if (leader_of(orderer, node) == node && !orderer->vertices[node].sure &&
		    !offer(orderer, node))
			return error_no_memory(error);
	while (orderer->ready.count || orderer->guessing.count) {
		struct candidates *from = orderer->ready.count ? &orderer->ready :
								 &orderer->guessing;
		uint32_t node = from->items->node;

		heap_drop_first(from, comes_before);
		if (!orderer->vertices[node].is_placed && !place(orderer, node))
			return error_no_memory(error);
		if (routine_finish(orderer->routine, error))
			return -1;
	}
	for (uint32_t node = 0; node < count; node++)
		if (leader_of(orderer, node) == node && !orderer->vertices[node].is_placed)
			return refuse_cycle(orderer, node, error);
	return 0;
}

int trace_order(struct traced_job *trace, struct routine *routine, struct error *error)
{
	struct orderer orderer = { trace, &trace->capture, .routine = routine };
	int result;

	for (uint32_t rank = 0; rank < POD_MAX_GPUS; rank++)
		for (enum resource resource = 0; resource < RESOURCES; resource++)
			orderer.resources[rank][resource] = NO_NODE;
	orderer.vertices = calloc(trace->capture.nodes.count + 1, sizeof(*orderer.vertices));
	if (!orderer.vertices)
		return error_no_memory(error);
	result = list_followers(&orderer, error) ?: place_all(&orderer, error);
	free(orderer.vertices);
	free(orderer.followers);
	array_free(&orderer.ready);
	array_free(&orderer.guessing);
	array_free(&orderer.phases);
	return result;
}
