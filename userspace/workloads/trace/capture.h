/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the ranks of a real job did, as each reader leaves it, whatever the format.
 *
 * A rank is a graph of nodes. Some are calls: its part in a collective, a send or a receive.
 * match.c joins the calls of all ranks into operations, and order.c turns the whole into a routine.
 */
#ifndef WORKLOADS_TRACE_CAPTURE_H
#define WORKLOADS_TRACE_CAPTURE_H

#include "util/intern.h"
#include "workloads/trace/files.h"
#include "workloads/workload.h"

#define CAPTURE_MAX_NODES (1 << 25)
#define CAPTURE_MAX_WAITS (1 << 27)
#define CAPTURE_MAX_GROUPS (1 << 16)
#define CAPTURE_MAX_CALL_BYTES (1ULL << 40)
#define CAPTURE_MAX_HOURS 4 /* of one rank's nodes together, so that no sum of times wraps */
#define CAPTURE_MAX_PS (CAPTURE_MAX_HOURS * 3600 * PS_PER_SECOND)

#define NO_NODE UINT32_MAX
#define NOT_KNOWN UINT32_MAX

enum call_kind {
	CALL_ALLREDUCE,
	CALL_ALLGATHER,
	CALL_REDUCESCATTER,
	CALL_ALLTOALL,
	CALL_BROADCAST,
	CALL_SEND,
	CALL_RECV,
	/* A result counts these only where there are some. */
	CALL_REDUCE,
	CALL_GATHER,
	CALL_SCATTER,
	CALL_BARRIER,
	CALL_KINDS,
};

#define COMMON_CALL_KINDS CALL_REDUCE

extern const char *const call_names[CALL_KINDS];

/* A job makes the same calls again and again, so these are kept once. */
struct call_args {
	uint64_t bytes; /* as --size has it, unless @is_share */
	uint64_t input; /* addresses, or 0 */
	uint64_t output;
	uint32_t group;
	uint32_t peer; /* or the root: a place in the group, or NOT_KNOWN */
	uint32_t tag;
	uint32_t splits; /* in the capture's lists: the bytes for each member; or NOT_KNOWN */
	uint32_t file;
	uint16_t kind;
	uint16_t is_share; /* @bytes is that of one member, and the size is that of all */
};

struct call {
	uint64_t place; /* in its file */
	uint32_t node;
	uint32_t args;
};

enum node_kind {
	NODE_COMPUTE,
	NODE_IDLE, /* the GPU waits for its host; with no duration, it only joins others */
	NODE_CALL,
	NODE_ARRIVAL, /* what match.c makes of a receive: it waits for its operation */
};

/* A rank's nodes take turns at each of these, in the order in which they become ready. */
enum resource {
	NO_RESOURCE,
	RESOURCE_COMPUTE,
	RESOURCE_COLLECTIVE,
	RESOURCE_SEND,
	RESOURCES,
};

struct trace_node {
	union {
		uint64_t duration_ps; /* of a call: as measured, or 0 */
		struct { /* of a call once it is matched */
			uint32_t operation;
			uint32_t next_member; /* a node, or NO_NODE */
		};
	};
	uint32_t first_wait;
	uint16_t rank;
	uint8_t kind;
	uint8_t resource;
};

struct node_wait {
	uint32_t node : 31;
	uint32_t is_guess : 1; /* not in the trace, and dropped if it would close a cycle */
};

/* Where a node of compute stands idle, from its start. */
struct pause {
	struct phase_span span;
	uint32_t node;
};

struct captured_rank {
	uint32_t rank;
	uint32_t file;
	uint32_t first_node;
	uint32_t first_call; /* in the order by which they meet those of other ranks */
	uint32_t end_call;
	uint32_t profiler_steps;
	uint64_t measured_ps; /* from its first kernel to the end of its last, or 0 */
	uint64_t nodes_ps;
};

struct call_group {
	uint32_t name; /* in the capture's names */
	uint32_t members; /* in its lists; an empty one is all ranks */
};

struct members {
	const uint32_t *ranks;
	uint32_t count;
};

