/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What is kept of one rank's profile. One collective shows up as a record of its arguments and an
 * annotation on the host, a launch within those, and a kernel on the GPU. Any of them may be absent.
 */
#ifndef WORKLOADS_TRACE_KINETO_PROFILE_H
#define WORKLOADS_TRACE_KINETO_PROFILE_H

#include "workloads/trace/groups.h"
#include "workloads/trace/kineto/events.h"

/* What an event says of a collective. Lists are in the profile's texts. */
struct metadata {
	uint64_t bytes;
	uint32_t kind;
	uint32_t group_name;
	uint32_t group_ranks;
	uint32_t splits;
	/* These may be NOT_KNOWN. */
	uint32_t group_size;
	uint32_t first_rank;
	uint32_t rank_stride;
	uint32_t peer_rank;
	uint32_t peer_place;
	uint32_t has_size;
};

enum work_kind {
	WORK_COMPUTE,
	WORK_NCCL,
	WORK_NO_KERNEL, /* stands for a call that launched none */
};

/* A kernel, a copy or a fill on the GPU. */
struct work {
	int64_t start_ns;
	int64_t end_ns;
	uint32_t correlation; /* rises with each of the host's calls to CUDA; 0 if not known */
	uint32_t stream : 30;
	uint32_t kind : 2;
	uint32_t first_call; /* or NOT_KNOWN */
	uint32_t node; /* that ends it */
};

struct launch {
	int64_t at_ns;
	uint32_t correlation;
	uint32_t thread;
};

/* The host waits for the GPU. */
struct host_sync {
	int64_t start_ns;
	int64_t end_ns;
};

struct nccl_kernel {
	int64_t launch_ns;
	uint64_t external_id;
	uint64_t event;
	uint32_t work;
	uint32_t metadata; /* or NOT_KNOWN */
	bool is_claimed;
};

struct host_call {
	int64_t start_ns;
	int64_t end_ns;
	uint64_t external_id;
	uint64_t event;
	uint32_t thread;
	uint32_t metadata;
	uint32_t work; /* or NOT_KNOWN */
	uint32_t next; /* with the same kernel, or NOT_KNOWN */
	uint32_t node;
	uint32_t peer_place; /* as its annotation has it */
	bool is_annotation;
};

struct profile {
	struct capture *capture; /* for notes */
	uint32_t rank; /* or NOT_KNOWN */
	uint32_t world; /* or 0 */
	uint32_t steps;
	bool has_records;
	struct group_table groups;
	struct intern texts;
	struct intern threads; /* and streams */
	struct intern metadata;
	ARRAY(struct work) works;
	ARRAY(struct launch) launches;
	ARRAY(struct host_sync) syncs;
	ARRAY(struct nccl_kernel) kernels;
	ARRAY(struct host_call) calls;
};

kineto_taker profile_take;
void profile_free(struct profile *profile);

/* Leaves one call for each collective, in the host's order, and work for each. */
int profile_pair_calls(struct profile *profile, struct error *error);

/* Once the calls are paired. Returns NULL if there is none. */
const struct launch *profile_find_launch(const struct profile *profile, uint32_t correlation);

/* Adds the work to the capture's last rank, and gives each call its node. */
int profile_add_nodes(struct profile *profile, struct error *error);

/* Gives @number a place in profile->metadata, or NOT_KNOWN for what is no traffic. */
int metadata_of_record(struct profile *profile, const struct kineto_fields *fields,
		       uint32_t *number, struct error *error);
int metadata_of_annotation(struct profile *profile, const struct kineto_fields *fields,
			   uint32_t *number, struct error *error);

/* For the capture's last rank. @given are the user's groups, which come before the profile's. */
int metadata_to_args(const struct profile *profile, const struct host_call *call,
		     const struct group_table *given, struct call_args *args, struct error *error);

/* Returns how many numbers @list has, or 0 if it is cut short or has more than POD_MAX_GPUS. */
uint32_t read_number_list(const char *list, uint32_t *numbers);

/* Returns NOT_KNOWN for a field that is absent or negative. */
uint32_t field_count(const struct kineto_fields *fields, enum kineto_field field);

static inline const struct metadata *metadata_at(const struct profile *profile, uint32_t number)
{
	return interned(&profile->metadata, number);
}

#endif /* WORKLOADS_TRACE_KINETO_PROFILE_H */
