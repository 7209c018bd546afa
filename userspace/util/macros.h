/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef UTIL_MACROS_H
#define UTIL_MACROS_H

#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(bit) (1UL << (bit))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define PS_PER_NS 1000ULL
#define PS_PER_US (1000 * PS_PER_NS)
#define PS_PER_SECOND 1000000000000ULL

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t div_round_up(uint64_t count, uint64_t unit)
{
	return (count + unit - 1) / unit;
}

static inline uint64_t time_at_rate_ps(uint64_t bytes, uint64_t bytes_per_second)
{
	return (uint64_t)((double)bytes * PS_PER_SECOND / (double)bytes_per_second);
}

static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static inline int compare_s64(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

#endif /* UTIL_MACROS_H */
