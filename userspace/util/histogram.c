// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/histogram.h"

#include <math.h>
#include <stdlib.h>

#include "util/mix.h"

#define ROW_BUCKETS BIT(HISTOGRAM_ROW_BITS)

void histogram_free(struct histogram *histogram)
{
	for (int row = 0; row < HISTOGRAM_ROWS; row++)
		free(histogram->rows[row]);
	*histogram = (struct histogram){};
}

bool histogram_add_row(struct histogram *histogram, unsigned int row)
{
	histogram->rows[row] = calloc(ROW_BUCKETS, sizeof(struct bucket));
	histogram->is_incomplete |= !histogram->rows[row];
	return histogram->rows[row];
}

/* A bucket at a time, from the largest number down. */
static void spread(struct histogram *histogram, struct series *series)
{
	uint64_t step = llabs(series->step), value = series->first;

	if (series->step > 0)
		value += (series->length - 1) * step;
	while (series->length) {
		uint64_t above_floor = value % BIT(histogram_shift(value));
		uint64_t count = min_u64(series->length, above_floor / step + 1);

		histogram_add(histogram, value, count * series->times);
		value -= count * step;
		series->length -= count;
	}
}

void histogram_add_series(struct histogram *histogram, uint64_t first, int64_t step,
			  uint64_t length)
{
	struct series *recent =
		&histogram->recent[((first + length) * GOLDEN_RATIO_64 >> 32) % HISTOGRAM_RECENT];

	if (!step || length == 1) {
		histogram_add(histogram, first, length);
	} else if (recent->first == first && recent->step == step && recent->length == length) {
		recent->times++;
	} else {
		spread(histogram, recent);
		*recent = (struct series){ first, step, length, 1 };
	}
}

static void settle(struct histogram *histogram)
{
	for (int i = 0; i < HISTOGRAM_RECENT; i++)
		spread(histogram, &histogram->recent[i]);
}

bool histogram_add_all(struct histogram *sum, struct histogram *part)
{
	settle(part);
	sum->is_incomplete |= part->is_incomplete;
	for (int row = 0; row < HISTOGRAM_ROWS; row++)
		for (size_t i = 0; part->rows[row] && i < ROW_BUCKETS; i++)
			if (part->rows[row][i].count)
				histogram_add(sum, part->rows[row][i].largest,
					      part->rows[row][i].count);
	return !sum->is_incomplete;
}

/* Stops at the bucket that takes the sum to @most, and gives that one's @largest. */
static uint64_t count_up(const struct histogram *histogram, uint64_t most, uint64_t *largest)
{
	uint64_t sum = 0;

	for (int row = 0; row < HISTOGRAM_ROWS; row++) {
		for (size_t i = 0; histogram->rows[row] && i < ROW_BUCKETS && sum < most; i++) {
			sum += histogram->rows[row][i].count;
			*largest = max_u64(*largest, histogram->rows[row][i].largest);
		}
	}
	return sum;
}

uint64_t histogram_quantile(struct histogram *histogram, double share)
{
	uint64_t ignored = 0, value = 0, total;

	settle(histogram);
	total = count_up(histogram, UINT64_MAX, &ignored);
	count_up(histogram, (uint64_t)ceil(share * (double)total), &value);
	return value;
}
