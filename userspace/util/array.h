/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Arrays that grow. All zeros is an empty one. */
#ifndef UTIL_ARRAY_H
#define UTIL_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>

/* Declares one that functions can take. */
#define ARRAY_STRUCT(name, type) \
	struct name {            \
		type *items;     \
		size_t count;    \
		size_t room;     \
	}

#define ARRAY(type) ARRAY_STRUCT(, type)

bool array_grow(void *items_pointer, size_t *room, size_t wanted, size_t item_size);

/* Makes room for @wanted items in all. False, with the array as it was, without memory. */
#define array_reserve(array, wanted)  \
	((wanted) <= (array)->room || \
	 array_grow(&(array)->items, &(array)->room, wanted, sizeof(typeof((array)->items[0]))))

/* Returns the new, uninitialised last item, or NULL without memory. */
#define array_push(array) \
	(array_reserve(array, (array)->count + 1) ? &(array)->items[(array)->count++] : NULL)

/* False without memory. */
#define array_append(array, item)                    \
	(array_reserve(array, (array)->count + 1) && \
	 ((array)->items[(array)->count++] = (item), true))

/* The array must not grow meanwhile. */
#define array_for_each(item, array)                                                       \
	for (typeof((array)->items[0]) *item = (array)->items,                            \
				       *item##_end = item ? item + (array)->count : NULL; \
	     item != item##_end; item++)

/* As qsort(), but quick if they are in order already. Without items, @items may be NULL. */
void sort_items(void *items, size_t count, size_t item_size,
		int (*compare)(const void *, const void *));

#define array_sort(array, compare) \
	sort_items((array)->items, (array)->count, sizeof(*(array)->items), compare)

/*
 * Sorts, and then drops each item that the last one kept has absorbed, which may change that one.
 * Without @absorb, it drops those that are equal. Returns how many are left.
 */
size_t join_items(void *items, size_t count, size_t item_size,
		  int (*compare)(const void *, const void *),
		  bool (*absorb)(void *kept, const void *next));

#define array_join(array, compare, absorb)                                                    \
	((array)->count = join_items((array)->items, (array)->count, sizeof(*(array)->items), \
				     compare, absorb))

#define array_sort_unique(array, compare) array_join(array, compare, NULL)

/* How many of the sorted @items come before @key, which is an item too. */
size_t count_before(const void *key, const void *items, size_t count, size_t item_size,
		    int (*compare)(const void *, const void *));

#define array_count_before(array, key, compare) \
	count_before(key, (array)->items, (array)->count, sizeof(*(array)->items), compare)

int compare_u32_items(const void *left, const void *right);
int compare_u64_items(const void *left, const void *right);

#define array_free(array) free((array)->items)

#endif /* UTIL_ARRAY_H */
