// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "graph/graph.h"

#define MAX_OPS (1U << 28)

void graph_init(struct graph *graph, uint32_t gpus, bool keep_expectations)
{
	*graph = (struct graph){ .gpus = gpus, .keeps_expectations = keep_expectations };
}

void strands_free(struct strands *strands)
{
	(strands->free ?: free)(strands->state);
}

void graph_free(struct graph *graph)
{
	array_free(&graph->members);
	array_free(&graph->ops);
	array_free(&graph->dependencies);
	array_free(&graph->expectations);
	strands_free(&graph->strands);
}

static int check_range(struct graph *graph, struct location at, uint64_t bytes)
{
	if (at.gpu >= graph->gpus)
		return error_bad_input(&graph->error, "GPU %u is not one of the %u in the pod",
				       (unsigned int)at.gpu, graph->gpus);
	if (bytes > GRAPH_MAX_BUFFER_BYTES || at.offset + bytes > GRAPH_MAX_BUFFER_BYTES)
		return error_bad_input(&graph->error,
				       "the %s buffer of GPU %u is larger than %llu TiB",
				       buffer_name(at.buffer), (unsigned int)at.gpu,
				       GRAPH_MAX_BUFFER_BYTES >> 40);
	return 0;
}

static int check_op(struct graph *graph, const struct op *op)
{
	uint64_t bytes = op->kind == OP_WAIT ? 0 : op->bytes;

	if (graph->ops.count == MAX_OPS)
		return error_bad_input(&graph->error, "the graph has over %u operations", MAX_OPS);
	if (op->kind != OP_WAIT && !bytes)
		return error_failed(&graph->error, "an operation moves no bytes");
	if (!op->legs && (op->kind <= OP_IMPORT) == (op->from.gpu == op->to.gpu))
		return error_failed(
			&graph->error,
			"transfers, reads and atomics, and only those, must go to another GPU");
	if (check_range(graph, op->from, bytes))
		return -1;
	return check_range(graph, op->to, bytes);
}

uint32_t graph_add(struct graph *graph, struct op op)
{
	if (graph->error.status || check_op(graph, &op))
		return 0;
	if (!array_append(&graph->ops, op)) {
		(void)error_no_memory(&graph->error);
		return 0;
	}
	graph->has_groups |= op.legs;
	return graph->ops.count - 1;
}

uint32_t graph_transfer(struct graph *graph, struct location from, struct location to,
			uint64_t bytes, uint32_t channel)
{
	return graph_add(graph, (struct op){ from, to, { bytes }, channel, .kind = OP_TRANSFER });
}

uint32_t graph_copy(struct graph *graph, struct location from, struct location to, uint64_t bytes)
{
	return graph_add(graph, (struct op){ from, to, { bytes }, .kind = OP_COPY });
}

uint32_t graph_reduce(struct graph *graph, struct location from, struct location to, uint64_t bytes)
{
	return graph_add(graph, (struct op){ from, to, { bytes }, .kind = OP_REDUCE });
}

uint32_t graph_wait(struct graph *graph, uint32_t gpu, uint64_t duration_ps)
{
	return graph_add(graph, op_wait(gpu, duration_ps));
}

uint32_t graph_import(struct graph *graph, uint32_t gpu, struct location range, uint64_t bytes)
{
	struct location importer = location_at(gpu, BUFFER_INPUT, 0);

	return graph_add(graph, (struct op){ importer, range, { bytes }, .kind = OP_IMPORT });
}

uint32_t graph_to_host(struct graph *graph, struct location from, struct location to,
		       uint64_t bytes)
{
	return graph_add(graph, (struct op){ from, to, { bytes }, .kind = OP_TO_HOST });
}

uint32_t graph_from_host(struct graph *graph, struct location from, struct location to,
			 uint64_t bytes)
{
	return graph_add(graph, (struct op){ from, to, { bytes }, .kind = OP_FROM_HOST });
}

void graph_link(struct graph *graph, struct dependency dependency)
{
	if (!graph->error.status && !array_append(&graph->dependencies, dependency))
		(void)error_no_memory(&graph->error);
}

static void add_dependency(struct graph *graph, uint32_t before, uint32_t after)
{
	graph_link(graph, (struct dependency){ .before = before, .after = after });
}

static bool are_members(const struct location *members, uint32_t count, uint32_t starter)
{
	for (uint32_t i = 1; i < count; i++)
		if (members[i].gpu <= members[i - 1].gpu)
			return false;
	return count > 1 || (count && members->gpu != starter);
}

/* Adds a leg between @here and each member, and returns the first. */
static uint32_t add_legs(struct graph *graph, struct op op, struct location here,
			 const struct location *members, uint32_t count)
{
	uint32_t first = graph->ops.count;

	if (!graph->error.status && !are_members(members, count, here.gpu))
		error_set(&graph->error, STATUS_FAILED,
			  "a group needs another GPU, and each member once, by rank");
	op.legs = count;
	for (uint32_t leg = 0; leg < count; leg++) {
		op.leg = leg;
		op.from = op.kind == OP_SUM ? members[leg] : here;
		op.to = op.kind == OP_SUM ? here : members[leg];
		graph_add(graph, op);
	}
	return first;
}

