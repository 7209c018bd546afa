// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/events.h"

#include "support/support.h"

static bool before(const struct event *a, const struct event *b)
{
	if (a->time != b->time)
		return a->time < b->time;
	if (a->kind != b->kind)
		return a->kind < b->kind;
	if (a->rank != b->rank)
		return a->rank < b->rank;
	return a->subject < b->subject;
}

void events_add(struct events *events, struct event event)
{
	size_t at = events->heap.count;
	struct event *heap;

	assert_true(event.time >= events->now);
	list_add(&events->heap, event);
	heap = events->heap.items;
	for (; at && before(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = event;
}

bool events_next(struct events *events, struct event *event)
{
	struct event *heap = events->heap.items;
	size_t at = 0, last;

	if (!events->heap.count)
		return false;
	*event = heap[0];
	events->now = event->time;
	last = --events->heap.count;
	for (size_t child = 1; child < last; at = child, child = 2 * at + 1) {
		if (child + 1 < last && before(&heap[child + 1], &heap[child]))
			child++;
		if (!before(&heap[child], &heap[last]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[last];
	return true;
}
