/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Counts of numbers, in buckets that are under 0.8% wide. All zeros is an empty one. */
#ifndef UTIL_HISTOGRAM_H
#define UTIL_HISTOGRAM_H

#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

#define HISTOGRAM_ROW_BITS 7
#define HISTOGRAM_ROWS (64 - HISTOGRAM_ROW_BITS + 1)
#define HISTOGRAM_RECENT 16

struct bucket {
	uint64_t count;
	uint64_t largest;
};

/* @length numbers from @first on, @step apart, which came @times times. */
struct series {
	uint64_t first;
	int64_t step;
	uint64_t length;
	uint64_t times;
};

struct histogram {
	struct bucket *rows[HISTOGRAM_ROWS]; /* one for each power of two, once it is needed */
	/* A series can span many buckets, and the same few come again and again. */
	struct series recent[HISTOGRAM_RECENT];
	bool is_incomplete; /* for lack of memory */
};

void histogram_free(struct histogram *histogram);

/* False if either has ever lacked memory. */
bool histogram_add_all(struct histogram *sum, struct histogram *part);

bool histogram_add_row(struct histogram *histogram, unsigned int row);
void histogram_add_series(struct histogram *histogram, uint64_t first, int64_t step,
			  uint64_t length);

/* The low bits of @value that its bucket does not tell apart. */
static inline unsigned int histogram_shift(uint64_t value)
{
	return 63 - __builtin_clzll(value | BIT(HISTOGRAM_ROW_BITS)) - HISTOGRAM_ROW_BITS;
}

static inline void histogram_add(struct histogram *histogram, uint64_t value, uint64_t count)
{
	unsigned int shift = histogram_shift(value);
	unsigned int row = shift + (value >> shift >> HISTOGRAM_ROW_BITS);
	struct bucket *bucket;

	if (unlikely(!histogram->rows[row]) && !histogram_add_row(histogram, row))
		return;
	bucket = &histogram->rows[row][(value >> shift) % BIT(HISTOGRAM_ROW_BITS)];
	bucket->count += count;
	bucket->largest = max_u64(bucket->largest, value);
}

/* The least number that was counted, or nearly, below or at which are @share of all. 0 if none. */
uint64_t histogram_quantile(struct histogram *histogram, double share);

#endif /* UTIL_HISTOGRAM_H */
