// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/array.h"

#include <string.h>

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
