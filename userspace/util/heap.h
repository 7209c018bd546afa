/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An array as a binary heap. Its first item is the one that @before puts first. */
#ifndef UTIL_HEAP_H
#define UTIL_HEAP_H

#include "util/array.h"

/* Takes the item at @index into the heap of those before it. */
#define heap_sift_up(heap, index, before)                                                      \
	do {                                                                                   \
		typeof((heap)->items) nodes = (heap)->items;                                   \
		size_t hole = (index);                                                         \
		typeof(*nodes) rising = nodes[hole];                                           \
		for (; hole && before(&rising, &nodes[(hole - 1) / 2]); hole = (hole - 1) / 2) \
			nodes[hole] = nodes[(hole - 1) / 2];                                   \
		nodes[hole] = rising;                                                          \
	} while (0)

/* False without memory. */
#define heap_push(heap, item, before)                                  \
	({                                                             \
		bool fits = array_append(heap, item);                  \
		if (fits)                                              \
			heap_sift_up(heap, (heap)->count - 1, before); \
		fits;                                                  \
	})

#define heap_drop_first(heap, before)                                             \
	do {                                                                      \
		typeof((heap)->items) nodes = (heap)->items;                      \
		size_t hole = 0, last = --(heap)->count;                          \
		for (size_t child; (child = 2 * hole + 1) < last; hole = child) { \
			child += before(&nodes[child + 1], &nodes[child]);        \
			if (!before(&nodes[child], &nodes[last]))                 \
				break;                                            \
			nodes[hole] = nodes[child];                               \
		}                                                                 \
		nodes[hole] = nodes[last];                                        \
	} while (0)

#endif /* UTIL_HEAP_H */
