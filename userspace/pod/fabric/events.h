/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What is due on one GPU, as a binary heap with the earliest first. */
#ifndef POD_FABRIC_EVENTS_H
#define POD_FABRIC_EVENTS_H

#include <stdint.h>

#include "util/array.h"

/* The collective has been launched, or one of the things that an operation waits for has ended. */
struct event {
	uint64_t time_ps;
	uint32_t ranks_up; /* to a transfer's destination; 0 for local work, which goes first */
	uint32_t op;
};

ARRAY_STRUCT(event_array, struct event);

static inline bool event_before(const struct event *a, const struct event *b)
{
	if (a->time_ps != b->time_ps)
		return a->time_ps < b->time_ps;
	return a->ranks_up != b->ranks_up ? a->ranks_up < b->ranks_up : a->op < b->op;
}

/* False without memory. */
static inline bool events_push(struct event_array *heap, struct event event)
{
	size_t at = heap->count;

	if (!array_append(heap, event))
		return false;
	for (; at && event_before(&event, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = event;
	return true;
}

static inline struct event events_pop(struct event_array *heap)
{
	struct event first = heap->items[0], moving = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		if (child + 1 < heap->count)
			child += event_before(&heap->items[child + 1], &heap->items[child]);
		if (!event_before(&heap->items[child], &moving))
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = moving;
	return first;
}

#endif /* POD_FABRIC_EVENTS_H */