enum note_kind {
	NOTE_ASSUMED,
	NOTE_PASSED_OVER,
	NOTE_KINDS,
};

struct notes {
	struct intern texts;
	ARRAY(uint64_t) counts;
};

struct capture;
struct group_table;

struct capture_format {
	const char *name;
	const char *ending; /* of its files in a folder */
	const char *unit; /* that a place in a file counts, such as "line" */
	/* Reads the capture's files. */
	int (*read)(struct capture *capture, const struct workload_request *request,
		    const struct group_table *groups, struct error *error);
	/* May be NULL. Sets *@groups to any file of groups beside @file, for the caller to free. */
	int (*find_groups)(const char *file, char **groups, struct error *error);
};

struct capture {
	const struct capture_format *format;
	uint32_t world; /* ranks in the job, or 0 while nothing has said */
	bool has_communicators; /* its groups are just NCCL's, also those of sends */
	bool has_addresses;
	struct paths files;
	ARRAY(struct captured_rank) ranks;
	ARRAY(struct trace_node) nodes;
	ARRAY(struct node_wait) waits;
	ARRAY(struct call) calls;
	ARRAY(struct pause) pauses; /* by node and time */
	struct intern args;
	struct intern groups;
	struct intern names;
	struct intern lists;
	struct notes notes[NOTE_KINDS];
	/* The first failure of a call below that takes no error. Later ones do nothing. */
	struct error error;
};

extern const struct capture_format chakra_format, kineto_format, nccl_log_format;

void capture_free(struct capture *capture);

/* These free what is done with, since it is most of the memory. */
void capture_drop_calls(struct capture *capture);
void capture_drop_nodes(struct capture *capture);

/* A rank's nodes and calls are added between these two. The second reports any failure. */
void capture_begin_rank(struct capture *capture, uint32_t rank, uint32_t file);
int capture_end_rank(struct capture *capture, struct error *error);

uint32_t capture_add_node(struct capture *capture, enum node_kind kind, enum resource resource,
			  uint64_t duration_ps);

/* The last node waits for @node, unless that is NO_NODE. */
void capture_wait(struct capture *capture, uint32_t node, bool is_guess);
void capture_add_call(struct capture *capture, uint32_t node, const struct call_args *args,
		      uint64_t place);

/* These return a number, which is of no use after a failure. */
uint32_t capture_group(struct capture *capture, const char *name, struct members members);
uint32_t capture_list(struct capture *capture, const void *items, size_t bytes);

/* Equal texts are counted. That of something passed over follows its count, as in "3 x ...". */
PRINTF_LIKE(3, 4)
void capture_note(struct capture *capture, enum note_kind kind, const char *format, ...);

/* Returns -1 with the first failure, if there was one. */
int capture_check(const struct capture *capture, struct error *error);

struct place_text {
	char text[320];
};

/* As in "run/rank0.log: line 12". */
struct place_text capture_place(const struct capture *capture, uint32_t file, uint64_t place);

static inline struct captured_rank *capture_last_rank(const struct capture *capture)
{
	return &capture->ranks.items[capture->ranks.count - 1];
}

static inline const struct call_args *call_args(const struct capture *capture,
						const struct call *call)
{
	return interned(&capture->args, call->args);
}

static inline struct members members_in(const struct intern *lists, uint32_t list)
{
	return (struct members){ interned(lists, list),
				 interned_length(lists, list) / sizeof(uint32_t) };
}

/* Returns NOT_KNOWN if @rank is none of them. */
uint32_t members_find(struct members members, uint32_t rank);

static inline uint32_t node_end_wait(const struct capture *capture, uint32_t node)
{
	return node + 1 < capture->nodes.count ? capture->nodes.items[node + 1].first_wait :
						 capture->waits.count;
}

static inline bool call_is_pairwise(enum call_kind kind)
{
	return kind == CALL_SEND || kind == CALL_RECV;
}

static inline bool call_has_root(enum call_kind kind)
{
	return kind == CALL_BROADCAST || kind == CALL_REDUCE || kind == CALL_GATHER ||
	       kind == CALL_SCATTER;
}

#endif /* WORKLOADS_TRACE_CAPTURE_H */
