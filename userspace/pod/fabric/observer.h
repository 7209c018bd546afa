/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Looks on while a schedule runs through the Link MMUs. It never sees the ideal run. */
#ifndef POD_FABRIC_OBSERVER_H
#define POD_FABRIC_OBSERVER_H

#include "pod/placement/placement.h"

/* What one Link MMU took in one call, and its answers, in the same order. */
struct observed_batch {
	uint32_t gpu;
	const struct linkmmu_burst *bursts;
	size_t nr_bursts;
	const struct linkmmu_completion *completions;
	size_t nr_completions;
	const struct linkmmu_map *passing_map; /* instead of those: a map, undone at once */
};

/* Any call but translated() may be NULL. One that fails ends the run. */
struct observer {
	void *context;

	/* Before the first request, and after the last. */
	int (*begin)(void *context, const struct placement *placement, struct error *error);
	int (*end)(void *context, const struct placement *placement, struct error *error);

	/*
	 * These run on the thread that owns the receiving GPU, so those for different GPUs
	 * may run at once. A transfer departs and is stored in parts, in no fixed order.
	 */
	int (*translated)(void *context, const struct observed_batch *batch, struct error *error);
	void (*departed)(void *context, uint32_t transfer, uint32_t station, uint64_t time_ps);
	void (*stored)(void *context, uint32_t transfer, uint64_t time_ps);
};

#endif /* POD_FABRIC_OBSERVER_H */
