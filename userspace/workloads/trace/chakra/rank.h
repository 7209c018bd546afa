/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One file of a Chakra trace. */
#ifndef WORKLOADS_TRACE_CHAKRA_RANK_H
#define WORKLOADS_TRACE_CHAKRA_RANK_H

#include "workloads/trace/groups.h"

/* A wait whose node was not found at once. */
struct open_wait {
	uint64_t id;
	uint32_t wait;
	uint32_t node; /* that waits */
};

/* The nodes of the capture's last rank, by their ids. All zeros has none. */
struct chakra_ids {
	ARRAY(uint64_t) ids; /* in the file's order */
	ARRAY(struct open_wait) open;
	uint32_t *by_id; /* places in @ids, if those do not rise */
	bool is_shuffled;
};

/* For the node that was added last. */
int chakra_ids_add(struct chakra_ids *ids, struct capture *capture, uint64_t id,
		   const uint64_t *waits_for, size_t count, struct error *error);

/*
 * Settles the open waits. Then calls @visit for each call, by rising id but after all that it waits
 * for. Refuses a node that is missing or there twice, and a cycle.
 */
int chakra_ids_finish(struct chakra_ids *ids, struct capture *capture,
		      int (*visit)(void *context, uint32_t node, uint64_t id, struct error *error),
		      void *context, struct error *error);
void chakra_ids_free(struct chakra_ids *ids);

/* Reads the nodes of the rank that was begun last. Errors leave the file's name out. */
int chakra_read_rank(struct capture *capture, const struct group_table *groups,
		     const struct trace_settings *settings, struct error *error);

#endif /* WORKLOADS_TRACE_CHAKRA_RANK_H */
