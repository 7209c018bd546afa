// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/nccl/block.h"

#include "graph/protocol.h"
#include "util/units.h"

#define MAX_SLOT_BYTES (1ULL << 20)

/* Room for any buffer of one channel. A gang has that of all its channels. */
#define BUFFER_STRIDE (PROTOCOL_SLOTS * MAX_SLOT_BYTES)

/* As NCCL's tuner has it. LL needs neither a fence nor a flush. */
#define LL_NET_STEP_PS (2700 * PS_PER_NS)

/* The same, for what the proxy thread needs to post one slice of a send. */
#define LL_POST_PS (1000 * PS_PER_NS)
#define POST_PS (3000 * PS_PER_NS)

#define REGIONS (2ULL * BUFFER_USES * PROTOCOLS * POD_MAX_GPUS)

_Static_assert(GRAPH_FIFO_REGION / MAX_CHANNELS == BUFFER_STRIDE, "a region for each peer");
_Static_assert(GRAPH_MAX_BUFFER_BYTES / GRAPH_FIFO_REGION >= REGIONS,
	       "NCCL's buffers must fit in BUFFER_FIFO");

/* How a slice gets from one block to the next. */
enum transport {
	BY_STORES, /* into the receiver's buffer */
	BY_LOADS, /* from the sender's */
	BY_NIC, /* which is handed the slice once it is whole */
	BY_RELAY, /* PXN: stores to a neighbour, whose NIC sends it on */
	BY_HOST,
};

void launch_init(struct launch *launch, const struct comm *comm, enum protocol protocol,
		 const struct workload_request *request, struct workload *workload)
{
	*launch = (struct launch){
		.loop = { &workload->graph, PROTOCOL_SLOTS, request->registered },
		.comm = comm,
		.protocol = protocol,
		.slot_bytes = protocol_slot_bytes(protocol),
		.rate = comm->settings->nccl.channel_rate,
		.last_share = 1,
		.gang = 1,
		.hurries = request->hurries,
	};
	workload->graph.sender.is_staged = true;
	workload->graph.sender.efficiency = comm->settings->nccl.efficiency;
}

struct location launch_buffer(const struct launch *launch, uint32_t rank, enum buffer_use use,
			      uint32_t peer, uint32_t channel)
{
	uint64_t kind = (use * PROTOCOLS + launch->protocol) * 2 + launch->is_p2p;
	uint64_t index = (kind * POD_MAX_GPUS + peer) * MAX_CHANNELS +
			 (uint64_t)channel * launch->gang;

	return location_at(rank, BUFFER_FIFO, index * BUFFER_STRIDE);
}

uint32_t launch_slices(struct launch *launch, uint64_t bytes, uint64_t chunk)
{
	uint32_t slices = loop_slices(&launch->loop, bytes, chunk, 1);

	launch->slice_bytes = max_u64(min_u64(bytes, whole_grains(chunk)), 1);
	launch->last_share = (double)((bytes - 1) % launch->slice_bytes + 1) /
			     (double)launch->slice_bytes;
	return slices;
}

uint32_t launch_series(struct launch *launch, struct location from, struct location to,
		       struct span span, uint32_t slices)
{
	struct move whole = { location_after(from, span.offset), location_after(to, span.offset),
			      span.bytes };

	return loop_series(&launch->loop,
			   (struct series){ .whole = whole,
					    .slices = slices,
					    .half = launch->half,
					    .largest = min_u64(span.bytes, launch->slice_bytes) });
}

void launch_copy(struct launch *launch, struct location from, struct location to, uint64_t bytes)
{
	if (launch->loop.graph->keeps_expectations)
		loop_cell(&launch->loop,
			  (struct cell){ .op = { from, to, { bytes }, .kind = OP_COPY },
					 .series = NO_SERIES,
					 .steps = 1 });
}

static struct series series_at(const struct block *block, uint32_t series)
{
	const struct loop *loop = &block->launch->loop;

	return loop_failed(loop) ? (struct series){} : loop->series.items[series];
}

