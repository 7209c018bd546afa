/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the algorithms share: how data is cut up, and spread over a GPU's stations. */
#ifndef WORKLOADS_CHANNELS_H
#define WORKLOADS_CHANNELS_H

#include "workloads/workload.h"

/* Finer cuts cost operations, so none is made that would save less than this part of the time. */
#define NEGLIGIBLE_PART 32

/* Bytes of a buffer. */
struct span {
	uint64_t offset;
	uint64_t bytes;
};

/* Part @index of @parts nearly equal ones, of whole requests if each can have one. May be empty. */
struct span span_part(const struct settings *settings, struct span whole, uint64_t index,
		      uint64_t parts);

/* What @gpu owns of the workload's size: exactly its share, if the collective has shares. */
struct span span_of_gpu(const struct settings *settings, const struct workload *workload,
			uint32_t gpu);

/* How long one link is busy with @bytes. */
double wire_time_ps(const struct settings *settings, uint64_t bytes);

/* The channels for @bytes: those that the key asks for, or else as many as @useful allows. */
uint32_t choose_channels(const struct settings *settings, uint64_t bytes, uint64_t useful);

/* The same for @bytes that must all arrive before the next hop starts. */
uint32_t channels_for_hop(const struct settings *settings, uint64_t bytes);

/* A transfer that waits for @after, unless that is NO_OP. */
uint32_t transfer_after(struct graph *graph, uint32_t after, struct location from,
			struct location to, uint64_t bytes, uint32_t channel);

/* Returns what to wait for. A reduction takes no time, so a run without data leaves it out. */
uint32_t reduce_after(struct graph *graph, uint32_t after, struct location from, struct location to,
		      uint64_t bytes);

/* The channel on which the route by pair takes @from to @to by @station. */
static inline uint32_t channel_by_station(const struct settings *settings, uint32_t from,
					  uint32_t to, uint32_t station)
{
	uint32_t stations = settings->mmu.stations;

	return (station + stations - (from + to) % stations) % stations;
}

#endif /* WORKLOADS_CHANNELS_H */
