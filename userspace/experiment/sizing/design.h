/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The sizes of a Link MMU's parts, what they cost, and the steps between them. */
#ifndef EXPERIMENT_SIZING_DESIGN_H
#define EXPERIMENT_SIZING_DESIGN_H

#include "config/keys.h"

enum knob {
	KNOB_L1_ENTRIES,
	KNOB_L1_WAYS,
	KNOB_L1_MSHRS,
	KNOB_L2_ENTRIES,
	KNOB_L2_WAYS,
	KNOB_L2_MSHRS,
	KNOB_PWC_ENTRIES, /* one for each walk cache, root first */
	KNOB_PWC_WAYS = KNOB_PWC_ENTRIES + LINKMMU_WALK_CACHES,
	KNOB_WALKERS,
	KNOBS,
};

struct design {
	uint32_t of[KNOBS];
};

/* The most that any one cache of each kind has to hold. */
struct demand {
	uint32_t station_pages;
	uint32_t gpu_pages;
	uint32_t tables[LINKMMU_WALK_CACHES];
};

/* The designs that a search may choose from. */
struct space {
	struct design ample; /* holds all that is in demand, unless a knob is held */
	uint32_t held; /* a bit for each knob that stays as it is there */
};

enum step {
	STEP_DOWN,
	STEP_FAR_DOWN, /* halfway to the least, in doublings */
	STEP_TO_LEAST,
	STEP_DOWN_TO_FULL, /* of a cache with sets: fewer entries, fully associative */
	STEP_UP, /* the only one, and the last */
};

/* The walk caches' entries share one. */
const struct key *knob_key(enum knob knob, enum network network);

/* The log2 of the bytes that an entry of that walk cache covers. */
static inline unsigned int walk_cache_shift(unsigned int level)
{
	return 12 + 9 * (LINKMMU_WALK_CACHES - level);
}

struct design design_of(const struct settings *settings, enum network network);
void design_apply(const struct design *design, struct settings *settings, enum network network);
bool designs_equal(const struct design *a, const struct design *b);

/* The value of the knob's key. */
struct key_text design_format_knob(const struct design *design, enum knob knob);

/* Whether no part of @a is larger than in @b. */
bool design_fits_in(const struct design *a, const struct design *b);

/* In doublings of single knobs. */
double design_distance(const struct design *a, const struct design *b);

/* Of one Link MMU, in bits. */
uint64_t design_cost(const struct design *design, const struct settings *settings,
		     enum network network);

/* More than @demand can use, with @queue times the usual MSHRs and walkers. Off stays off. */
struct design design_unlimited(const struct design *own, const struct demand *demand,
			       uint32_t queue);

/* The knobs in @held, and those of a cache that is off, keep their values in @own. */
struct space space_of(const struct design *own, const struct design *unlimited, uint32_t held);

/* False if that leads to no other design. */
bool space_step(const struct space *space, struct design *design, enum knob knob, enum step step);

#endif /* EXPERIMENT_SIZING_DESIGN_H */
