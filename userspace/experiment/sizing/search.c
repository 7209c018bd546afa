// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/search.h"

#include "util/macros.h"

/* Without an L2 no MSHRs bound the walks. */
#define PLENTY_OF_WALKERS 65536

/* Sets that are still too crowded with this many entries for each page will stay so. */
#define MOST_ENTRIES_PER_PAGE 8

struct search {
	struct experiment *experiment;
	uint64_t limit_ps;
	struct capacities best; /* are within the limit */
	uint64_t best_ps;
	struct error *error;
};

struct capacities capacities_of(const struct linkmmu_config *config)
{
	return (struct capacities){ {
		[RESOURCE_L1] = { config->l1.entries, config->l1.ways },
		[RESOURCE_L2] = { config->l2.entries, config->l2.ways },
		[RESOURCE_WALKERS] = { config->walkers, LINKMMU_WAYS_FULL },
	} };
}

static void set_capacities(struct linkmmu_config *config, struct capacities capacities)
{
	config->l1.entries = capacities.of[RESOURCE_L1].count;
	config->l1.ways = capacities.of[RESOURCE_L1].ways;
	config->l2.entries = capacities.of[RESOURCE_L2].count;
	config->l2.ways = capacities.of[RESOURCE_L2].ways;
	config->walkers = capacities.of[RESOURCE_WALKERS].count;
}

/* Twice the pages, since a hardware prefetcher brings in some that no request uses. */
static uint32_t plenty_of_entries(const struct linkmmu_tlb_config *tlb, uint32_t pages)
{
	return tlb->entries ? max_u64(1, 2 * pages) : 0;
}

struct capacities capacities_unlimited(const struct linkmmu_config *config,
				       struct page_counts footprint)
{
	return (struct capacities){ {
		[RESOURCE_L1].count = plenty_of_entries(&config->l1, footprint.station),
		[RESOURCE_L2].count = plenty_of_entries(&config->l2, footprint.gpu),
		[RESOURCE_WALKERS].count = config->l2.entries ? config->l2.mshrs :
								PLENTY_OF_WALKERS,
	} };
}

int time_with(struct experiment *experiment, struct capacities capacities, uint64_t *time_ps,
	      struct error *error)
{
	struct settings *settings = &experiment->plan.settings;
	struct capacities own = capacities_of(&settings->mmu);
	bool failed;

	set_capacities(&settings->mmu, capacities);
	failed = settings_check(settings, error) || experiment_run(experiment, error);
	set_capacities(&settings->mmu, own);
	*time_ps = experiment->result.time_ps;
	return failed ? -1 : 0;
}

/* Returns 1, and keeps @capacity, if it is enough; 0 if it is not; or -1. */
static int try_capacity(struct search *search, enum resource resource, struct capacity capacity)
{
	struct capacities trial = search->best;
	uint64_t time_ps;

	trial.of[resource] = capacity;
	if (time_with(search->experiment, trial, &time_ps, search->error))
		return -1;
	if (time_ps > search->limit_ps)
		return 0;
	search->best = trial;
	search->best_ps = time_ps;
	return 1;
}

/* Returns as try_capacity() does. */
static int double_sets(struct search *search, enum resource resource, uint32_t ways)
{
	uint64_t most = (uint64_t)search->best.of[resource].count / 2 * MOST_ENTRIES_PER_PAGE;
	int found = 0;

	for (uint64_t entries = ways; !found && entries <= max_u64(most, ways); entries *= 2)
		found = try_capacity(search, resource, (struct capacity){ entries, ways });
	return found;
}

/*
 * Two runs confirm a right @guess. Otherwise, since most answers are small, this doubles
 * from 1 before it halves the gap.
 */
static uint32_t next_count(uint32_t too_few, uint32_t enough, uint32_t guess)
{
	if (too_few < guess && guess <= enough)
		return min_u64(guess, enough - 1);
	return min_u64(max_u64(1, 2 * too_few), (too_few + enough) / 2);
}

static int bisect(struct search *search, enum resource resource, uint32_t guess)
{
	const uint32_t *enough = &search->best.of[resource].count;
	uint32_t too_few = 0;

	while (too_few + 1 < *enough) {
		uint32_t count = next_count(too_few, *enough, guess);
		int found = try_capacity(search, resource, (struct capacity){ .count = count });

		if (found < 0)
			return -1;
		if (!found)
			too_few = count;
	}
	return 0;
}

int search_smallest(struct experiment *experiment, uint64_t limit_ps, struct capacities guess,
		    struct capacities *capacities, uint64_t *time_ps, struct error *error)
{
	struct capacities own = capacities_of(&experiment->plan.settings.mmu);
	struct search search = { experiment, limit_ps, *capacities, *time_ps, error };

	for (enum resource resource = 0; resource < RESOURCES; resource++) {
		bool has_sets = own.of[resource].count &&
				own.of[resource].ways != LINKMMU_WAYS_FULL;
		int found = has_sets ? double_sets(&search, resource, own.of[resource].ways) : 0;

		if (found < 0 || (!found && bisect(&search, resource, guess.of[resource].count)))
			return -1;
	}
	*capacities = search.best;
	*time_ps = search.best_ps;
	return 0;
}
