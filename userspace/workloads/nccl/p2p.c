// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Sends and receives, of which NCCL also makes an all-to-all. No tuner looks at them. A message
 * is cut into a part for each of some channels, and a block at either end takes each part.
 */
#include "graph/protocol.h"
#include "workloads/nccl/algorithms.h"
#include "workloads/nccl/nccl.h"

#define KIB 1024ULL

/* A communicator of several nodes has smaller chunks, also inside each. */
#define NET_CHUNK (128 * KIB)
#define NET_CHANNELS_PER_PEER 2
#define PEERS_PER_CHANNEL 4

/* Up to this much on each channel goes by LL. */
#define LL_BYTES (16 * KIB)

struct exchange {
	struct launch launch;
	uint32_t channels;
	uint32_t least_per_peer; /* for a message that is large enough */
	uint32_t most_per_peer;
	uint64_t least_part;
	uint64_t most_part; /* while there are more channels to take */
	uint64_t chunk;
	uint32_t parts[POD_MAX_GPUS]; /* that each rank sends */
};

static uint32_t power_of_two_from(uint32_t count)
{
	return count > 1 ? 1U << (32 - __builtin_clz(count - 1)) : 1;
}

static void set_limits(struct exchange *exchange, const struct comm *comm)
{
	uint32_t asked = comm->settings->collective.channels;

	exchange->channels = asked ?: power_of_two_from(tuner_channels(comm));
	exchange->chunk = protocol_slot_bytes(PROTOCOL_SIMPLE);
	exchange->least_part = comm->settings->nccl.least_part;
	exchange->most_part = exchange->chunk * 32;
	exchange->most_per_peer = exchange->channels;
	if (comm->nodes > 1) {
		exchange->chunk = exchange->most_part = NET_CHUNK;
		exchange->least_part = NET_CHUNK / 2;
		exchange->most_per_peer = min_u64(exchange->channels, NET_CHANNELS_PER_PEER);
		if (exchange->most_per_peer * comm->ranks > exchange->channels * PEERS_PER_CHANNEL)
			exchange->most_per_peer = 1;
	}
	exchange->least_per_peer =
		min_u64(exchange->most_per_peer,
			max_u64(1, exchange->channels / power_of_two_from(comm->ranks)));
}

static uint32_t count_parts(const struct exchange *exchange, uint64_t bytes)
{
	uint32_t parts = min_u64(exchange->least_per_peer,
				 div_round_up(bytes, exchange->least_part));

	while (bytes > parts * exchange->most_part && 2 * parts <= exchange->most_per_peer)
		parts *= 2;
	return parts;
}

static enum protocol protocol_for(const struct exchange *exchange, uint64_t bytes)
{
	enum protocol asked = exchange->launch.comm->settings->nccl.protocol;
	bool may_use_ll = asked == PROTOCOL_AUTO || asked == PROTOCOL_LL;

	return may_use_ll && bytes <= count_parts(exchange, bytes) * LL_BYTES ? PROTOCOL_LL :
										PROTOCOL_SIMPLE;
}

static void add_part(struct exchange *exchange, const struct op *message, uint32_t part,
		     uint32_t parts)
{
	struct launch *launch = &exchange->launch;
	struct span span = nth_part((struct span){ 0, message->bytes }, part, parts);
	uint32_t slices = launch_slices(launch, span.bytes, exchange->chunk);
	struct connection connection = {
		.series = launch_series(launch, message->from, message->to, span, slices),
	};
	struct block block;

	block_open(&block, launch, message->from.gpu, part, slices);
	block_send(&block, &connection);
	block_close(&block);
	block_open(&block, launch, message->to.gpu, part, slices);
	block_receive(&block, &connection);
	block_close(&block);
}

static void add_message(struct exchange *exchange, const struct op *message)
{
	struct launch *launch = &exchange->launch;
	uint32_t parts = count_parts(exchange, message->bytes);
	uint32_t sharers = max_u64(exchange->parts[message->from.gpu], exchange->channels);

	/* If there are more parts than channels, they share those. */
	launch->rate = launch->comm->settings->nccl.channel_rate * exchange->channels / sharers;
	launch->protocol = protocol_for(exchange, message->bytes);
	launch->slot_bytes = launch->protocol == PROTOCOL_LL ? protocol_slot_bytes(PROTOCOL_LL) :
							       exchange->chunk;
	for (uint32_t part = 0; part < parts; part++)
		add_part(exchange, message, part, parts);
}

/* Each rank starts with the next one up, so that all do not send to the same peer at once. */
static int by_distance(const void *left, const void *right)
{
	const struct op *a = left, *b = right;

	return compare_u64((uint32_t)(a->to.gpu - a->from.gpu) % POD_MAX_GPUS, (uint32_t)(b->to.gpu - b->from.gpu) % POD_MAX_GPUS) ?:
		       compare_u64(a->from.gpu, b->from.gpu);
}

/* Notes in @workload how its largest message goes. */
static void survey(struct exchange *exchange, const struct graph *messages,
		   struct workload *workload)
{
	uint64_t largest = 0;

	array_for_each(op, &messages->ops) {
		if (op->kind != OP_TRANSFER)
			continue;
		exchange->parts[op->from.gpu] += count_parts(exchange, op->bytes);
		largest = max_u64(largest, op->bytes);
	}
	for (uint32_t rank = 0; rank < messages->gpus; rank++)
		workload->channels = max_u64(workload->channels,
					     min_u64(exchange->parts[rank], exchange->channels));
	workload->protocol = protocol_names[protocol_for(exchange, largest)];
}

int nccl_exchange(const struct workload_request *request, struct workload *workload,
		  struct error *error)
{
	struct graph messages = workload->graph;
	struct exchange exchange = {};
	struct comm comm;

	if (graph_finish(&messages, error))
		return -1;
	graph_init(&workload->graph, messages.gpus, messages.keeps_expectations);
	workload->graph.expectations = messages.expectations;
	messages.expectations.items = NULL;

	comm_init(&comm, request->settings, request->rank_gpus, messages.gpus);
	launch_init(&exchange.launch, &comm, PROTOCOL_SIMPLE, request, workload);
	exchange.launch.is_p2p = true;
	set_limits(&exchange, &comm);
	survey(&exchange, &messages, workload);

	array_sort(&messages.ops, by_distance);
	array_for_each(op, &messages.ops) {
		if (op->kind == OP_TRANSFER)
			add_message(&exchange, op);
		else
			launch_copy(&exchange.launch, op->from, op->to, op->bytes);
	}
	graph_free(&messages);
	return loop_finish(&exchange.launch.loop, workload, error);
}
