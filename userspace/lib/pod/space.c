// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/space.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static uint64_t range_end(const struct space_range *range)
{
	return range->start + range->length;
}

/* The index of the first range that ends after @address. */
static size_t first_after(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (range_end(&space->ranges[middle]) > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool is_packed_from(const struct space *space, uint64_t floor)
{
	return space->count && space->ranges[0].start == floor &&
	       range_end(&space->ranges[space->count - 1]) == floor + space->taken_bytes;
}

/* Moves @start up to the first hole of @length, and returns the index of the range after it. */
static size_t find_hole(const struct space *space, uint64_t *start, uint64_t length, uint64_t align)
{
	size_t index;

	/* Without this, setting a pod up would take quadratic time. */
	if (is_packed_from(space, *start)) {
		*start = pod_round_up(*start + space->taken_bytes, align);
		return space->count;
	}
	index = first_after(space, *start);
	*start = pod_round_up(*start, align);
	while (index < space->count && space->ranges[index].start < *start + length)
		*start = pod_round_up(range_end(&space->ranges[index++]), align);
	return index;
}

int space_take(struct space *space, uint64_t floor, uint64_t ceiling, uint64_t align,
	       struct space_range *range)
{
	size_t index = find_hole(space, &floor, range->length, align);

	if (floor + range->length > ceiling)
		return -ENOSPC;
	if (space->count == space->room) {
		size_t room = space->room ? 2 * space->room : 16;
		struct space_range *ranges = reallocarray(space->ranges, room, sizeof(*ranges));

		if (!ranges)
			return -ENOMEM;
		space->ranges = ranges;
		space->room = room;
	}
	range->start = floor;
	memmove(&space->ranges[index + 1], &space->ranges[index],
		(space->count++ - index) * sizeof(*range));
	space->ranges[index] = *range;
	space->taken_bytes += range->length;
	return 0;
}

void space_give_back(struct space *space, uint64_t address)
{
	size_t index = first_after(space, address);
	struct space_range *range = &space->ranges[index];

	space->taken_bytes -= range->length;
	memmove(range, range + 1, (--space->count - index) * sizeof(*range));
}

const struct space_range *space_find(const struct space *space, uint64_t address)
{
	size_t index = first_after(space, address);

	if (index == space->count || space->ranges[index].start > address)
		return NULL;
	return &space->ranges[index];
}

void space_free(struct space *space)
{
	free(space->ranges);
}
