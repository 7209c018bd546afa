/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Data that passes through many GPUs, in chunks, so that all of them work at once.
 *
 * A port serves its transfers in turn, so chunks that started together would end together.
 * A source therefore feeds them in at the rate that the busiest link can take them, and stays
 * within a window of the last that has arrived, in case something slows the fabric down.
 */
#ifndef BUILTIN_PIPELINE_H
#define BUILTIN_PIPELINE_H

#include "workloads/channels.h"

/* The ways that the data takes. */
struct pipeline_paths {
	uint64_t bytes; /* that pass along each edge */
	uint32_t edges;
	uint32_t hops; /* on the longest path */
	uint32_t load; /* edges that leave the busiest GPU */
	uint32_t converging; /* edges that bring one GPU the same chunk, if several do */
};

struct pipeline {
	const struct settings *settings;
	struct graph *graph;
	uint32_t channels;
	uint32_t chunks; /* on each channel */
	uint32_t window; /* in chunks */
	double period_ps; /* from one chunk to the next */
};

/* Chooses the channels and the chunks, and notes them in @workload. */
int pipeline_init(struct pipeline *pipeline, const struct pipeline_paths *paths,
		  const struct settings *settings, struct workload *workload, struct error *error);

/* One chunk of one channel. @whole has no fewer bytes than pass along an edge. */
struct span pipeline_chunk(const struct pipeline *pipeline, struct span whole, uint32_t channel,
			   uint32_t chunk);

/* Passes a chunk on, once @after has ended. A channel keeps to one station. */
uint32_t pipeline_forward(const struct pipeline *pipeline, uint32_t after, struct location from,
			  struct location to, uint64_t bytes, uint32_t channel);

/*
 * Sends all of @whole from @source's input, so that it starts at @to. Returns the first of its
 * transfers, for pipeline_fed().
 */
uint32_t pipeline_feed(const struct pipeline *pipeline, struct span whole, uint32_t source,
		       struct location to);

static inline uint32_t pipeline_fed(const struct pipeline *pipeline, uint32_t first,
				    uint32_t channel, uint32_t chunk)
{
	return first + chunk * pipeline->channels + channel;
}

#endif /* BUILTIN_PIPELINE_H */
