/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * NCCL's kernels are loops, and so is their description here. A cell is an operation that is done
 * once in each step, on the next slice of some data. A link makes each step of one cell wait for
 * the same or an earlier step of another. No link spans more steps than a buffer has slots, so
 * that many steps are the whole graph, which then runs in laps.
 */
#ifndef NCCL_LOOP_H
#define NCCL_LOOP_H

#include "workloads/channels.h"

#define NO_CELL UINT32_MAX
#define NO_SERIES UINT32_MAX

struct move {
	struct location from;
	struct location to;
	uint64_t bytes;
};

enum half {
	BOTH_HALVES,
	FIRST_HALF,
	SECOND_HALF,
};

/* Data that goes a slice at a time. */
struct series {
	struct move whole;
	uint32_t slices;
	uint32_t tag; /* for the loop's slicer */
	uint64_t largest; /* which all but the last slice are, unless the loop has one */
	enum half half; /* of each slice, that it moves */
};

static inline uint64_t series_most_bytes(const struct series *series)
{
	return series->half ? div_round_up(series->largest, 2) : series->largest;
}

/* Gives slice @index of @series, which may be empty. */
typedef struct move slicer(const void *state, const struct series *series, uint32_t index);

struct cell {
	/* A location in BUFFER_FIFO is a first slot. The others come from the series. */
	struct op op;
	uint32_t series; /* NO_SERIES for a wait */
	uint32_t steps;
	uint32_t lag; /* step t moves slice t - lag */
	uint32_t slot_bytes;
	/* A wait takes op.duration_ps, and in these steps @copy_ps more, but less in the last. */
	uint32_t first_copy;
	uint32_t end_copy;
	uint64_t copy_ps;
	uint64_t last_copy_ps;
};

struct cell_link {
	uint32_t before;
	uint32_t after;
	uint16_t lag;
	bool when_sent;
};

struct loop {
	struct graph *graph; /* which also takes the first failure */
	uint32_t slots;
	bool registered; /* the user's buffers take the place of NCCL's where they can */
	slicer *slicer; /* or NULL */
	void *slicer_state; /* freed with the loop */
	ARRAY(struct series) series;
	ARRAY(struct cell) cells;
	ARRAY(struct cell_link) links;
};

/* Part @index of @parts nearly equal ones. None is empty if @whole has a byte for each. */
struct span nth_part(struct span whole, uint64_t index, uint64_t parts);

/* No part has more. */
uint64_t largest_part(uint64_t bytes, uint64_t parts);

/* The most whole lines of a GPU's cache that fit in @bytes. */
uint64_t whole_grains(uint64_t bytes);

/* The fewest parts of which none has more than @most. */
uint64_t count_slices(uint64_t bytes, uint64_t most);

/* The same, if each part then takes @steps. Too many for a loop fail it. */
uint32_t loop_slices(struct loop *loop, uint64_t bytes, uint64_t most, uint64_t steps);

/* These return the new one's number. */
uint32_t loop_series(struct loop *loop, struct series series);
uint32_t loop_cell(struct loop *loop, struct cell cell);
uint32_t loop_wait(struct loop *loop, uint32_t rank, uint32_t steps, uint64_t duration_ps);

/* Step t of @after waits for step t - @lag of @before. Without a lag, @before is the older. */
void loop_link(struct loop *loop, uint32_t before, uint32_t after, uint32_t lag);

/* The same, but only until that transfer has left its port. */
void loop_link_sent(struct loop *loop, uint32_t before, uint32_t after, uint32_t lag);

static inline bool loop_failed(const struct loop *loop)
{
	return loop->graph->error.status;
}

/* Fills the workload's graph, which must be empty. Frees the loop, also after a failure. */
int loop_finish(struct loop *loop, struct workload *workload, struct error *error);

#endif /* NCCL_LOOP_H */
