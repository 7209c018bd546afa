// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "model/units.h"

#define MOST_GAPS 128

struct units units_new(uint32_t count, uint64_t shortest_gap)
{
	return (struct units){
		.free_at = zeroed(count, sizeof(uint64_t)),
		.count = count,
		.shortest_gap = max_u64(shortest_gap, 1),
	};
}

void units_free(struct units *units)
{
	free(units->free_at);
	array_free(&units->gaps);
}

static uint64_t *first_free(const struct units *units)
{
	uint64_t *first = units->free_at;

	for (uint32_t i = 1; i < units->count; i++)
		if (units->free_at[i] < *first)
			first = &units->free_at[i];
	return first;
}

static uint64_t length_of(struct idle gap)
{
	return gap.until > gap.from ? gap.until - gap.from : 0;
}

static int last_ending_first(const void *first, const void *second)
{
	const struct idle *a = first, *b = second;

	if (a->until != b->until)
		return a->until > b->until ? -1 : 1;
	return (a->from < b->from) - (a->from > b->from);
}

struct booking units_find(const struct units *units, uint64_t ready, uint64_t length,
			  uint64_t until)
{
	struct booking best = { .start = max_u64(ready, *first_free(units)) };

	for (size_t i = 0; i < units->gaps.count; i++) {
		struct idle *gap = &units->gaps.items[i];
		uint64_t start = max_u64(ready, gap->from);

		if (start < best.start && start + length <= gap->until && until <= gap->until)
			best = (struct booking){ start, gap };
	}
	return best;
}

static void tidy_gaps(struct units *units, uint64_t now)
{
	struct idle *gaps = units->gaps.items;
	size_t shortest = 0;

	for (size_t i = units->gaps.count; i--;) {
		gaps[i].from = max_u64(gaps[i].from, now);
		if (length_of(gaps[i]) < units->shortest_gap)
			list_drop(&units->gaps, i);
	}
	qsort(gaps, units->gaps.count, sizeof(*gaps), last_ending_first);
	if (units->gaps.count <= MOST_GAPS)
		return;
	for (size_t i = 1; i < units->gaps.count; i++)
		if (length_of(gaps[i]) < length_of(gaps[shortest]))
			shortest = i;
	list_drop(&units->gaps, shortest);
	qsort(gaps, units->gaps.count, sizeof(*gaps), last_ending_first);
}

void units_book(struct units *units, struct booking booking, uint64_t end, uint64_t now)
{
	uint64_t *free_at = booking.gap ? &booking.gap->from : first_free(units);
	struct idle before = { max_u64(*free_at, now), booking.start };

	if (!booking.gap && length_of(before) >= units->shortest_gap) {
		for (uint32_t i = 0; i < units->count; i++)
			if (units->free_at[i] > *free_at && units->free_at[i] <= booking.start)
				free_at = &units->free_at[i];
		before.from = *free_at;
	}
	*free_at = end;
	list_add(&units->gaps, before);
	tidy_gaps(units, now);
}
