// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads an MSCCL program, and turns each of its steps into operations of a graph. */
#include <stdio.h>

#include "graph/protocol.h"
#include "util/input.h"
#include "workloads/msccl/buffers.h"
#include "workloads/workload.h"

struct emitter {
	const struct program *program;
	const struct nccl_settings *nccl; /* NULL unless it runs under NCCL */
	struct graph *graph;
	uint64_t chunk_bytes;
	uint32_t *end_ops; /* by step: the operation whose end is the step's, or NO_OP */

	/* What the next operation waits for. */
	uint32_t awaited[EDGE_COUNT];
	unsigned int awaited_count;
};

static void append(struct emitter *emitter, uint32_t op)
{
	for (unsigned int i = 0; i < emitter->awaited_count; i++)
		graph_depend(emitter->graph, emitter->awaited[i], op);
	emitter->awaited[0] = op;
	emitter->awaited_count = 1;
}

static void await_op(struct emitter *emitter, uint32_t op)
{
	for (unsigned int i = 0; i < emitter->awaited_count; i++)
		if (emitter->awaited[i] == op)
			return;
	if (op != NO_OP)
		emitter->awaited[emitter->awaited_count++] = op;
}

static struct location locate(const struct emitter *emitter, const struct step *step,
			      struct range range)
{
	return range_location(step_block(emitter->program, step)->rank, range,
			      emitter->chunk_bytes);
}

static void emit_send(struct emitter *emitter, const struct step *step, struct location data)
{
	const struct step *receiver = &emitter->program->steps.items[step->receiver];
	struct op send = {
		.from = data,
		.to = locate(emitter, receiver, receiver->landing),
		.bytes = step->chunks * emitter->chunk_bytes,
		.channel = step_block(emitter->program, step)->channel,
		.kind = OP_TRANSFER,
	};

	if (emitter->nccl) {
		send.protocol = emitter->graph->sender.protocol;
		send.rate = emitter->nccl->channel_rate;
		append(emitter, graph_wait(emitter->graph, data.gpu,
					   protocol_step_ps(emitter->nccl, send.protocol)));
	}
	append(emitter, graph_add(emitter->graph, send));
}

static void emit_work(struct emitter *emitter, const struct step *step)
{
	const struct step_type *type = step->type;
	struct graph *graph = emitter->graph;
	struct location source = locate(emitter, step, step->source);
	struct location destination = locate(emitter, step, step->destination);
	struct location data = type->receives ? locate(emitter, step, step->landing) : source;
	uint64_t bytes = step->chunks * emitter->chunk_bytes;
	bool in_place = data.buffer == destination.buffer && data.offset == destination.offset;

	if (type->receives && type->reads)
		append(emitter, graph_reduce(graph, source, data, bytes));
	if (type->accumulates)
		append(emitter, graph_reduce(graph, data, destination, bytes));
	else if (type->stores && !in_place)
		append(emitter, graph_copy(graph, data, destination, bytes));
	if (type->sends)
		emit_send(emitter, step, data);
}

static void emit_step(struct emitter *emitter, uint32_t index)
{
	const struct step *step = &emitter->program->steps.items[index];
	uint32_t rank = step_block(emitter->program, step)->rank;

	emitter->awaited_count = 0;
	for (int edge = 0; edge < EDGE_COUNT; edge++)
		if (step->after[edge] != NO_STEP)
			await_op(emitter, emitter->end_ops[step->after[edge]]);

	emit_work(emitter, step);

	/* A step with no work of its own ends with the last of what it waits for. */
	if (emitter->awaited_count > 1)
		append(emitter, graph_wait(emitter->graph, rank, 0));
	emitter->end_ops[index] = emitter->awaited_count ? emitter->awaited[0] : NO_OP;
}

static int check_buffers(const struct program *program, uint64_t chunk_bytes, struct error *error)
{
	for (size_t rank = 0; rank < program->ranks.count; rank++)
		for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
			if (program->ranks.items[rank].chunks[buffer] >
			    GRAPH_MAX_BUFFER_BYTES / chunk_bytes)
				return error_bad_input(
					error, "at this size rank %zu's %s buffer is over %llu TiB",
					rank, buffer_name(buffer), GRAPH_MAX_BUFFER_BYTES >> 40);
	return 0;
}

static int run_under_nccl(struct emitter *emitter, const struct nccl_settings *nccl,
			  struct workload *workload, struct error *error)
{
	enum protocol protocol = nccl->protocol ?: emitter->program->protocol;

	if (protocol == PROTOCOL_AUTO)
		return error_bad_input(
			error,
			"its proto is not Simple, LL or LL128; mend that, or set nccl.protocol");
	emitter->nccl = nccl;
	emitter->graph->sender = (struct sender){ .protocol = protocol,
						  .efficiency = nccl->efficiency };
	workload->protocol = protocol_names[protocol];
	return 0;
}

static int emit_program(const struct program *program, const struct settings *settings,
			struct workload *workload, struct error *error)
{
	struct emitter emitter = {
		.program = program,
		.graph = &workload->graph,
		.chunk_bytes = workload->size / program->chunks,
	};

	if (check_buffers(program, emitter.chunk_bytes, error))
		return -1;
	if (settings->runtime == RUNTIME_NCCL &&
	    run_under_nccl(&emitter, &settings->nccl, workload, error))
		return -1;
	if (emitter.graph->keeps_expectations &&
	    program_expect(program, emitter.chunk_bytes, emitter.graph, error))
		return -1;

	emitter.end_ops = calloc(program->steps.count, sizeof(*emitter.end_ops));
	if (!emitter.end_ops)
		return error_no_memory(error);
	for (size_t i = 0; i < program->order.count; i++)
		emit_step(&emitter, program->order.items[i]);
	free(emitter.end_ops);
	return 0;
}

static int build(struct program *program, const struct workload_request *request,
		 struct workload *workload, struct error *error)
{
	if (program_parse(program, request->path, error))
		return -1;
	if (request->gpus && request->gpus != program->ranks.count)
		return error_bad_input(error, "the program is for %zu GPUs, not %u",
				       program->ranks.count, request->gpus);
	if (program_resolve_ranges(program, error) || program_link(program, error) ||
	    program_order(program, error) || program_check_label(program, error) ||
	    program_choose_landings(program, error))
		return -1;

	if (workload_init(workload, request,
			  *program->flaw ? CUSTOM_COLLECTIVE : program->collective->name,
			  program->ranks.count, program->chunks, error))
		return -1;
	if (*program->flaw)
		snprintf(workload->mislabelled, sizeof(workload->mislabelled),
			 "the file says %s, but %s", program->collective->name, program->flaw);
	if (emit_program(program, request->settings, workload, error)) {
		workload_free(workload);
		return -1;
	}
	return workload_finish(workload, error);
}

int workload_msccl(const struct workload_request *request, struct workload *workload,
		   struct error *error)
{
	struct program program = { 0 };
	int result = build(&program, request, workload, error);

	program_free(&program);
	return result ? error_context(error, "%s", input_name(request->path)) : 0;
}
