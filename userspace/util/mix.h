/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Mixers of 64-bit numbers. Seeded results and routes depend on them, so they must not change. */
#ifndef UTIL_MIX_H
#define UTIL_MIX_H

#include <stdint.h>

/* 2^64 divided by the golden ratio. Its multiples are spread evenly, best in their high bits. */
#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

/* Quick, and one to one. Use the high bits. Each next @step moves on by the golden ratio. */
static inline uint64_t mix_golden(uint64_t value, uint64_t step)
{
	value *= GOLDEN_RATIO_64;
	return ((value ^ value >> 32) + step) * GOLDEN_RATIO_64;
}

/* What SplitMix64 gives from @seed, after @index earlier numbers. */
static inline uint64_t splitmix64(uint64_t seed, uint64_t index)
{
	uint64_t value = seed + (index + 1) * GOLDEN_RATIO_64;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

/* Above 0, and at most 1. */
static inline double uniform_of(uint64_t bits)
{
	return (double)((bits >> 11) + 1) * 0x1p-53;
}

#endif /* UTIL_MIX_H */
