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

size_t join_items(void *items, size_t count, size_t item_size,
		  int (*compare)(const void *, const void *),
		  bool (*absorb)(void *kept, const void *next))
{
	char *first = items;
	size_t last = 0;

	sort_items(items, count, item_size, compare);
	for (size_t i = 1; i < count; i++) {
		char *kept = first + last * item_size, *next = first + i * item_size;

		if (absorb ? !absorb(kept, next) : compare(kept, next))
			memmove(first + ++last * item_size, next, item_size);
	}
	return count ? last + 1 : 0;
}

size_t count_before(const void *key, const void *items, size_t count, size_t item_size,
		    int (*compare)(const void *, const void *))
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare((const char *)items + middle * item_size, key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int compare_u32_items(const void *left, const void *right)
{
	return compare_u64(*(const uint32_t *)left, *(const uint32_t *)right);
}

int compare_u64_items(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}
