// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/array.h"

#include <string.h>

#include "util/macros.h"

bool array_grow(void *items_pointer, size_t *room, size_t wanted, size_t item_size)
{
	size_t new_room = *room + *room / 2 + 4;
	void *items;

	if (new_room < wanted)
		new_room = wanted;

	/* The pointer's real type is the caller's, so it may only be accessed as bytes. */
	memcpy(&items, items_pointer, sizeof(items));
	items = reallocarray(items, new_room, item_size);
	if (!items)
		return false;
	memcpy(items_pointer, &items, sizeof(items));
	*room = new_room;
	return true;
}

void sort_items(void *items, size_t count, size_t item_size,
		int (*compare)(const void *, const void *))
{
	const char *item = items;

	for (size_t i = 1; i < count; i++, item += item_size) {
		if (compare(item, item + item_size) > 0) {
			qsort(items, count, item_size, compare);
			return;
		}
	}
}

int compare_u64_items(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}
