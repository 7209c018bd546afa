// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A log has no times, so each rank makes its calls one after the other. Nor does it show
 * ncclGroupStart(), so sends and receives that follow each other run at once, as a batch.
 */
#include "workloads/trace/nccl/log.h"

#include <string.h>

#include "util/input.h"

#define MAX_REPEATS 16

struct batch {
	uint32_t first_node; /* or NO_NODE */
	uint32_t sends;
	uint32_t receives;
	uint32_t repeats; /* of a peer */
	bool has_sent[POD_MAX_GPUS];
	bool has_received[POD_MAX_GPUS];
};

struct rank_order {
	struct capture *capture;
	uint32_t *stream_lasts; /* nodes, by stream */
	uint32_t first_node;
	uint32_t last; /* node, in any stream */
	uint32_t stream; /* of the last call */
	uint32_t group;
	struct batch batch;
};

static void end_turn(struct rank_order *order, uint32_t node)
{
	order->last = order->stream_lasts[order->stream] = node;
}

static void close_batch(struct rank_order *order)
{
	uint32_t first = order->batch.first_node, node = first;

	if (first == NO_NODE)
		return;
	if (order->batch.sends + order->batch.receives > 1) {
		node = capture_add_node(order->capture, NODE_IDLE, NO_RESOURCE, 0);
		for (uint32_t i = 0; i < order->batch.sends + order->batch.receives; i++)
			capture_wait(order->capture, first + i, false);
	}
	end_turn(order, node);
	order->batch = (struct batch){ .first_node = NO_NODE };
}

static bool is_repeat(const struct batch *batch, const struct call_args *args)
{
	return (args->kind == CALL_SEND ? batch->has_sent : batch->has_received)[args->peer];
}

/*
 * A peer that comes up again starts the next batch. Not so while receives are ahead of sends:
 * the peer may be waiting for those in just the same way.
 */
static bool joins_batch(const struct rank_order *order, const struct call_args *args,
			uint32_t stream)
{
	const struct batch *batch = &order->batch;

	if (!call_is_pairwise(args->kind) || stream != order->stream || args->group != order->group)
		return false;
	return !is_repeat(batch, args) ||
	       (batch->sends < batch->receives && batch->repeats < MAX_REPEATS);
}

static void add_call(struct rank_order *order, const struct log_call *call,
		     const struct call_args *args)
{
	struct capture *capture = order->capture;
	struct batch *batch = &order->batch;
	uint32_t node, before;

	if (!joins_batch(order, args, call->stream))
		close_batch(order);
	order->stream = call->stream;
	order->group = args->group;
	before = order->stream_lasts[call->stream];
	/* One process may name the same stream for several GPUs. */
	if (before < order->first_node)
		before = NO_NODE;

	node = capture_add_node(capture, NODE_CALL, NO_RESOURCE, 0);
	capture_wait(capture, before, false);
	if (order->last != before)
		capture_wait(capture, order->last, true);
	capture_add_call(capture, node, args, call->line);
	if (!call_is_pairwise(args->kind)) {
		end_turn(order, node);
		return;
	}
	if (batch->first_node == NO_NODE)
		batch->first_node = node;
	batch->repeats += is_repeat(batch, args);
	(args->kind == CALL_SEND ? batch->has_sent : batch->has_received)[args->peer] = true;
	batch->sends += args->kind == CALL_SEND;
	batch->receives += args->kind == CALL_RECV;
}

static const struct log_comm *comm_of(const struct nccl_log *log, const struct log_call *call)
{
	const struct call_args *args = interned(&log->args, call->args);

	return &log->comms.items[args->group];
}

/* @nexts leads from each call to the next of the same rank. */
static int add_rank(const struct nccl_log *log, uint32_t first, const uint32_t *nexts,
		    struct rank_order *order, struct error *error)
{
	order->first_node = log->capture->nodes.count;
	order->last = NO_NODE;
	for (uint32_t i = first; i != NOT_KNOWN; i = nexts[i]) {
		const struct log_call *call = &log->calls.items[i];
		struct call_args args = *(const struct call_args *)interned(&log->args, call->args);
		const struct log_comm *comm = comm_of(log, call);

		if (args.peer != NOT_KNOWN && args.peer >= comm->size)
			return error_bad_input(
				error, "%s: root %u is not below nranks, %u",
				capture_place(log->capture, args.file, call->line).text, args.peer,
				comm->size);
		args.group = comm->group;
		add_call(order, call, &args);
	}
	close_batch(order);
	if (capture_end_rank(log->capture, error))
		return error_context(
			error, "%s",
			log->capture->files.items[capture_last_rank(log->capture)->file]);
	return 0;
}

static int add_ranks(const struct nccl_log *log, uint32_t *nexts, struct rank_order *order,
		     struct error *error)
{
	uint32_t firsts[POD_MAX_GPUS], files[POD_MAX_GPUS];

	memset(firsts, 0xff, sizeof(firsts));
	memset(files, 0xff, sizeof(files));
	memset(order->stream_lasts, 0xff, intern_count(&log->streams) * sizeof(uint32_t));
	for (uint32_t i = log->calls.count; i--;) {
		uint32_t rank = comm_of(log, &log->calls.items[i])->rank;

		nexts[i] = firsts[rank];
		firsts[rank] = i;
	}
	array_for_each(comm, &log->comms)
		files[comm->rank] = comm->file;
	for (uint32_t rank = 0; rank < POD_MAX_GPUS; rank++) {
		if (files[rank] == NOT_KNOWN)
			continue;
		capture_begin_rank(log->capture, rank, files[rank]);
		if (add_rank(log, firsts[rank], nexts, order, error))
			return -1;
	}
	return 0;
}

static int order_calls(const struct nccl_log *log, struct error *error)
{
	struct rank_order order = { log->capture, .batch.first_node = NO_NODE };
	uint32_t *nexts = calloc(log->calls.count, sizeof(*nexts));
	int result;

	order.stream_lasts = calloc(intern_count(&log->streams), sizeof(*order.stream_lasts));
	result = nexts && order.stream_lasts ? add_ranks(log, nexts, &order, error) :
					       error_no_memory(error);
	free(order.stream_lasts);
	free(nexts);
	return result;
}

static int read_files(struct nccl_log *log, const char *path, struct error *error)
{
	struct capture *capture = log->capture;

	for (uint32_t file = 0; file < capture->files.count; file++)
		if (log_read_file(log, file, error))
			return error_context(error, "%s", input_name(capture->files.items[file]));
	if (!log->calls.count)
		return error_bad_input(
			error,
			"%s: no line has a call of NCCL; record with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,COLL, and keep the log in UTF-8",
			input_name(path));
	capture->has_addresses = capture->has_communicators = true;
	capture_note(capture, NOTE_ASSUMED,
		     "A log has no times: calls follow each other at once, or after --compute.");
	return log_find_ranks(log, error) ?: order_calls(log, error);
}

static int read_log(struct capture *capture, const struct workload_request *request,
		    const struct group_table *groups, struct error *error)
{
	struct nccl_log log = { .capture = capture };
	int result = read_files(&log, request->path, error);

	array_free(&log.processes);
	array_free(&log.comms);
	array_free(&log.calls);
	array_free(&log.meanings);
	intern_free(&log.args);
	intern_free(&log.streams);
	intern_free(&log.handles);
	return result;
}

const struct capture_format nccl_log_format = { "nccl-log", "", "line", .read = read_log };
