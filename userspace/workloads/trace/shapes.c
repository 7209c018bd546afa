// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The routine's shapes: the graph of each pattern, on each group of ranks that runs it. */
#include "graph/move.h"
#include "util/input.h"
#include "workloads/exchange.h"
#include "workloads/trace/trace.h"

/* An operation in which each member stores straight to others. */
struct exchange {
	const struct traced_job *trace;
	const struct pattern *pattern;
};

static uint64_t share_of_row(const struct traced_job *trace, const struct pattern *pattern,
			     uint32_t count, uint32_t from, uint32_t to)
{
	const struct intern *lists = &trace->capture.lists;
	const struct pattern_row *row = interned(lists, pattern->rows);

	if (trace->stands_in)
		to = (pattern->peer + count + to - from) % count;
	else
		row += from;
	if (row->splits == NOT_KNOWN ||
	    interned_length(lists, row->splits) != count * sizeof(uint64_t))
		return div_round_up(row->bytes, count);
	return ((const uint64_t *)interned(lists, row->splits))[to];
}

static uint64_t bytes_between(const void *context, uint32_t from, uint32_t to)
{
	const struct exchange *exchange = context;
	const struct traced_job *trace = exchange->trace;
	const struct pattern *pattern = exchange->pattern;
	uint32_t count = pattern_members(trace, pattern).count;

	switch (pattern->kind) {
	case CALL_SEND:
		return to == (from + pattern->peer) % count ? pattern->bytes : 0;
	case CALL_GATHER:
		return to == pattern->peer ? div_round_up(pattern->bytes, count) : 0;
	case CALL_SCATTER:
		return from == pattern->peer ? div_round_up(pattern->bytes, count) : 0;
	default:
		return share_of_row(trace, pattern, count, from, to);
	}
}

/* The ranks that an operation is built on. Their number and nodes decide how NCCL sends. */
static struct members built_among(const struct traced_job *trace, const struct pattern *pattern)
{
	return pattern->communicator == NOT_KNOWN ?
		       pattern_members(trace, pattern) :
		       members_in(&trace->capture.lists, pattern->communicator);
}

static bool is_one_send(const struct traced_job *trace, const struct pattern *pattern)
{
	return pattern->kind == CALL_SEND && !trace->stands_in;
}

/* The sender's and the receiver's, among those. */
static uint32_t place_of_end(const struct traced_job *trace, const struct pattern *pattern,
			     uint32_t end)
{
	return members_find(built_among(trace, pattern),
			    pattern_members(trace, pattern).ranks[end]);
}

static void add_send(const struct traced_job *trace, const struct pattern *pattern,
		     struct workload *workload)
{
	struct location from = location_at(place_of_end(trace, pattern, 0), BUFFER_INPUT, 0);
	struct location to = location_at(place_of_end(trace, pattern, 1), BUFFER_OUTPUT, 0);

	transfer_on_channels(trace->request.settings, workload, from, to, pattern->bytes);
	graph_expect(&workload->graph, to, from, pattern->bytes);
}

static int build_exchange(const struct traced_job *trace, const struct pattern *pattern,
			  const struct workload_request *request, struct workload *workload,
			  struct error *error)
{
	const struct settings *settings = request->settings;
	struct exchange exchange = { trace, pattern };

	if (workload_init(workload, request, call_names[pattern->kind], request->gpus, 1, error))
		return -1;
	workload->channels = pattern->kind == CALL_SEND ?
				     channels_for_hop(settings, pattern->bytes) :
				     choose_channels(settings, pattern->bytes, 1);
	if (is_one_send(trace, pattern))
		add_send(trace, pattern, workload);
	else
		transfer_packed(settings, workload, bytes_between, &exchange);
	return workload_finish_exchange(request, workload, error);
}

static int build_in_group(const struct traced_job *trace, const struct pattern *pattern,
			  struct workload_request request, struct workload *workload,
			  struct error *error)
{
	uint64_t in_shares = div_round_up(pattern->bytes, request.gpus) * request.gpus;

	request.size = pattern->bytes;
	switch (pattern->kind) {
	case CALL_ALLREDUCE:
	case CALL_BARRIER:
		return workload_allreduce(&request, workload, error);
	case CALL_ALLGATHER:
		return workload_allgather(&request, workload, error);
	case CALL_REDUCESCATTER:
		request.size = in_shares;
		return workload_reducescatter(&request, workload, error);
	case CALL_BROADCAST:
	case CALL_REDUCE:
		request.root = (pattern->peer + (pattern->kind == CALL_REDUCE)) % request.gpus;
		return workload_broadcast(&request, workload, error);
	case CALL_ALLTOALL:
		if (pattern->rows != NOT_KNOWN)
			break;
		request.size = in_shares;
		return workload_alltoall(&request, workload, error);
	}
	return build_exchange(trace, pattern, &request, workload, error);
}