void block_open(struct block *block, struct launch *launch, uint32_t rank, uint32_t channel,
		uint32_t steps)
{
	*block = (struct block){
		.launch = launch, .rank = rank, .channel = channel, .steps = steps
	};
	block->rate = launch->rate;
	block->last = block->bounds.start = loop_wait(&launch->loop, rank, steps, 0);
}

void block_follow(struct block *block, struct bounds earlier)
{
	struct loop *loop = &block->launch->loop;

	loop_link(loop, earlier.end, block->bounds.start, 0);
	block->followed[block->nr_followed++] = earlier.start;
}

static uint32_t cell_after(struct block *block, uint32_t before, struct op op, uint32_t series,
			   uint32_t lag)
{
	struct series data = series_at(block, series);
	struct launch *launch = block->launch;
	uint32_t cell;

	op.bytes = series_most_bytes(&data);
	op.channel = block->channel;
	op.protocol = launch->protocol;
	cell = loop_cell(&launch->loop, (struct cell){ .op = op,
						       .series = series,
						       .steps = block->steps,
						       .lag = lag,
						       .slot_bytes = launch->slot_bytes });
	if (before != NO_CELL)
		loop_link(&launch->loop, before, cell, 0);
	return cell;
}

uint32_t block_cell(struct block *block, struct op op, uint32_t series, uint32_t lag)
{
	return cell_after(block, op.leg || op.kind == OP_SUM ? NO_CELL : block->last, op, series,
			  lag);
}

void block_work(struct block *block, struct op op, uint32_t series, uint32_t lag)
{
	if (block->launch->loop.graph->keeps_expectations)
		block->last = block_cell(block, op, series, lag);
}

void block_await(struct block *block, uint32_t cell)
{
	block->transfers[block->nr_transfers++] = cell;
}

/* A connection as both its ends see it. */
struct way {
	enum transport transport;
	struct move whole;
	uint32_t gateway; /* the rank whose NIC sends it */
	struct location outbound; /* a slot at the sender, or where the data is */
	struct location inbound; /* a slot at the receiver, or where it is to land */
};

static enum transport transport_of(const struct launch *launch, const struct way *way)
{
	const struct settings *settings = launch->comm->settings;
	bool crosses = comm_crosses(launch->comm, way->whole.from.gpu, way->whole.to.gpu);

	if (settings->staging.mode == STAGING_HOST ||
	    (crosses && settings->nic.path == NIC_BY_HOST))
		return BY_HOST;
	if (crosses)
		return way->gateway == way->whole.from.gpu ? BY_NIC : BY_RELAY;
	return settings->nccl.gpu == NCCL_AMPERE && launch->protocol == PROTOCOL_SIMPLE ? BY_LOADS :
											  BY_STORES;
}

static struct way way_of(const struct block *block, const struct connection *connection)
{
	const struct launch *launch = block->launch;
	struct way way = { .whole = series_at(block, connection->series).whole };
	uint32_t from = way.whole.from.gpu, to = way.whole.to.gpu;

	way.gateway = comm_gateway(launch->comm, from, to);
	way.transport = transport_of(launch, &way);
	way.outbound = launch_buffer(launch, from, USE_OUTBOUND, to, block->channel);
	way.inbound = launch_buffer(launch, to, USE_INBOUND, from, block->channel);
	/* The other protocols mix flags into the data. */
	if (launch->loop.registered && launch->protocol == PROTOCOL_SIMPLE &&
	    way.transport <= BY_NIC) {
		way.outbound = way.whole.from;
		way.inbound = way.whole.to;
	}
	return way;
}

static uint32_t paced_cell(struct block *block, struct op op, uint32_t series, uint32_t lag)
{
	uint32_t cell;

	op.rate = block->rate;
	cell = block_cell(block, op, series, lag);
	block_await(block, cell);
	return cell;
}

