/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns a graph of direct stores into one that goes through ring buffers. */
#ifndef GRAPH_STAGING_STAGING_H
#define GRAPH_STAGING_STAGING_H

#include "graph/graph.h"
#include "config/settings.h"

/* Each becomes up to four operations. */
#define STAGING_MAX_SLICES (1U << 21)

/*
 * Rewrites @graph as the key "staging" says, if at all. The same bytes go between
 * the same GPUs, and the expectations still hold. A failure leaves it fit to be freed.
 */
int staging_apply(struct graph *graph, const struct settings *settings, struct error *error);

/*
 * For a workload in phases. The graph that is placed but never run gets a ring of the
 * full size for each pair of GPUs, which all phases and channels then share.
 */
int staging_register(struct graph *placed, const struct settings *settings, struct error *error);
int staging_apply_to_phase(struct graph *phase, const struct settings *settings,
			   struct error *error);

#endif /* GRAPH_STAGING_STAGING_H */