uint32_t graph_multicast(struct graph *graph, struct location from, const struct location *to,
			 uint32_t count, uint64_t bytes, uint32_t channel)
{
	struct op op = { .bytes = bytes, .channel = channel, .kind = OP_MULTICAST };

	return add_legs(graph, op, from, to, count);
}

uint32_t graph_switch_sum(struct graph *graph, const struct location *from, uint32_t count,
			  struct location to, uint64_t bytes, uint32_t channel)
{
	struct op op = { .bytes = bytes, .channel = channel, .kind = OP_LOAD };
	uint32_t loads = add_legs(graph, op, to, from, count), contributions;

	op.kind = OP_SUM;
	contributions = add_legs(graph, op, to, from, count);
	for (uint32_t leg = 0; leg < count; leg++)
		add_dependency(graph, loads + leg, contributions + leg);
	return contributions + count - 1;
}

void graph_depend(struct graph *graph, uint32_t before, uint32_t after)
{
	if (graph->error.status)
		return;
	if (after >= graph->ops.count || before >= graph_first_leg(graph, after)) {
		error_set(&graph->error, STATUS_FAILED, "operation %u cannot wait for %u", after,
			  before);
		return;
	}
	add_dependency(graph, graph_last_leg(graph, before), graph_first_leg(graph, after));
}

void graph_keep_order(struct graph *graph, uint32_t transfer)
{
	if (!graph->error.status)
		graph->ops.items[transfer].in_order = true;
}

void graph_expect(struct graph *graph, struct location at, struct location from, uint64_t bytes)
{
	struct expectation expectation = { at, from, bytes };

	if (!graph->keeps_expectations || graph->error.status || check_range(graph, at, bytes) ||
	    check_range(graph, from, bytes))
		return;
	if (!array_append(&graph->expectations, expectation))
		(void)error_no_memory(&graph->error);
}

int graph_finish(const struct graph *graph, struct error *error)
{
	return error_pass_on(&graph->error, error);
}

static void write_out_series(struct graph *graph, const struct strands *strands)
{
	for (uint32_t strand = 0; strand < strands->count; strand++) {
		struct op op;

		for (uint32_t index = 0;
		     !graph->error.status && strands->make_op(strands->state, strand, index, &op);
		     index++) {
			uint32_t number = graph_add(graph, op);

			if (index)
				graph_depend(graph, number - 1, number);
		}
	}
}

/* @numbers has room for what each operation becomes, in an even lap and in an odd one. */
static void write_out_laps(struct graph *graph, const struct graph *laps, uint32_t *numbers)
{
	const struct strands *strands = &laps->strands;

	for (uint32_t lap = 0; !graph->error.status; lap++) {
		uint32_t *now = numbers + (size_t)(lap % 2) * strands->count;
		uint32_t *before = numbers + (size_t) !(lap % 2) * strands->count;
		size_t first = graph->ops.count;
		struct op op;

		for (uint32_t i = 0; i < strands->count; i++)
			if (strands->make_op(strands->state, i, lap, &op))
				now[i] = graph_add(graph, op);
		if (graph->ops.count == first)
			return;
		array_for_each(edge, &laps->dependencies)
			if (lap < strands->laps[edge->after] && lap >= edge->spans_laps)
				graph_link(graph,
					   (struct dependency){
						   .before = (edge->spans_laps ? before :
										 now)[edge->before],
						   .after = now[edge->after],
						   .when_sent = edge->when_sent,
					   });
	}
}

int graph_write_out(struct graph *graph, struct error *error)
{
	struct graph lazy = { .dependencies = graph->dependencies, .strands = graph->strands };
	uint32_t *numbers;

	if (!lazy.strands.count)
		return 0;
	graph->strands = (struct strands){};
	graph->dependencies = (typeof(graph->dependencies)){};
	graph->ops.count = 0;
	numbers = calloc(lazy.strands.count, 2 * sizeof(*numbers));
	if (!numbers)
		(void)error_no_memory(&graph->error);
	else if (lazy.strands.laps)
		write_out_laps(graph, &lazy, numbers);
	else
		write_out_series(graph, &lazy.strands);
	free(numbers);
	graph_free(&lazy);
	return graph_finish(graph, error);
}

bool graph_next_op(const struct graph *graph, struct op_cursor *cursor, struct op *op)
{
	const struct strands *strands = &graph->strands;

	if (!strands->count && cursor->index < graph->ops.count) {
		*op = graph->ops.items[cursor->index++];
		return true;
	}
	for (; cursor->strand < strands->count; cursor->strand++, cursor->index = 0)
		if (strands->make_op(strands->state, cursor->strand, cursor->index++, op))
			return true;
	return false;
}

uint64_t graph_bytes_sent(const struct graph *graph)
{
	uint64_t bytes = 0;

	if (graph->strands.count)
		return graph->strands.bytes_sent;
	array_for_each(op, &graph->ops)
		bytes += op_is_remote(op) ? op->bytes : 0;
	return bytes;
}

const char *buffer_name(enum buffer buffer)
{
	static const char *const names[BUFFER_COUNT] = {
		[BUFFER_INPUT] = "input",     [BUFFER_OUTPUT] = "output",
		[BUFFER_SCRATCH] = "scratch", [BUFFER_LANDING] = "landing",
		[BUFFER_RING] = "ring",	      [BUFFER_COMMON] = "input",
		[BUFFER_FIFO] = "NCCL",
	};

	return names[buffer];
}
