// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/tags.h"

#include <string.h>

#include "util/macros.h"

#define FIRST_RING_SIZE 16

void tags_free(struct tags *tags)
{
	free(tags->replies.time_ps);
	free(tags->taken);
}

static void take_back_oldest(struct tags *tags, uint64_t time_ps)
{
	uint32_t mask = tags->replies.mask, oldest = tags->oldest, next = tags->next, freed = 0;
	uint64_t *replies = tags->replies.time_ps;

	for (; oldest != next && replies[oldest & mask] <= time_ps; oldest++) {
		replies[oldest & mask] = NEVER;
		freed += tags->taken[oldest & mask];
	}
	tags->oldest = oldest;
	tags->free += freed;
}

static uint32_t room_for_bursts(const struct tags *tags, uint32_t count)
{
	return min_u64(tags->free / count, tags->ring_size - (tags->next - tags->oldest));
}

uint32_t tags_take(struct tags *tags, uint32_t count, uint32_t most, uint64_t time_ps,
		   uint64_t step_ps)
{
	uint32_t done = 0, mask = tags->replies.mask, bursts;

	while ((bursts = min_u64(room_for_bursts(tags, count), most - done))) {
		for (uint32_t serial = tags->next, end = serial + bursts; serial != end; serial++)
			tags->taken[serial & mask] = count;
		tags->free -= bursts * count;
		tags->next += bursts;
		done += bursts;
		if (done == most)
			break;
		take_back_oldest(tags, time_ps + done * step_ps);
	}
	return done;
}

void tags_begin_window(struct tags *tags, struct releases *releases, uint64_t time_ps)
{
	take_back_oldest(tags, time_ps);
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
	grown.replies.mask = grown.ring_size - 1;
	grown.replies.time_ps = reallocarray(NULL, grown.ring_size, sizeof(*grown.replies.time_ps));
	grown.taken = reallocarray(NULL, grown.ring_size, sizeof(*grown.taken));
	if (!grown.replies.time_ps || !grown.taken) {
		tags_free(&grown);
		return false;
	}
	memset(grown.replies.time_ps, 0xff, grown.ring_size * sizeof(*grown.replies.time_ps));
	for (uint32_t serial = tags->oldest; serial != tags->next; serial++) {
		uint32_t from = serial & tags->replies.mask, to = serial & grown.replies.mask;

		grown.replies.time_ps[to] = tags->replies.time_ps[from];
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
		uint32_t slot = serial & tags->replies.mask;
		uint64_t time_ps = tags->replies.time_ps[slot];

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
