// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/design.h"

#include <math.h>
#include <string.h>

#include "util/macros.h"

#define NPA_BITS 57
#define ENTRY_BITS 64 /* of the page table */
#define MOST_WAYS 16 /* short of full */

/* Few runs have more misses under way, and the Link MMUs' counters tell of those that do. */
#define USUAL_STATION_MISSES 1024
#define USUAL_GPU_MISSES 8192

#define FIELD(name) offsetof(struct linkmmu_config, name)

static const size_t offsets[KNOBS] = {
	FIELD(l1.entries),     FIELD(l1.ways),	      FIELD(l1.mshrs),	     FIELD(l2.entries),
	FIELD(l2.ways),	       FIELD(l2.mshrs),	      FIELD(pwc_entries[0]), FIELD(pwc_entries[1]),
	FIELD(pwc_entries[2]), FIELD(pwc_entries[3]), FIELD(pwc_ways),	     FIELD(walkers),
};

/* The entries of a kind of cache are the knobs from @first up to its @ways. */
static const struct cache {
	enum knob first;
	enum knob ways;
} caches[] = {
	{ KNOB_L1_ENTRIES, KNOB_L1_WAYS },
	{ KNOB_L2_ENTRIES, KNOB_L2_WAYS },
	{ KNOB_PWC_ENTRIES, KNOB_PWC_WAYS },
};

static size_t offset_in_settings(enum knob knob, enum network network)
{
	return offsets[knob] + (network == NETWORK_SCALE_UP ? offsetof(struct settings, mmu) :
							      offsetof(struct settings, nic.mmu));
}

const struct key *knob_key(enum knob knob, enum network network)
{
	return key_at(offset_in_settings(knob, network));
}

struct design design_of(const struct settings *settings, enum network network)
{
	struct design design;

	for (enum knob knob = 0; knob < KNOBS; knob++)
		memcpy(&design.of[knob], (const char *)settings + offset_in_settings(knob, network),
		       sizeof(design.of[knob]));
	return design;
}

void design_apply(const struct design *design, struct settings *settings, enum network network)
{
	for (enum knob knob = 0; knob < KNOBS; knob++)
		memcpy((char *)settings + offset_in_settings(knob, network), &design->of[knob],
		       sizeof(design->of[knob]));
}

struct key_text design_format_knob(const struct design *design, enum knob knob)
{
	struct settings settings = {};

	design_apply(design, &settings, NETWORK_SCALE_UP);
	return key_format(knob_key(knob, NETWORK_SCALE_UP), &settings);
}

bool designs_equal(const struct design *a, const struct design *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* NULL for MSHRs and walkers. */
static const struct cache *cache_of(enum knob knob)
{
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++)
		if (knob >= caches[i].first && knob <= caches[i].ways)
			return &caches[i];
	return NULL;
}

static uint32_t most_entries(const struct design *design, const struct cache *cache)
{
	uint32_t most = 0;

	for (enum knob knob = cache->first; knob < cache->ways; knob++)
		most = max_u64(most, design->of[knob]);
	return most;
}

/* With full ways as the step above the most that a cache with sets can have. */
static uint32_t amount_of(const struct design *design, enum knob knob)
{
	const struct cache *cache = cache_of(knob);

	if (!cache || knob != cache->ways || design->of[knob] != LINKMMU_WAYS_FULL)
		return design->of[knob];
	return min_u64(most_entries(design, cache), 2ULL * MOST_WAYS);
}

bool design_fits_in(const struct design *a, const struct design *b)
{
	for (enum knob knob = 0; knob < KNOBS; knob++)
		if (amount_of(a, knob) > amount_of(b, knob))
			return false;
	return true;
}

double design_distance(const struct design *a, const struct design *b)
{
	double ratio = 1;

	for (enum knob knob = 0; knob < KNOBS; knob++) {
		double left = amount_of(a, knob) ?: 1, right = amount_of(b, knob) ?: 1;

		ratio *= left > right ? left / right : right / left;
	}
	return log2(ratio);
}

/* A lookup compares the tag of each way. */
static double cache_bits(const struct cost_settings *cost, uint32_t entries, uint32_t ways,
			 unsigned int shift)
{
	double tag_bits = NPA_BITS - shift;
	double compared = ways == LINKMMU_WAYS_FULL ? entries : (double)min_u64(ways, entries);

	return entries * (tag_bits + ENTRY_BITS) +
	       compared * tag_bits * cost->compare / THOUSANDTHS;
}

/* @tlb has its entries, ways and MSHRs. */
static double tlb_bits(const struct cost_settings *cost, const uint32_t *tlb, unsigned int shift)
{
	if (!tlb[0])
		return 0;
	return cache_bits(cost, tlb[0], tlb[1], shift) +
	       cache_bits(cost, tlb[2], LINKMMU_WAYS_FULL, shift);
}

uint64_t design_cost(const struct design *design, const struct settings *settings,
		     enum network network)
{
	const struct linkmmu_config *config = mmu_of_network(settings, network);
	const struct cost_settings *cost = &settings->cost;
	unsigned int shift = __builtin_ctzll(config->page_size);
	double bits = config->stations * tlb_bits(cost, &design->of[KNOB_L1_ENTRIES], shift) +
		      tlb_bits(cost, &design->of[KNOB_L2_ENTRIES], shift) +
		      (double)design->of[KNOB_WALKERS] * cost->walker;