int trace_build_shape(void *state, uint32_t iteration, uint32_t shape, struct graph *graph,
		      struct error *error)
{
	const struct traced_job *trace = state;
	const struct pattern_copy *copy = &trace->shapes.items[shape];
	const struct pattern *pattern = trace_pattern(trace, copy->pattern);
	struct members members = built_among(trace, pattern);
	struct workload_request request = trace->request;
	uint32_t ranks[POD_MAX_GPUS], rank_gpus[POD_MAX_GPUS];
	struct workload workload;

	for (uint32_t i = 0; i < members.count; i++) {
		ranks[i] = members.ranks[i] + copy->ranks_on;
		rank_gpus[i] = trace->rank_gpus[ranks[i]];
	}
	request.gpus = members.count;
	request.rank_gpus = rank_gpus;
	graph_init(graph, trace->request.gpus, request.verify);
	if (build_in_group(trace, pattern, request, &workload, error))
		return error_context(error, "%s: its %s on %u ranks", input_name(request.path),
				     call_names[pattern->kind], members.count);
	*graph = workload.graph;
	workload.graph = (struct graph){};
	workload_free(&workload);

	if (trace->uses_addresses)
		trace_place_buffers(trace, pattern, members, graph);
	/* The rest of its communicator registers nothing for a send. */
	for (uint32_t end = 0; is_one_send(trace, pattern) && end < 2; end++)
		if (!array_append(&graph->members, place_of_end(trace, pattern, end)))
			return error_no_memory(error);
	graph_map_ranks(graph, ranks, trace->request.gpus);
	return graph_finish(graph, error);
}

static bool reaches_own_buffers(const struct graph *graph)
{
	array_for_each(op, &graph->ops)
		if (op_is_remote(op) &&
		    (op->to.buffer == BUFFER_INPUT || op->to.buffer == BUFFER_OUTPUT))
			return true;
	return false;
}

/* All registered buffers are one set. What NCCL does not send straight there stays in its group's. */
static int choose_buffers(struct traced_job *trace, uint32_t shape, uint32_t *buffers,
			  struct error *error)
{
	struct graph graph;
	int result;

	*buffers = REGISTERED_BUFFERS;
	if (trace->uses_addresses && trace->request.settings->runtime == RUNTIME_NONE)
		return 0;
	*buffers = trace_pattern(trace, trace->shapes.items[shape].pattern)->buffers;
	if (!trace->uses_addresses)
		return 0;

	result = trace_build_shape(trace, 0, shape, &graph, error);
	if (reaches_own_buffers(&graph))
		*buffers = REGISTERED_BUFFERS;
	else
		capture_note(
			&trace->capture, NOTE_ASSUMED,
			"Some calls go through NCCL's buffers even so, as all do in its protocols for small sizes.");
	graph_free(&graph);
	return result;
}

static int add_copy(struct traced_job *trace, struct routine *routine, uint32_t number,
		    int ranks_on, struct error *error)
{
	uint32_t buffers;

	if (!array_append(&trace->shapes, ((struct pattern_copy){ number, ranks_on })))
		return error_no_memory(error);
	if (choose_buffers(trace, trace->shapes.count - 1, &buffers, error))
		return -1;
	routine_add_shape(routine, buffers);
	return routine_finish(routine, error);
}

/* Takes the ranks that are @ranks_on from the @members, if all are there and free. */
static bool take_ranks(struct members members, int ranks_on, uint32_t world, bool *is_taken)
{
	for (uint32_t i = 0; i < members.count; i++)
		if (members.ranks[i] + ranks_on >= world || is_taken[members.ranks[i] + ranks_on])
			return false;
	for (uint32_t i = 0; i < members.count; i++)
		is_taken[members.ranks[i] + ranks_on] = true;
	return true;
}

/* The traced rank's group comes first. Others of the same form then fill the job. */
static int add_copies(struct traced_job *trace, struct routine *routine, uint32_t number,
		      struct error *error)
{
	struct members members = pattern_members(trace, trace_pattern(trace, number));
	int world = trace->capture.world, lowest = world;
	bool is_taken[POD_MAX_GPUS] = {};

	if (add_copy(trace, routine, number, 0, error))
		return -1;
	if (!trace->stands_in)
		return 0;
	take_ranks(members, 0, world, is_taken);
	for (uint32_t i = 0; i < members.count; i++)
		lowest = min_u64(lowest, members.ranks[i]);
	for (int rank = 0; rank < world; rank++)
		if (!is_taken[rank] && take_ranks(members, rank - lowest, world, is_taken) &&
		    add_copy(trace, routine, number, rank - lowest, error))
			return -1;
	return 0;
}

int trace_add_shapes(struct traced_job *trace, struct routine *routine, struct error *error)
{
	for (uint32_t number = 0;; number++) {
		if (!array_append(&trace->first_shapes, trace->shapes.count))
			return error_no_memory(error);
		if (number == intern_count(&trace->patterns))
			return 0;
		if (add_copies(trace, routine, number, error))
			return -1;
	}
}
