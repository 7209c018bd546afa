/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The generator's only source of chance. C leaves the order of most operands open,
 * so roll once in a statement, or a seed would mean other steps with another compiler.
 */
#ifndef TESTS_MODEL_DICE_H
#define TESTS_MODEL_DICE_H

#include "model/basics.h"

struct dice {
	uint64_t state;
};

/* From 0 to @sides - 1. */
static inline uint64_t roll(struct dice *dice, uint64_t sides)
{
	dice->state += 0x9e3779b97f4a7c15;
	return mix(dice->state) % sides;
}

static inline bool one_in(struct dice *dice, uint64_t sides)
{
	return !roll(dice, sides);
}

#define CHOICES(...) ((const uint64_t[]){ __VA_ARGS__ })
#define pick(dice, ...) (CHOICES(__VA_ARGS__)[roll(dice, ARRAY_SIZE(CHOICES(__VA_ARGS__)))])

#endif /* TESTS_MODEL_DICE_H */
