/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Random numbers that are the same on every machine: SplitMix64. */
#ifndef MOE_DICE_H
#define MOE_DICE_H

#include <stdint.h>

#include "util/mix.h"

struct dice {
	uint64_t state;
};

static inline uint64_t dice_roll(struct dice *dice)
{
	uint64_t value = splitmix64(dice->state, 0);

	dice->state += GOLDEN_RATIO_64;
	return value;
}

static inline uint64_t dice_below(struct dice *dice, uint64_t limit)
{
	return (__uint128_t)dice_roll(dice) * limit >> 64;
}

/* Dice of its own for each @label, so that no draw depends on how many came before it. */
static inline struct dice dice_for(struct dice parent, uint64_t label)
{
	struct dice child = { dice_roll(&parent) ^ label };

	return (struct dice){ dice_roll(&child) };
}

/* Fills @deck with the @count numbers from @first on, in a random order. */
static inline void dice_shuffle(struct dice *dice, uint16_t *deck, uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t place = dice_below(dice, i + 1);

		deck[i] = place < i ? deck[place] : 0;
		deck[place] = first + i;
	}
}

#endif /* MOE_DICE_H */