	for (unsigned int level = 0; level < LINKMMU_WALK_CACHES; level++)
		bits += cache_bits(cost, design->of[KNOB_PWC_ENTRIES + level],
				   design->of[KNOB_PWC_WAYS], walk_cache_shift(level));
	return llround(bits);
}

/* Twice the pages, since a hardware prefetcher brings in some that no request uses. */
struct design design_unlimited(const struct design *own, const struct demand *demand,
			       uint32_t queue)
{
	uint64_t l1 = max_u64(1, 2ULL * demand->station_pages);
	uint64_t l2 = max_u64(1, 2ULL * demand->gpu_pages);
	struct design design = {};

	design.of[KNOB_L1_ENTRIES] = own->of[KNOB_L1_ENTRIES] ? l1 : 0;
	design.of[KNOB_L1_MSHRS] = queue * min_u64(l1, USUAL_STATION_MISSES);
	design.of[KNOB_L2_ENTRIES] = own->of[KNOB_L2_ENTRIES] ? l2 : 0;
	design.of[KNOB_L2_MSHRS] = queue * min_u64(l2, USUAL_GPU_MISSES);
	/* Without an L2, requests do not share walks. */
	design.of[KNOB_WALKERS] = own->of[KNOB_L2_ENTRIES] ? design.of[KNOB_L2_MSHRS] :
							     queue * USUAL_GPU_MISSES;
	for (unsigned int level = 0; level < LINKMMU_WALK_CACHES; level++)
		if (own->of[KNOB_PWC_ENTRIES + level])
			design.of[KNOB_PWC_ENTRIES + level] = 2 * demand->tables[level];
	return design;
}

static uint32_t power_above(uint32_t count)
{
	return count ? BIT(32 - __builtin_clz(count)) : 1;
}

static uint32_t power_below(uint32_t count)
{
	return count > 1 ? power_above(count - 1) / 2 : 1;
}

/* Gives the cache whole sets, and one name for each way to build it. False if it cannot. */
static bool settle(const struct space *space, struct design *design, const struct cache *cache)
{
	uint32_t *ways = &design->of[cache->ways];

	if (!(space->held & BIT(cache->ways)) && *ways >= most_entries(design, cache))
		*ways = LINKMMU_WAYS_FULL;
	for (enum knob knob = cache->first; *ways && knob < cache->ways; knob++) {
		if (design->of[knob] % *ways && space->held & BIT(knob))
			return false;
		design->of[knob] = div_round_up(design->of[knob], *ways) * *ways;
	}
	return true;
}

struct space space_of(const struct design *own, const struct design *unlimited, uint32_t held)
{
	struct space space = { .held = held };

	if (!own->of[KNOB_L1_ENTRIES])
		space.held |= BIT(KNOB_L1_WAYS) | BIT(KNOB_L1_MSHRS);
	if (!own->of[KNOB_L2_ENTRIES])
		space.held |= BIT(KNOB_L2_WAYS) | BIT(KNOB_L2_MSHRS);
	for (enum knob knob = 0; knob < KNOBS; knob++) {
		if (space.held & BIT(knob))
			space.ample.of[knob] = own->of[knob];
		else if (unlimited->of[knob])
			space.ample.of[knob] = power_above(unlimited->of[knob]) / 2;
	}
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++)
		settle(&space, &space.ample, &caches[i]);
	return space;
}

static uint32_t count_after(uint32_t count, enum step step)
{
	switch (step) {
	case STEP_UP:
		return power_above(count);
	case STEP_FAR_DOWN:
		return BIT(__builtin_ctz(power_above(count)) / 2);
	case STEP_TO_LEAST:
		return 1;
	default:
		return power_below(count);
	}
}

/* Each walk holds one of the L2's MSHRs, so more walkers are of no use. @knob has just changed. */
static void match_walkers(const struct space *space, struct design *design, enum knob knob)
{
	enum knob other = knob == KNOB_WALKERS ? KNOB_L2_MSHRS : KNOB_WALKERS;

	if ((knob == KNOB_WALKERS || knob == KNOB_L2_MSHRS) && !(space->held & BIT(other)) &&
	    design->of[KNOB_WALKERS] > design->of[KNOB_L2_MSHRS])
		design->of[other] = design->of[knob];
}

bool space_step(const struct space *space, struct design *design, enum knob knob, enum step step)
{
	const struct cache *cache = cache_of(knob);
	bool is_ways = cache && knob == cache->ways;
	bool holds_ways = cache && space->held & BIT(cache->ways);
	uint32_t unit = holds_ways ? design->of[cache->ways] ?: 1 : 1;
	uint32_t count = count_after(amount_of(design, knob) / unit, step);
	struct design next = *design;

	if (space->held & BIT(knob) || !amount_of(design, knob))
		return false;
	if (step == STEP_DOWN_TO_FULL) {
		if (!cache || is_ways || holds_ways || design->of[cache->ways] == LINKMMU_WAYS_FULL)
			return false;
		next.of[cache->ways] = LINKMMU_WAYS_FULL;
	}
	next.of[knob] = is_ways && count > MOST_WAYS ? LINKMMU_WAYS_FULL : count * unit;
	if (step == STEP_UP && !is_ways && next.of[knob] > space->ample.of[knob])
		return false;
	match_walkers(space, &next, knob);
	if ((cache && !settle(space, &next, cache)) || designs_equal(&next, design))
		return false;
	*design = next;
	return true;
}
