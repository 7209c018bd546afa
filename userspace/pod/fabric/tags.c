// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/tags.h"

#include <string.h>

#define FIRST_RING_SIZE 16

void tags_free(struct tags *tags)
{
	free(tags->response_ps);
	free(tags->taken);
}

void tags_begin_window(struct tags *tags, struct releases *releases, uint64_t time_ps)
{
	uint32_t mask = tags->ring_size - 1, oldest = tags->oldest, freed = 0;

	for (; oldest != tags->next && tags->response_ps[oldest & mask] <= time_ps; oldest++) {
		tags->response_ps[oldest & mask] = NEVER;
		freed += tags->taken[oldest & mask];
	}
	tags->oldest = oldest;
	tags->free += freed;

	releases->sorted.count = 0;
	releases->used = 0;
	releases->gathered = false;
}

void tags_end_window(struct tags *tags, struct releases *releases)
{
	while (releases->used < releases->sorted.count)
		tags->free += releases->sorted.items[releases->used++].tags;
}

static bool grow_rings(struct tags *tags)
{
	struct tags grown = *tags;

	grown.ring_size = tags->ring_size ? 2 * tags->ring_size : FIRST_RING_SIZE;
	grown.response_ps = reallocarray(NULL, grown.ring_size, sizeof(*grown.response_ps));
	grown.taken = reallocarray(NULL, grown.ring_size, sizeof(*grown.taken));
	if (!grown.response_ps || !grown.taken) {
		tags_free(&grown);
		return false;
	}
	memset(grown.response_ps, 0xff, grown.ring_size * sizeof(*grown.response_ps));
	for (uint32_t serial = tags->oldest; serial != tags->next; serial++) {
		uint32_t from = serial & (tags->ring_size - 1), to = serial & (grown.ring_size - 1);

		grown.response_ps[to] = tags->response_ps[from];
		grown.taken[to] = tags->taken[from];
	}
	tags_free(tags);
	*tags = grown;
	return true;
}

static int compare_releases(const void *a, const void *b)
{
	const struct release *first = a, *second = b;

	return (first->time_ps > second->time_ps) - (first->time_ps < second->time_ps);
}

/* Moves the tags that come back before @end_ps from the rings to @releases. */
static bool gather(struct tags *tags, struct releases *releases, uint64_t end_ps)
{
	struct release *sorted;
	bool in_order = true;
	size_t count = 0;

	if (!array_reserve(&releases->sorted, tags->ring_size))
		return false;
	sorted = releases->sorted.items;
	releases->first_later_ps = NEVER;

	for (uint32_t serial = tags->oldest; serial != tags->next; serial++) {
		uint32_t slot = serial & (tags->ring_size - 1);
		uint64_t time_ps = tags->response_ps[slot];

		if (time_ps >= end_ps) {
			releases->first_later_ps = min_u64(releases->first_later_ps, time_ps);
		} else if (tags->taken[slot]) {
			in_order &= !count || sorted[count - 1].time_ps <= time_ps;
			sorted[count++] = (struct release){ time_ps, tags->taken[slot] };
			tags->taken[slot] = 0;
		}
	}
	if (!in_order)
		qsort(sorted, count, sizeof(*sorted), compare_releases);
	releases->sorted.count = count;
	releases->gathered = true;
	return true;
}

bool tags_wait(struct tags *tags, struct releases *releases, uint32_t count, uint64_t end_ps,
	       uint64_t *time_ps)
{
	if (tags->next - tags->oldest == tags->ring_size && !grow_rings(tags))
		return false;
	if (tags->free < count && !releases->gathered && !gather(tags, releases, end_ps))
		return false;

	while (tags->free < count && releases->used < releases->sorted.count) {
		const struct release *release = &releases->sorted.items[releases->used++];

		*time_ps = max_u64(*time_ps, release->time_ps);
		tags->free += release->tags;
	}
	if (tags->free < count)
		*time_ps = NEVER;
	return true;
}
