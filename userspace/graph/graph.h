/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What every workload becomes: operations, and which must wait for which.
 *
 * An operation starts on the GPU of @from once all that it waits for has ended. It ends
 * on the GPU where its data lands: a transfer when its last byte is in memory. Any other
 * GPU, the sender too, learns of that end one response's flight later.
 *
 * Buffers are numbered on each GPU, and are as large as their highest byte in use.
 */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

#include "config/settings.h"
#include "util/array.h"
#include "util/error.h"
#include "util/macros.h"

enum buffer {
	BUFFER_INPUT,
	BUFFER_OUTPUT,
	BUFFER_SCRATCH,
	BUFFER_LANDING, /* where data lands that its receiver still has to reduce or forward */
	BUFFER_RING, /* for staging_apply() alone; each connection's stores get pages of their own */
	BUFFER_COMMON, /* starts with the same bytes on every GPU */
	BUFFER_FIFO, /* NCCL's own, far apart from each other; see GRAPH_FIFO_REGION */
	BUFFER_COUNT,
};

/* Keeps sums of offsets and lengths far from wrapping. */
#define GRAPH_MAX_BUFFER_BYTES (1ULL << 46)

/* What one source uses with one channel, in so much of BUFFER_FIFO, is an allocation of its own. */
#define GRAPH_FIFO_REGION (1ULL << 31)

/* In all laps together. */
#define GRAPH_MAX_LAP_OPS (UINT32_MAX - 1)

/* In place of an operation's number. */
#define NO_OP UINT32_MAX

struct location {
	uint64_t offset : 48;
	uint64_t gpu : 12;
	uint64_t buffer : 4;
};

enum op_kind {
	OP_TRANSFER, /* stores to another GPU */
	OP_READ, /* from = to, of another GPU */
	OP_ATOMIC, /* adds each word at @from to that at @to, of another GPU, and leaves the old one */
	OP_IMPORT, /* never runs: strands or later graphs may use @to */
	OP_COPY, /* to = from, on one GPU, in no time */
	OP_REDUCE, /* to += from, byte by byte modulo 256, on one GPU, in no time */
	OP_WAIT, /* lets time pass on one GPU; with none, it only joins dependencies */
	OP_TO_HOST, /* as OP_COPY, but by the GPU's engine for copies to its host, which takes time */
	OP_FROM_HOST, /* the same, by its engine for the other direction */
	/* The legs of what the switch does for a group of GPUs; see below. */
	OP_MULTICAST,
	OP_LOAD, /* reads @to, for the sum that is to land at @from */
	OP_SUM, /* brings what was read at @from to the switch */
};

struct op {
	struct location from;
	struct location to;
	union {
		uint64_t bytes;
		uint64_t duration_ps;
	};
	uint32_t channel;
	enum op_kind kind : 4;
	enum protocol protocol : 3; /* which may add flags to its data */
	uint32_t in_order : 1; /* see graph_keep_order() */
	uint32_t leg : 12;
	uint32_t legs : 12;
	uint64_t rate; /* if not 0, its GPU issues no more bytes than this in a second */
};

struct dependency {
	uint32_t before;
	uint32_t after : 30;
	uint32_t when_sent : 1; /* only until @before, on the same GPU, has left its port */
	uint32_t spans_laps : 1; /* for @before in the lap before, if there is one */
};

/*
 * At the end, @at must hold what @from held at the start. Consecutive
 * expectations with the same @at and @bytes mean the sum, as OP_REDUCE makes it.
 */
struct expectation {
	struct location at;
	struct location from;
	uint64_t bytes;
};

/*
 * A graph that would be long to write out may be strands instead: series of operations, each of
 * which starts on the GPU where the one before has ended. Each is made when it is due, so memory
 * follows what is in flight. The graph's own operations then only import, and never run.
 *
 * Or the graph runs in laps. Strand i is then operation i over and over, on the same GPUs and with
 * the same remote address, and the dependencies hold in each lap. They must keep every operation
 * from ending its next lap before all that wait for it have started this one.
 */
struct strands {
	/* Gives operation @index of @strand, or returns false past its end. Any thread may call. */
	bool (*make_op)(const void *state, uint32_t strand, uint32_t index, struct op *op);
	void (*free)(void *state); /* NULL for free() */
	void *state; /* freed with the graph */
	const uint32_t *laps; /* of each operation, in @state; or NULL */
	uint64_t transfers;
	uint64_t bytes_sent;
	uint32_t count; /* none is empty */
};

/* The software that sends a graph. All zeros is a collective's textbook schedule. */
struct sender {
	uint64_t launch_ps;
	bool has_own_launch; /* that one, in place of fabric.launch */
	bool is_staged; /* NCCL's own: it has its buffers already, and only its gangs merge */
	bool has_gangs; /* several of NCCL's channels go as one, which fabric.merge allows */
	bool merges_nic_turns; /* which reorders a NIC's flows a little */
	enum protocol protocol; /* if not PROTOCOL_AUTO, staging gives it NCCL's buffers for that */
	uint32_t efficiency; /* thousandths that it gets of a scale-up link, or 0 for all */
	uint32_t gang_slice_bytes; /* what a gang moves in one step */
};

