/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A phase's graph, from when it is submitted until it has ended: its submission, warming and data. */
#ifndef EXPERIMENT_ACTIVE_H
#define EXPERIMENT_ACTIVE_H

#include <sys/queue.h>

#include "experiment/run.h"
#include "graph/cover.h"

struct active_graph {
	struct submission submission;
	struct runner *runner;
	struct cached_graph *cached;
	uint32_t phase;
	LIST_ENTRY(active_graph) others;

	/* In a run with data. */
	struct cover memory;
	struct cover written; /* of that */
	bool has_race; /* with another that used the same bytes meanwhile, unless both only read */
};

LIST_HEAD(active_list, active_graph);

static inline struct active_graph *active_of(struct submission *submission)
{
	return (struct active_graph *)submission;
}

/* With the graph of @phase in its submission. NULL after a failure. */
struct active_graph *active_create(struct active_list *in_flight, struct runner *runner,
				   uint32_t phase, struct error *error);
void active_destroy(struct active_graph *active);

/* Before and after a run through the Link MMUs. */
int active_prepare(struct active_graph *active, const struct active_list *in_flight,
		   const struct run *run, struct error *error);
int active_conclude(struct active_graph *active, const struct run *run, struct error *error);

#endif /* EXPERIMENT_ACTIVE_H */
