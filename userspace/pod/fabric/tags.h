/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A port's tags. A burst takes one for each request, and frees them at its last
 * response. Responses mostly come back in the order in which bursts left, and tags
 * are mostly plenty, so they are taken back from the oldest burst on, many at a
 * time. Only a port that runs out sorts its responses.
 */
#ifndef FABRIC_TAGS_H
#define FABRIC_TAGS_H

#include <stdint.h>

#include "util/array.h"

#define NEVER UINT64_MAX

/* A ring in which destinations write when the port has a burst's tags back. */
struct replies {
	uint64_t *time_ps; /* NEVER if unknown or unused */
	uint32_t mask;
};

struct tags {
	uint32_t free;
	/* The bursts with serials from oldest to before next lie in two rings. */
	uint32_t oldest;
	uint32_t next;
	uint32_t ring_size;
	struct replies replies;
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

/*
 * Takes @count tags for each of up to @most bursts with the next serials, of which
 * the first leaves at @time_ps and the others @step_ps apart. Returns for how many
 * that was possible without tags_wait(); after it, that is at least one.
 */
uint32_t tags_take(struct tags *tags, uint32_t count, uint32_t most, uint64_t time_ps,
		   uint64_t step_ps);

static inline void tags_reply(struct replies replies, uint32_t serial, uint64_t time_ps)
{
	replies.time_ps[serial & replies.mask] = time_ps;
}

static inline void tags_prefetch_reply(struct replies replies, uint32_t serial)
{
	__builtin_prefetch(&replies.time_ps[serial & replies.mask], 1);
}

#endif /* FABRIC_TAGS_H */
