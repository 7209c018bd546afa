// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Every burst is sorted at least once, and a comparison sort would take most of a
 * run's time. The times of a window's bursts are spread over it, so a counting
 * sort on their high bits leaves little for an insertion sort to finish.
 */
#include "pod/fabric/sort.h"

#include <string.h>

#include "util/macros.h"

/* Past this many moves for each key, an insertion sort is the wrong tool. */
#define MOVES_PER_KEY 32

void sorter_free(struct sorter *sorter)
{
	array_free(&sorter->buckets);
	array_free(&sorter->spare);
}

/* Returns false, with the keys in some order, if it would need more than @moves. */
static bool insertion_sort(struct key_array *keys, size_t moves)
{
	uint64_t largest = 0;

	array_for_each(next, keys) {
		uint64_t key = *next, *at = next;

		if (likely(key >= largest)) {
			largest = key;
			continue;
		}
		for (; at > keys->items && key < at[-1]; at--)
			at[0] = at[-1];
		*at = key;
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

static bool counting_sort(struct sorter *sorter, struct key_array *keys, uint64_t last_ps)
{
	unsigned int time_bits = bit_width(last_ps);
	unsigned int drop = time_bits - min_u64(time_bits, bit_width(keys->count / 2));
	unsigned int shift = KEY_TIME_SHIFT + drop;
	struct key_array sorted;
	uint32_t start = 0, *buckets;

	sorter->buckets.count = (last_ps >> drop) + 1;
	if (!array_reserve(&sorter->buckets, sorter->buckets.count) ||
	    !array_reserve(&sorter->spare, keys->count))
		return false;
	buckets = memset(sorter->buckets.items, 0, sorter->buckets.count * sizeof(*buckets));
	sorted = sorter->spare;
	sorted.count = keys->count;

	array_for_each(key, keys)
		buckets[*key >> shift]++;
	array_for_each(bucket, &sorter->buckets) {
		uint32_t size = *bucket;

		*bucket = start;
		start += size;
	}
	array_for_each(key, keys)
		sorted.items[buckets[*key >> shift]++] = *key;

	sorter->spare = *keys;
	*keys = sorted;
	return true;
}

bool sort_keys(struct sorter *sorter, struct key_array *keys, uint64_t last_ps)
{
	if (keys->count < 2)
		return true;
	if (!counting_sort(sorter, keys, last_ps))
		return false;
	if (!insertion_sort(keys, keys->count * MOVES_PER_KEY))
		array_sort(keys, compare_u64_items);
	return true;
}

bool sort_keys_again(struct sorter *sorter, struct key_array *keys, uint64_t last_ps)
{
	return insertion_sort(keys, keys->count / 2) || sort_keys(sorter, keys, last_ps);
}
