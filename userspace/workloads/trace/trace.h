/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A real job's trace as a workload. A reader fills a capture; match.c joins its ranks' calls into
 * operations; order.c makes a routine of them; shapes.c builds their graphs as they come due.
 */
#ifndef WORKLOADS_TRACE_TRACE_H
#define WORKLOADS_TRACE_TRACE_H

#include <stddef.h>

#include "workloads/trace/capture.h"

/* The first of the routine's sets. */
#define REGISTERED_BUFFERS 1

/* All that decides an operation's graph. Lists are the capture's. */
struct pattern {
	uint64_t bytes; /* as --size has it */
	uint64_t kind;
	uint32_t members; /* a list; of one send, the sender and the receiver */
	uint32_t communicator; /* a list, if such a send is built among more; or NOT_KNOWN */
	/*
	 * The root's place. Where one rank stands for all, also its own place in an all-to-all, and how
	 * many places on each member sends. Otherwise NOT_KNOWN.
	 */
	uint32_t peer;
	uint32_t buffers; /* the routine's set, unless it lands in registered buffers */
	/* Lists with an item for each member, or one for all; or NOT_KNOWN. */
	uint32_t rows; /* of an all-to-all with unequal shares */
	uint32_t addresses;
};

_Static_assert(sizeof(struct pattern) == offsetof(struct pattern, addresses) + sizeof(uint32_t),
	       "intern() would compare the padding too");

struct pattern_row {
	uint64_t bytes;
	uint64_t splits; /* as in struct call_args */
};

struct pattern_addresses {
	uint64_t input;
	uint64_t output;
};

/* A collective of a whole group, or a send with its receive. */
struct operation {
	uint64_t place; /* of the call of its first member */
	uint64_t measured_ps; /* the least of its members, who waited least for the others; or 0 */
	uint32_t pattern;
	uint32_t node; /* of that member */
	uint32_t phase;
	uint16_t file;
	uint16_t rank : 11;
	/* What it is to the lowest rank, or CALL_KINDS if that takes no part. */
	uint16_t own_kind : 4;
	uint16_t is_own_recv : 1; /* as well, by the rank that stands for all */
};

/* Where one rank stands for all, each group like its own runs a copy of the pattern. */
struct pattern_copy {
	uint32_t pattern;
	int32_t ranks_on;
};

/* A run of pages that a rank uses, and where it lies once the gaps between such are closed. */
struct address_run {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint32_t rank;
};

/* A phase in which the lowest rank computes. */
struct own_compute {
	uint32_t phase;
	uint32_t node; /* that its pauses name */
};

struct traced_job {
	struct capture capture;
	struct workload_request request;
	uint32_t rank_gpus[POD_MAX_GPUS];
	bool stands_in; /* one rank for all */
	bool uses_addresses;
	bool is_measured; /* some of its operations */
	uint64_t own_calls[CALL_KINDS]; /* of the lowest rank */
	uint64_t own_bytes[CALL_KINDS];
	ARRAY(struct own_compute) own_compute;
	ARRAY(struct operation) operations;
	struct intern patterns;
	ARRAY(struct pattern_copy) shapes;
	ARRAY(uint32_t) first_shapes; /* of each pattern, and an end */
	ARRAY(struct address_run) runs;
};

/* Returns NULL for any other workload. */
const struct traced_job *workload_as_trace(const struct workload *workload);

/* All the files that reading @path would open, with @groups or without. Call paths_free(). */
int trace_list_files(const struct capture_format *format, const char *path, const char *groups,
		     struct paths *paths, struct error *error);

int trace_match(struct traced_job *trace, struct error *error);
int trace_add_shapes(struct traced_job *trace, struct routine *routine, struct error *error);
int trace_order(struct traced_job *trace, struct routine *routine, struct error *error);
int trace_build_shape(void *state, uint32_t iteration, uint32_t shape, struct graph *graph,
		      struct error *error);

int trace_pack_addresses(struct traced_job *trace, struct error *error);

/* Moves the buffers of @graph, whose ranks are the places in @among, to the job's addresses. */
void trace_place_buffers(const struct traced_job *trace, const struct pattern *pattern,
			 struct members among, struct graph *graph);

static inline const struct pattern *trace_pattern(const struct traced_job *trace, uint32_t number)
{
	return interned(&trace->patterns, number);
}

static inline struct members pattern_members(const struct traced_job *trace,
					     const struct pattern *pattern)
{
	return members_in(&trace->capture.lists, pattern->members);
}

static inline const struct captured_rank *trace_lowest_rank(const struct traced_job *trace)
{
	return trace->capture.ranks.items;
}

#endif /* WORKLOADS_TRACE_TRACE_H */
