/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An array as a binary heap. Its first item is the one that @before puts first. */
#ifndef UTIL_HEAP_H
#define UTIL_HEAP_H

#include "util/array.h"

/* False without memory. */
#define heap_push(heap, item, before)                                                   \
	({                                                                              \
		typeof((heap)->items[0]) rising = (item);                               \
		size_t hole = (heap)->count;                                            \
		bool fits = array_append(heap, rising);                                 \
                                                                                        \
		for (; fits && hole && before(&rising, &(heap)->items[(hole - 1) / 2]); \
		     hole = (hole - 1) / 2)                                             \
			(heap)->items[hole] = (heap)->items[(hole - 1) / 2];            \
		if (fits)                                                               \
			(heap)->items[hole] = rising;                                   \
		fits;                                                                   \
	})

#define heap_drop_first(heap, before)                                             \
	do {                                                                      \
		typeof((heap)->items) nodes = (heap)->items;                      \
		size_t hole = 0, last = --(heap)->count;                          \
                                                                                  \
		for (size_t child; (child = 2 * hole + 1) < last; hole = child) { \
			child += before(&nodes[child + 1], &nodes[child]);        \
			if (!before(&nodes[child], &nodes[last]))                 \
				break;                                            \
			nodes[hole] = nodes[child];                               \
		}                                                                 \
		nodes[hole] = nodes[last];                                        \
	} while (0)

#endif /* UTIL_HEAP_H */
