// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Replaces a way drawn from a seeded sequence, so that a rerun draws the same. */
#include "core/plugin.h"

struct random_state {
	u64 draws;
	u32 ways;
};

static size_t random_state_size(struct lmmu_geometry geometry)
{
	return sizeof(struct random_state);
}

static void random_seed(void *state, struct lmmu_geometry geometry, u64 seed)
{
	*(struct random_state *)state = (struct random_state){ seed, geometry.ways };
}

static u32 random_victim(void *state, u32 set)
{
	struct random_state *random = state;
	u64 fraction = lmmu_mix(++random->draws) >> 32;

	return set * random->ways + ((fraction * random->ways) >> 32);
}

const struct lmmu_policy lmmu_policy_random = {
	.name = "random",
	.state_size = random_state_size,
	.init = random_seed,
	.victim = random_victim,
};
