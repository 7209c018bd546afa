/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pod's networks, tier by tier, for 'linkmmu topology' and for a run's result. */
#ifndef CLI_OUTPUT_TOPOLOGY_JSON_H
#define CLI_OUTPUT_TOPOLOGY_JSON_H

#include <jansson.h>

#include "fabric/stats.h"

/* The links of a tier in both directions. */
struct tier_summary {
	const char *name;
	uint32_t switches; /* at their far end */
	uint32_t links; /* 0 if the pod has no such tier */
	double gb_per_s; /* of each, in each direction */
	uint64_t link_ps;
	uint64_t switch_ps;
	uint64_t one_way_ps; /* between two GPUs, if this is the highest tier that they need */
};

/* @tier is the one away from the GPUs. */
struct tier_summary summarise_tier(const struct topology *topology, enum tier tier);

/* @uses is NULL, or by tier: how busy the links were in @elapsed_ps. */
json_t *json_topology(const struct topology *topology, const struct tier_use *uses,
		      uint64_t elapsed_ps);

#endif /* CLI_OUTPUT_TOPOLOGY_JSON_H */
