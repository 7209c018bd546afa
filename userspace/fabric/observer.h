/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Looks on while submissions run through the Link MMUs. It never sees a run without them. */
#ifndef FABRIC_OBSERVER_H
#define FABRIC_OBSERVER_H

#include "memory/placement.h"

struct submission;

/* What one Link MMU took in one call, and its answers, in the same order. */
struct observed_batch {
	uint32_t gpu;
	enum network network;
	const struct linkmmu_burst *bursts;
	size_t nr_bursts;
	const struct linkmmu_completion *completions;
	size_t nr_completions;
	const struct linkmmu_map *passing_map; /* instead of those: a map, undone at once */
};

/* Any call but translated() may be NULL. One that fails ends the run. */
struct observer {
	void *context;
	bool sees_nics; /* if not, translated() is only for the GPUs' own Link MMUs */
	bool allows_merging; /* if not, it sees each turn, as other caches would */

	/* Before the first request, and after the last. */
	int (*begin)(void *context, const struct placement *placement, struct error *error);
	int (*end)(void *context, const struct placement *placement, struct error *error);

	/* Before each graph runs. */
	int (*submitted)(void *context, const struct submission *submission, struct error *error);

	/*
	 * These run on the thread that owns the receiving GPU, so those for different GPUs
	 * may run at once. A transfer arrives in parts, in no fixed order. Operations are
	 * numbered through all graphs, in the order in which those were submitted.
	 */
	int (*translated)(void *context, const struct observed_batch *batch, struct error *error);
	void (*arrived)(void *context, uint64_t op, uint32_t station, uint64_t left_ps,
			uint64_t stored_ps);
};

#endif /* FABRIC_OBSERVER_H */
