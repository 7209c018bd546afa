/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A port's tags. A burst takes one for each request, and frees them at its last
 * response. Responses mostly come back in the order in which bursts left, and tags
 * are mostly plenty, so they are taken back from the oldest burst on, once a
 * window. Only a port that runs out sorts its responses.
 */
#ifndef FABRIC_TAGS_H
#define FABRIC_TAGS_H

#include <stdint.h>

#include "util/array.h"
#include "util/macros.h"

#define NEVER UINT64_MAX

struct tags {
	uint32_t free;
	/* The bursts with serials from oldest to before next lie in two rings. */
	uint32_t oldest;
	uint32_t next;
	uint32_t ring_size;
	uint64_t *response_ps; /* when the port has them back; NEVER if unknown or unused */
	uint16_t *taken;
};

struct release {
	uint64_t time_ps;
	uint32_t tags;
};

/* The responses that one port gets before the end of the window, if it had to look. */
struct releases {
	ARRAY(struct release) sorted;
	size_t used;
	bool gathered;
	uint64_t first_later_ps; /* of the responses after the window, as far as they are known */
};

void tags_free(struct tags *tags);

/* Starts a port's window. Nothing leaves the port before @time_ps. */
void tags_begin_window(struct tags *tags, struct releases *releases, uint64_t time_ps);
void tags_end_window(struct tags *tags, struct releases *releases);

/*
 * Moves *time_ps on to when @count tags are free, or to NEVER if that is not
 * before @end_ps. Returns false without memory.
 */
bool tags_wait(struct tags *tags, struct releases *releases, uint32_t count, uint64_t end_ps,
	       uint64_t *time_ps);

/* How many bursts of @count requests may take their tags without tags_wait(). */
static inline uint32_t tags_room(const struct tags *tags, uint32_t count)
{
	return min_u64(tags->free / count, tags->ring_size - (tags->next - tags->oldest));
}

/* For the bursts with the next serials. */
static inline void tags_take(struct tags *tags, uint32_t bursts, uint32_t count)
{
	uint32_t mask = tags->ring_size - 1, end = tags->next + bursts;

	for (uint32_t serial = tags->next; serial != end; serial++)
		tags->taken[serial & mask] = count;
	tags->free -= bursts * count;
	tags->next = end;
}

static inline void tags_respond(const struct tags *tags, uint32_t serial, uint64_t time_ps)
{
	tags->response_ps[serial & (tags->ring_size - 1)] = time_ps;
}

#endif /* FABRIC_TAGS_H */
