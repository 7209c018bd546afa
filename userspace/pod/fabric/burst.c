// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Every burst is sorted at least once, and a comparison sort would take most of a
 * run's time. The times of a window's bursts are spread over it, so a counting
 * sort on their high bits leaves little for an insertion sort to finish.
 */
#include "pod/fabric/burst.h"

#include <string.h>

#include "util/macros.h"

/* Past this many moves for each burst, an insertion sort is the wrong tool. */
#define MOVES_PER_BURST 12

void sorter_free(struct sorter *sorter)
{
	array_free(&sorter->buckets);
	array_free(&sorter->spare);
}

static int compare_bursts(const void *a, const void *b)
{
	return burst_before(a, b) ? -1 : burst_before(b, a);
}

/* Returns false, with the bursts in some order, if it would need more than @moves. */
static bool insertion_sort(struct burst *bursts, size_t count, size_t moves)
{
	for (struct burst *next = bursts + 1; next < bursts + count; next++) {
		struct burst moving, *at = next;

		if (likely(!burst_before(next, next - 1)))
			continue;
		moving = *next;
		do {
			at[0] = at[-1];
			at--;
		} while (at > bursts && burst_before(&moving, at - 1));
		*at = moving;
		if ((size_t)(next - at) > moves)
			return false;
		moves -= next - at;
	}
	return true;
}

static unsigned int bit_width(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

bool sort_bursts_into(struct sorter *sorter, const burst_array_t *parts, size_t nr_parts,
		      uint64_t first_ps, uint64_t last_ps, burst_array_t *sorted)
{
	unsigned int span_bits = bit_width(last_ps - first_ps), shift;
	size_t count = 0, nr_buckets;
	struct burst *out;
	uint32_t *buckets;

	for (size_t part = 0; part < nr_parts; part++)
		count += parts[part].count;
	if (!count)
		return true;
	shift = span_bits - min_u64(span_bits, bit_width(count));
	nr_buckets = ((last_ps - first_ps) >> shift) + 1;
	if (!array_reserve(&sorter->buckets, nr_buckets) ||
	    !array_reserve(sorted, sorted->count + count))
		return false;
	buckets = memset(sorter->buckets.items, 0, nr_buckets * sizeof(*buckets));
	out = sorted->items + sorted->count;
	sorted->count += count;

	for (const burst_array_t *part = parts; part < parts + nr_parts; part++)
		array_for_each(burst, part)
			buckets[(burst->time_ps - first_ps) >> shift]++;
	for (uint32_t bucket = 0, start = 0; bucket < nr_buckets; bucket++) {
		uint32_t size = buckets[bucket];

		buckets[bucket] = start;
		start += size;
	}
	for (const burst_array_t *part = parts; part < parts + nr_parts; part++)
		array_for_each(burst, part)
			out[buckets[(burst->time_ps - first_ps) >> shift]++] = *burst;

	if (!insertion_sort(out, count, count * MOVES_PER_BURST))
		qsort(out, count, sizeof(*out), compare_bursts);
	return true;
}

bool sort_bursts(struct sorter *sorter, burst_array_t *bursts)
{
	uint64_t first_ps = UINT64_MAX, last_ps = 0;
	burst_array_t unsorted = *bursts;

	/* Where the switch has delayed little, they are nearly in order already. */
	if (!bursts->count || insertion_sort(bursts->items, bursts->count, bursts->count / 2 + 128))
		return true;

	for (size_t i = 0; i < unsorted.count; i++) {
		first_ps = min_u64(first_ps, unsorted.items[i].time_ps);
		last_ps = max_u64(last_ps, unsorted.items[i].time_ps);
	}
	*bursts = sorter->spare;
	bursts->count = 0;
	sorter->spare = unsorted;
	return sort_bursts_into(sorter, &unsorted, 1, first_ps, last_ps, bursts);
}
