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
	/* A fuzzer's bytes, which decide the rolls for as long as they last. */
	const uint8_t *script;
	size_t script_left;
};

/* From 0 to @sides - 1. */
static inline uint64_t roll(struct dice *dice, uint64_t sides)
{
	if (dice->script_left) {
		uint64_t value = 0;

		for (uint64_t rest = sides - 1; rest && dice->script_left; rest >>= 8) {
			value = value << 8 | *dice->script++;
			dice->script_left--;
		}
		return value % sides;
	}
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
