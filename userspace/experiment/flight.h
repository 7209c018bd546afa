/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A step's graph, from when it is submitted until it has ended: its job, warming and data. */
#ifndef EXPERIMENT_FLIGHT_H
#define EXPERIMENT_FLIGHT_H

#include <sys/queue.h>

#include "experiment/run.h"
#include "graph/cover.h"

struct flight {
	struct job job;
	struct player *player;
	struct built *built;
	uint32_t step;
	LIST_ENTRY(flight) others;

	/* In a run with data. */
	struct cover memory;
	struct cover written; /* of that */
	bool is_spoilt; /* by another that used the same bytes meanwhile, unless both only read */
};

LIST_HEAD(flights, flight);

static inline struct flight *flight_of(struct job *job)
{
	return (struct flight *)job;
}

/* With the graph of @step in its job. NULL after a failure. */
struct flight *flight_create(struct flights *flights, struct player *player, uint32_t step,
			     struct error *error);
void flight_destroy(struct flight *flight);

/* Before and after a flight through the Link MMUs. */
int flight_prepare(struct flight *flight, const struct flights *flights, const struct run *run,
		   struct error *error);
int flight_conclude(struct flight *flight, const struct run *run, struct error *error);

#endif /* EXPERIMENT_FLIGHT_H */
