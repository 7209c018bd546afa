// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/tags.h"

#include "util/macros.h"

/* Looking through more than this for each burst that it lets go costs more than sorting them. */
#define REPLIES_PER_BURST 32

/* Takes the bursts that are back by @time_ps off @reply, and returns how many. */
static uint32_t take_due(struct reply *reply, uint64_t time_ps)
{
	uint32_t due = reply->bursts;

	if (reply->time_ps > time_ps)
		return 0;
	if (time_ps - reply->time_ps < (uint64_t)(due - 1) * reply->period_ps)
		due = (time_ps - reply->time_ps) / reply->period_ps + 1;
	reply->time_ps += (uint64_t)due * reply->period_ps;
	reply->bursts -= due;
	return due;
}

static void take_back(struct tags *tags, uint64_t time_ps)
{
	uint32_t freed = 0;
	size_t kept = 0;

	array_for_each(next, &tags->replies) {
		struct reply reply = *next;

		freed += take_due(&reply, time_ps) * reply.tags;
		if (reply.bursts)
			tags->replies.items[kept++] = reply;
	}
	tags->replies.count = kept;
	tags->free += freed;
}

uint32_t tags_take(struct tags *tags, uint32_t count, uint32_t most, uint64_t time_ps,
		   uint64_t step_ps)
{
	uint32_t done = 0;

	while (tags->free >= count) {
		uint32_t bursts = min_u64(tags->free / count, most - done);

		tags->free -= bursts * count;
		done += bursts;
		if (done == most || tags->replies.count > bursts * REPLIES_PER_BURST)
			break;
		take_back(tags, time_ps + done * step_ps);
	}
	return done;
}

void releases_free(struct releases *releases)
{
	array_free(&releases->sorted);
	sorter_free(&releases->sorter);
}

void tags_begin_window(struct tags *tags, struct releases *releases, uint64_t time_ps)
{
	take_back(tags, time_ps);
	releases->start_ps = time_ps;
	releases->sorted.count = 0;
	releases->used = 0;
	releases->gathered = false;
}

void tags_end_window(struct tags *tags, struct releases *releases)
{
	while (releases->used < releases->sorted.count)
		tags->free += (uint32_t)releases->sorted.items[releases->used++];
}

/* Moves the tags that come back before @end_ps from the replies to @releases. */
static bool gather(struct tags *tags, struct releases *releases, uint64_t end_ps)
{
	size_t kept = 0;

	releases->first_later_ps = NEVER;
	array_for_each(reply, &tags->replies) {
		uint64_t release = key_delay(reply->tags, reply->time_ps - releases->start_ps);

		for (uint32_t due = take_due(reply, end_ps - 1); due; due--) {
			if (!array_append(&releases->sorted, release))
				return false;
			release = key_delay(release, reply->period_ps);
		}
		if (reply->bursts) {
			releases->first_later_ps = min_u64(releases->first_later_ps,
							   reply->time_ps);
			tags->replies.items[kept++] = *reply;
		}
	}
	tags->replies.count = kept;
	releases->gathered = true;
	return sort_keys(&releases->sorter, &releases->sorted, end_ps - releases->start_ps);
}

bool tags_wait(struct tags *tags, struct releases *releases, uint32_t count, uint64_t end_ps,
	       uint64_t *time_ps)
{
	if (tags->free < count && !releases->gathered && !gather(tags, releases, end_ps))
		return false;

	while (tags->free < count && releases->used < releases->sorted.count) {
		uint64_t release = releases->sorted.items[releases->used++];

		*time_ps = max_u64(*time_ps, releases->start_ps + key_time_ps(release));
		tags->free += (uint32_t)release;
	}
	if (tags->free < count)
		*time_ps = NEVER;
	return true;
}
