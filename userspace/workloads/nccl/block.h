/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Thread blocks, and the connections between them. In each step a block waits for a slice on each
 * connection that it receives on, and for a free slot on each that it sends on. It then spends the
 * protocol's time for a step, and moves the slice at a channel's rate.
 *
 * Build a block's parts in the order in which its data flows, and the blocks too.
 */
#ifndef NCCL_BLOCK_H
#define NCCL_BLOCK_H

#include "graph/comm.h"
#include "workloads/nccl/loop.h"

/* Two nodes below it in a tree, and the next GPU of its own node. */
#define MAX_PEERS 3

/* One launch of a kernel on all ranks. All but the first two may change from block to block. */
struct launch {
	struct loop loop;
	const struct comm *comm;
	enum protocol protocol;
	uint64_t slot_bytes;
	uint64_t slice_bytes; /* see launch_slices() */
	double last_share; /* of those, in the last slice */
	uint64_t rate; /* of a channel */
	uint32_t gang; /* NCCL's channels that each one here stands for */
	enum half half; /* of the slices of the series that follow */
	bool is_p2p; /* sends and receives have connections of their own */
	bool hurries; /* as in its request */
};

/* What NCCL's buffers are for. */
enum buffer_use {
	USE_INBOUND,
	USE_OUTBOUND,
	USE_RELAY,
	USE_SWITCH,
	BUFFER_USES,
};

struct connection {
	uint32_t series;
	uint32_t lag; /* a slice is taken so many steps after it was sent */
	uint32_t arrival; /* the cell after which it can be */
	uint32_t sender_start;
	uint32_t receiver_start;
	uint32_t receiver_end;
	uint32_t ends_closed;
};

/* The first and the last cell of a block. */
struct bounds {
	uint32_t start;
	uint32_t end;
};

struct block {
	struct launch *launch;
	uint32_t rank;
	uint32_t channel;
	uint32_t steps;
	struct bounds bounds;
	uint32_t last; /* the cell that has its data ready */
	uint64_t rate; /* a channel's, or its share of that */
	uint64_t copy_bytes; /* in a step that has no transfer to take the time for those */
	uint64_t least_copy_ps; /* if not 0, a step takes at least this and a second set of flags */
	uint64_t lead_ps; /* by which it hands a slice to its NIC before its copy ends */
	bool uses_network;

	uint32_t followed[MAX_PEERS]; /* the starts of the blocks that it follows */
	uint32_t nr_followed;
	uint32_t transfers[MAX_PEERS]; /* that it waits for */
	uint32_t nr_transfers;
	struct connection *inputs[MAX_PEERS];
	uint32_t nr_inputs;
	struct connection *outputs[MAX_PEERS];
	uint32_t nr_outputs;
};

static inline struct op op_between(enum op_kind kind, struct location from, struct location to)
{
	return (struct op){ .from = from, .to = to, .kind = kind };
}

void launch_init(struct launch *launch, const struct comm *comm, enum protocol protocol,
		 const struct workload_request *request, struct workload *workload);

/* The first slot of a buffer on @rank. It depends on nothing else, so later launches reuse it. */
struct location launch_buffer(const struct launch *launch, uint32_t rank, enum buffer_use use,
			      uint32_t peer, uint32_t channel);

/*
 * Cuts the series that follow, of up to @bytes, into slices of @chunk and a shorter last one.
 * Returns how many that makes.
 */
uint32_t launch_slices(struct launch *launch, uint64_t bytes, uint64_t chunk);

/* The slices of @span, from one buffer to the same place in another. */
uint32_t launch_series(struct launch *launch, struct location from, struct location to,
		       struct span span, uint32_t slices);

/* A copy that is no part of any step, and takes no time. */
void launch_copy(struct launch *launch, struct location from, struct location to, uint64_t bytes);

void block_open(struct block *block, struct launch *launch, uint32_t rank, uint32_t channel,
		uint32_t steps);

/* Each step takes up the same step of an earlier block on the same GPU. */
void block_follow(struct block *block, struct bounds earlier);

/* A connection must stay where it is until the blocks at both its ends are closed. */
void block_receive(struct block *block, struct connection *connection);
void block_send(struct block *block, struct connection *connection);

/* A copy or a reduction takes no time of its own, so only a run with data has it. */
void block_work(struct block *block, struct op op, uint32_t series, uint32_t lag);

/* A cell that starts once the block has its data ready. */
uint32_t block_cell(struct block *block, struct op op, uint32_t series, uint32_t lag);

/* A step ends only once the transfer of @cell has been sent, or what it fetches has come. */
void block_await(struct block *block, uint32_t cell);

struct bounds block_close(struct block *block);

#endif /* NCCL_BLOCK_H */
