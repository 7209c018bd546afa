/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The memory that some graphs use, as few ranges. */
#ifndef GRAPH_COVER_H
#define GRAPH_COVER_H

#include "graph/graph.h"

struct covered {
	struct location at;
	uint64_t end; /* an offset */
	/* The GPU that reaches it. cover_add() lists its own only in a graph with expectations. */
	uint32_t user;
	uint32_t channel;
};

/* All zeros is an empty one. */
struct cover {
	ARRAY(struct covered) ranges;
	size_t nr_tidy; /* that were left when they were last joined */
};

int cover_add(struct cover *cover, const struct graph *graph, struct error *error);

/* Bytes that their own GPU uses. False without memory. */
bool cover_add_local(struct cover *cover, struct location at, uint64_t bytes);

/* Only what @graph may change. */
int cover_add_written(struct cover *cover, const struct graph *graph, struct error *error);
void cover_free(struct cover *cover);

/* Leaves the fewest ranges, by GPU, buffer, user and offset. */
void cover_join(struct cover *cover);

/* Starts a graph on @gpus that never runs, but once placed has room for all that were added. */
int cover_to_graph(struct cover *cover, uint32_t gpus, struct graph *graph, struct error *error);

/* Whether a byte is in both. */
bool covers_overlap(struct cover *a, struct cover *b);

#endif /* GRAPH_COVER_H */
