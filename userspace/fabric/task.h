/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A submission while it runs: how far its operations are, and what the workers have counted of it. */
#ifndef FABRIC_TASK_H
#define FABRIC_TASK_H

#include "fabric/lanes.h"
#include "fabric/packet.h"
#include "fabric/submission.h"

/* Of an operation that another waits for. */
struct delivery {
	uint64_t bytes;
	uint64_t last_ps;
};

/* From when its loads start until it is in memory. */
struct sum {
	uint64_t bytes_left;
	uint8_t *terms; /* what each leg has loaded, in a run with data */
	uint16_t terms_seen[]; /* of the packet that starts at each request */
};

/* By strand. All NULL for a graph without, and @targets for one in laps. */
struct strand_state {
	struct op *ops;
	struct target *targets;
	uint32_t *steps; /* that have been made */
};

/* One that waits for an operation; see struct dependency. */
struct dependent {
	uint32_t op : 30;
	uint32_t when_sent : 1;
	uint32_t spans_laps : 1;
};

/* One worker's part. */
struct tally {
	/* Operations that have not started, flows and packets. Only the workers' sum has a meaning. */
	int64_t open;
	int64_t last_open; /* at the end of the last window, for the others to read */
	uint64_t end_ps;
	uint64_t unhindered_end_ps; /* if no request waited at its station */
	bool felt_translation; /* a packet's start may have depended on it */
	struct trip_sums trips[TRIP_KINDS];
	uint64_t outcomes[LINKMMU_OUTCOMES];
	struct latencies latencies;
};

struct task {
	struct submission *submission;
	uint16_t number;
	uint64_t ops_before; /* in all earlier tasks */
	uint64_t prepared_ps;
	uint64_t launched_ps;
	uint64_t page_sizes[NETWORKS];

	/* The submission's own, or for strands, the one that each has come to. */
	const struct op *ops;
	const struct target *targets;
	uint32_t nr_ops;
	struct strand_state strands;

	/* For merge.c. */
	uint64_t longest_round_ps;
	uint64_t slowest_miss_ps;
	uint32_t gang_turns[NETWORKS];

	/*
	 * NULL without dependencies. Those that wait for operation i are
	 * dependents[first_dependent[i]] up to those of i + 1.
	 */
	uint32_t *unmet;
	uint32_t *first_dependent;
	struct dependent *dependents;
	uint32_t *awaited; /* what unmet starts from in each later lap */
	bool awaits_sending;

	struct delivery *deliveries; /* NULL if nothing waits */

	struct sum **sums; /* by their first load; NULL without groups */
	uint8_t *use_states; /* for software.c, by submission->uses */
	struct tally tallies[];
};

/* By number, with NULL for those that have ended. */
ARRAY_STRUCT(tasks, struct task *);

/* NULL without memory. */
struct task *task_create(struct submission *submission, const struct fabric_config *config);
void task_destroy(struct task *task, uint32_t workers);

/* As the workers have last said. */
bool task_has_ended(const struct task *task, uint32_t workers);

/* Adds up the tallies in its submission. False without memory. */
bool task_conclude(struct task *task, uint32_t workers);

/* Makes the next operation of @strand the task's of that number. Returns 1, 0 at its end, or -1. */
int task_advance(const struct task *task, uint32_t strand, struct error *error);

/* Makes operation @op, with all its group, that of its next lap. Returns whether more follow. */
bool task_start_lap(const struct task *task, uint32_t op);

/* NULL unless it runs in laps. */
static inline const uint32_t *task_laps(const struct task *task)
{
	return task->submission->graph->strands.laps;
}

/* The lap that operation @op has last started, if its task has laps. */
static inline uint32_t task_lap_of(const struct task *task, uint32_t op)
{
	return task->strands.steps[graph_first_leg(task->submission->graph, op)] - 1;
}

/* Whether its operations are made one after the other, each where the last has ended. */
static inline bool task_has_series(const struct task *task)
{
	return task->strands.targets;
}

/* Of @op as far as that never changes, which is all that another site may read. */
static inline const struct op *task_outline(const struct task *task, uint32_t op)
{
	return task_laps(task) ? &task->submission->graph->ops.items[op] : &task->ops[op];
}

static inline bool task_awaits(const struct task *task, uint32_t op)
{
	return task_has_series(task) ||
	       (task->first_dependent &&
		task->first_dependent[op] != task->first_dependent[op + 1]);
}

/* Where operation @op starts. A leg that has no target of its own follows its group's guide. */
static inline uint64_t task_address(const struct task *task, uint32_t op)
{
	const struct graph *graph = task->submission->graph;

	if (unlikely(graph->has_groups) && !op_is_remote(&graph->ops.items[op]))
		op = graph_guide(graph, op);
	return task->targets[op].address;
}

static inline uint8_t task_packet_flags(const struct task *task, uint32_t op)
{
	uint8_t flags = task_awaits(task, op) ? PACKET_AWAITED : 0;

	if (!op_is_remote(&task->ops[op]))
		return flags | PACKET_OWN;
	return flags | (task->targets[op].translated ? PACKET_TRANSLATED : 0);
}

/* @op is any of its legs. */
static inline struct sum *task_sum(const struct task *task, uint32_t op)
{
	return task->sums[graph_first_leg(task->submission->graph, op)];
}

/* For the sum whose first load is @op. False without memory. */
bool task_open_sum(const struct task *task, uint32_t op, uint32_t request_bytes, bool with_data);
void task_close_sum(const struct task *task, uint32_t op);

#endif /* FABRIC_TASK_H */
