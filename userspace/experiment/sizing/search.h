/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds, by running it, the smallest Link MMU that is nearly as quick as an unlimited one. */
#ifndef EXPERIMENT_SIZING_SEARCH_H
#define EXPERIMENT_SIZING_SEARCH_H

#include "experiment/sizing/census.h"

/* In the order in which they are made small. There is an L1 for each station. */
enum resource {
	RESOURCE_L1,
	RESOURCE_L2,
	RESOURCE_WALKERS,
	RESOURCES,
};

struct capacity {
	uint32_t count; /* of entries or walkers; 0 for a TLB that is off */
	uint32_t ways; /* LINKMMU_WAYS_FULL for walkers */
};

struct capacities {
	struct capacity of[RESOURCES];
};

struct capacities capacities_of(const struct linkmmu_config *config);

/* More than @footprint can use, and fully associative. What is off in @config stays off. */
struct capacities capacities_unlimited(const struct linkmmu_config *config,
				       struct page_counts footprint);

/* The time of the experiment's timed iterations with these. Leaves its settings as they were. */
int time_with(struct experiment *experiment, struct capacities capacities, uint64_t *time_ps,
	      struct error *error);

/*
 * Lowers each of @capacities in turn, as far as their @time_ps stays within @limit_ps. A TLB
 * keeps the experiment's ways, with 2^n sets, unless it then never gets there. A good @guess
 * saves runs; a count of 0 is no guess.
 */
int search_smallest(struct experiment *experiment, uint64_t limit_ps, struct capacities guess,
		    struct capacities *capacities, uint64_t *time_ps, struct error *error);

#endif /* EXPERIMENT_SIZING_SEARCH_H */