static void attach(struct block *block, const struct way *way, uint32_t series)
{
	block->copy_bytes = max_u64(block->copy_bytes, series_at(block, series).largest);
	block->uses_network |= comm_crosses(block->launch->comm, way->whole.from.gpu,
					    way->whole.to.gpu);
}

void block_receive(struct block *block, struct connection *connection)
{
	struct way way = way_of(block, connection);

	block->inputs[block->nr_inputs++] = connection;
	attach(block, &way, connection->series);
	if (way.transport == BY_LOADS)
		block->last = paced_cell(block, op_between(OP_READ, way.whole.to, way.outbound),
					 connection->series, connection->lag);
	else if (way.transport != BY_HOST && way.inbound.buffer == BUFFER_FIFO)
		block_work(block, op_between(OP_COPY, way.inbound, way.whole.to),
			   connection->series, connection->lag);
}

static struct location relay_buffer(const struct block *block, const struct way *way)
{
	const struct launch *launch = block->launch;
	const struct comm *comm = launch->comm;
	uint32_t channel = block->channel;

	/* Each GPU of the node may send to that peer, on two channels at most. */
	if (launch->is_p2p)
		channel += 2 * rail_of(comm->settings, comm->gpu_of[block->rank]);
	return launch_buffer(launch, way->gateway, USE_RELAY, way->whole.to.gpu,
			     channel % MAX_CHANNELS);
}

void block_send(struct block *block, struct connection *connection)
{
	struct way way = way_of(block, connection);
	struct location to = way.transport == BY_RELAY ? relay_buffer(block, &way) : way.inbound;

	block->outputs[block->nr_outputs++] = connection;
	attach(block, &way, connection->series);
	if (way.transport == BY_STORES || way.transport == BY_RELAY)
		connection->arrival = paced_cell(block, op_between(OP_TRANSFER, way.whole.from, to),
						 connection->series, 0);
	else if (way.transport == BY_LOADS && way.outbound.buffer == BUFFER_FIFO)
		block_work(block, op_between(OP_COPY, way.whole.from, way.outbound),
			   connection->series, 0);
}

/* One thread on the host posts the slices of all sends and receives of a GPU. */
static uint32_t post(struct block *block, uint32_t before, uint32_t rank)
{
	struct launch *launch = block->launch;
	struct op wait = op_wait(rank, launch->protocol == PROTOCOL_LL ? LL_POST_PS : POST_PS);
	uint32_t cell;

	wait.in_order = true;
	cell = loop_cell(&launch->loop,
			 (struct cell){ .op = wait, .series = NO_SERIES, .steps = block->steps });
	loop_link(&launch->loop, before, cell, 0);
	return cell;
}

/* What happens to a slice after the block's step, and goes on beside its next ones. */
static void hand_over(struct block *block, struct connection *connection)
{
	struct way way = way_of(block, connection);
	struct location from = way.whole.from;
	uint32_t series = connection->series, last = block->bounds.end;

	if (way.transport == BY_LOADS)
		connection->arrival = last;
	if (way.transport <= BY_LOADS)
		return;
	if (way.transport == BY_RELAY) {
		from = relay_buffer(block, &way);
		last = connection->arrival;
	} else if (way.transport == BY_HOST) {
		last = cell_after(block, last, op_between(OP_TO_HOST, from, way.outbound), series,
				  0);
		from = way.outbound;
	}
	if (block->launch->is_p2p && comm_crosses(block->launch->comm, from.gpu, way.inbound.gpu))
		last = post(block, last, from.gpu);
	last = cell_after(block, last, op_between(OP_TRANSFER, from, way.inbound), series, 0);
	loop_link_sent(&block->launch->loop, last, last, 1);
	if (way.transport == BY_HOST)
		last = cell_after(block, last, op_between(OP_FROM_HOST, way.inbound, way.whole.to),
				  series, 0);
	connection->arrival = last;
}

static void close_end(struct loop *loop, struct connection *connection)
{
	if (++connection->ends_closed < 2)
		return;
	loop_link(loop, connection->arrival, connection->receiver_start, connection->lag);
	loop_link(loop, connection->receiver_end, connection->sender_start,
		  loop->slots - connection->lag);
}

