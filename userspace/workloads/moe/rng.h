/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Random numbers that are the same on every machine: SplitMix64. */
#ifndef MOE_RNG_H
#define MOE_RNG_H

#include <stdint.h>

#include "util/mix.h"

struct rng {
	uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng)
{
	uint64_t value = splitmix64(rng->state, 0);

	rng->state += GOLDEN_RATIO_64;
	return value;
}

static inline uint64_t rng_below(struct rng *rng, uint64_t limit)
{
	return (__uint128_t)rng_next(rng) * limit >> 64;
}

/* A generator of its own for each @label, so that no draw depends on how many came before it. */
static inline struct rng rng_seed(struct rng parent, uint64_t label)
{
	struct rng child = { rng_next(&parent) ^ label };

	return (struct rng){ rng_next(&child) };
}

/* Fills @order with the @count numbers from @first on, in a random order. */
static inline void rng_shuffle(struct rng *rng, uint16_t *order, uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t place = rng_below(rng, i + 1);

		order[i] = place < i ? order[place] : 0;
		order[place] = first + i;
	}
}

#endif /* MOE_RNG_H */