struct graph {
	uint32_t gpus;
	bool keeps_expectations;
	bool has_groups;
	bool goes_in_waves; /* all GPUs wait alike, so their transfers start nearly together */
	/* If not 0, later graphs each use about so much of an imported buffer, and no more needs memory. */
	uint64_t sparse_bytes;
	struct sender sender;
	ARRAY(uint32_t)
	members; /* the GPUs that graph_map_ranks() has moved it to; none means all */
	ARRAY(struct op) ops;
	ARRAY(struct dependency) dependencies;
	ARRAY(struct expectation) expectations;
	struct strands strands;
	/* The first failure of a call below. Later calls do nothing. */
	struct error error;
};

/* Only a run with data needs expectations, and a large pod has a million. */
void graph_init(struct graph *graph, uint32_t gpus, bool keep_expectations);
void graph_free(struct graph *graph);
void strands_free(struct strands *strands);

/* These return the new operation's number. Check for failure once, with graph_finish(). */
uint32_t graph_add(struct graph *graph, struct op op);
uint32_t graph_transfer(struct graph *graph, struct location from, struct location to,
			uint64_t bytes, uint32_t channel);
uint32_t graph_copy(struct graph *graph, struct location from, struct location to, uint64_t bytes);
uint32_t graph_reduce(struct graph *graph, struct location from, struct location to,
		      uint64_t bytes);
uint32_t graph_wait(struct graph *graph, uint32_t gpu, uint64_t duration_ps);
uint32_t graph_import(struct graph *graph, uint32_t gpu, struct location range, uint64_t bytes);

/* Any buffer of a GPU may stand for memory of its host. */
uint32_t graph_to_host(struct graph *graph, struct location from, struct location to,
		       uint64_t bytes);
uint32_t graph_from_host(struct graph *graph, struct location from, struct location to,
			 uint64_t bytes);

/*
 * These take a location on each of @count GPUs, in the order of their ranks. The GPU
 * that starts the operation may be among them, but not alone; its leg passes the switch too.
 *
 * A multicast is an operation for each member, which ends there. It returns the first of
 * those. They start together, so what one of them waits for, all do.
 *
 * A sum starts and ends on the GPU of @to, which it overwrites.
 */
uint32_t graph_multicast(struct graph *graph, struct location from, const struct location *to,
			 uint32_t count, uint64_t bytes, uint32_t channel);
uint32_t graph_switch_sum(struct graph *graph, const struct location *from, uint32_t count,
			  struct location to, uint64_t bytes, uint32_t channel);

/* @before must be the older operation, which rules out cycles. */
void graph_depend(struct graph *graph, uint32_t before, uint32_t after);

/* Adds @dependency as it is, for a caller that keeps the rules for groups and laps itself. */
void graph_link(struct graph *graph, struct dependency dependency);

/*
 * Transfers so marked that share a port and a destination leave one after the other, not in turns.
 * Waits so marked pass one after the other on their GPU.
 */
void graph_keep_order(struct graph *graph, uint32_t transfer);

void graph_expect(struct graph *graph, struct location at, struct location from, uint64_t bytes);

int graph_finish(const struct graph *graph, struct error *error);

/* Turns any strands into operations and dependencies, for what must see those ahead of a run. */
int graph_write_out(struct graph *graph, struct error *error);

/* All zeros is before the first. */
struct op_cursor {
	uint32_t strand;
	uint32_t index;
};

/* Steps through the operations that run, those of strands too. False after the last. */
bool graph_next_op(const struct graph *graph, struct op_cursor *cursor, struct op *op);

/* Between different GPUs. */
uint64_t graph_bytes_sent(const struct graph *graph);

static inline bool graph_has_waits(const struct graph *graph)
{
	return graph->dependencies.count || graph->strands.count;
}

/* Whether it uses memory of another GPU, at @to, and so needs an address for that. */
static inline bool op_is_remote(const struct op *op)
{
	return op->from.gpu != op->to.gpu && op->kind != OP_SUM;
}

/* Of an atomic. */
static inline uint32_t op_word_bytes(const struct op *op)
{
	return op->bytes == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* The one by which the group of operation @number starts; itself if it has none. */
static inline uint32_t graph_first_leg(const struct graph *graph, uint32_t number)
{
	const struct op *op = &graph->ops.items[number];

	return number - op->leg - (op->kind == OP_SUM ? op->legs : 0);
}

/* Of a sum's legs only the last ends, for all. For any other operation this is itself. */
static inline uint32_t graph_last_leg(const struct graph *graph, uint32_t number)
{
	const struct op *op = &graph->ops.items[number];

	return op->kind == OP_SUM ? number - op->leg + op->legs - 1 : number;
}

/* @offset must be below GRAPH_MAX_BUFFER_BYTES. */
static inline struct location location_at(uint32_t gpu, enum buffer buffer, uint64_t offset)
{
	return (struct location){ .offset = offset, .gpu = gpu, .buffer = buffer };
}

static inline struct op op_wait(uint32_t gpu, uint64_t duration_ps)
{
	struct location here = location_at(gpu, BUFFER_INPUT, 0);

	return (struct op){ here, here, { duration_ps }, .kind = OP_WAIT };
}

static inline struct location location_after(struct location at, uint64_t bytes)
{
	at.offset += bytes;
	return at;
}

static inline int compare_locations(struct location a, struct location b)
{
	return compare_u64(a.gpu, b.gpu)	       ?:
		       compare_u64(a.buffer, b.buffer) ?:
							 compare_u64(a.offset, b.offset);
}

const char *buffer_name(enum buffer buffer);

#endif /* GRAPH_GRAPH_H */