/* What the network costs a send or a receive is in post(). */
static uint64_t step_ps(const struct block *block)
{
	const struct nccl_settings *nccl = &block->launch->comm->settings->nccl;
	enum protocol protocol = block->launch->protocol;

	if (block->uses_network && !block->launch->is_p2p)
		return protocol == PROTOCOL_LL ? LL_NET_STEP_PS : nccl->net_step_ps;
	return protocol_step_ps(nccl, protocol);
}

static void time_copies(const struct block *block, struct cell *wait, uint64_t copy_ps)
{
	wait->copy_ps = copy_ps;
	wait->last_copy_ps = (uint64_t)((double)copy_ps * block->launch->last_share);
	wait->end_copy = block->steps;
}

/* A step without a transfer at the channel's rate still copies its slice. */
static void time_steps(const struct block *block)
{
	const struct loop *loop = &block->launch->loop;
	struct cell *start = &loop->cells.items[block->bounds.start];

	start->op.duration_ps = step_ps(block);
	time_copies(block, start, time_at_rate_ps(block->copy_bytes, block->rate) - block->lead_ps);
	if (block->nr_transfers) {
		const struct cell *transfer = &loop->cells.items[block->transfers[0]];

		if (transfer->lag)
			start->end_copy = transfer->lag;
		else
			start->first_copy = loop->series.items[transfer->series].slices;
	}
}

/* The cell with which a step ends. */
static uint32_t join_transfers(struct block *block)
{
	struct loop *loop = &block->launch->loop;
	uint32_t end;

	if (!block->nr_transfers)
		return block->last;
	if (block->least_copy_ps) {
		uint32_t clock = loop_wait(loop, block->rank, block->steps, step_ps(block));

		if (!loop_failed(loop))
			time_copies(block, &loop->cells.items[clock], block->least_copy_ps);
		loop_link(loop, block->last, clock, 0);
		block->last = clock;
	}
	end = loop_wait(loop, block->rank, block->steps, 0);
	loop_link(loop, block->last, end, 0);
	for (uint32_t i = 0; i < block->nr_transfers; i++) {
		uint32_t cell = block->transfers[i];
		enum op_kind kind = loop->cells.items[cell].op.kind;

		if (kind == OP_TRANSFER || kind == OP_MULTICAST)
			loop_link_sent(loop, cell, end, 0);
		else if (cell != block->last)
			loop_link(loop, cell, end, 0);
	}
	return end;
}

/* The cell after which its threads are free for the next step. */
static uint32_t finish_copy(const struct block *block)
{
	struct loop *loop = &block->launch->loop;
	uint32_t rest;

	if (!block->lead_ps)
		return block->bounds.end;
	rest = loop_wait(loop, block->rank, block->steps, block->lead_ps);
	loop_link(loop, block->bounds.end, rest, 0);
	return rest;
}

struct bounds block_close(struct block *block)
{
	struct loop *loop = &block->launch->loop;

	if (loop_failed(loop))
		return block->bounds;
	block->lead_ps = min_u64(block->lead_ps, time_at_rate_ps(block->copy_bytes, block->rate));
	time_steps(block);
	block->bounds.end = join_transfers(block);
	loop_link(loop, finish_copy(block), block->bounds.start, 1);
	for (uint32_t i = 0; i < block->nr_followed; i++)
		loop_link(loop, block->bounds.end, block->followed[i], loop->slots);

	for (uint32_t i = 0; i < block->nr_inputs; i++) {
		block->inputs[i]->receiver_start = block->bounds.start;
		block->inputs[i]->receiver_end = block->bounds.end;
		close_end(loop, block->inputs[i]);
	}
	for (uint32_t i = 0; i < block->nr_outputs; i++) {
		hand_over(block, block->outputs[i]);
		block->outputs[i]->sender_start = block->bounds.start;
		close_end(loop, block->outputs[i]);
	}
	return block->bounds;
}
