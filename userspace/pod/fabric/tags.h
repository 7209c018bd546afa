/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A port's tags. A burst takes one for each request, and frees them at its last
 * response. Tags are mostly plenty, so they are taken back many at a time, and
 * only a port that runs out sorts its responses.
 */
#ifndef POD_FABRIC_TAGS_H
#define POD_FABRIC_TAGS_H

#include "pod/fabric/sort.h"

#define NEVER UINT64_MAX

/* When a port has back the tags of some bursts, evenly spaced. Often a whole train's. */
struct reply {
	uint64_t time_ps;
	uint32_t period_ps : 24;
	uint32_t station : 8;
	uint16_t bursts;
	uint16_t tags; /* of each */
};

ARRAY_STRUCT(reply_array, struct reply);

struct tags {
	struct reply_array replies; /* in no order */
	uint32_t free;
};

/* The tags that one port gets back before the end of the window, if it had to look. */
struct releases {
	struct key_array sorted; /* each is a time in the window above a number of tags */
	struct sorter sorter;
	uint64_t start_ps;
	size_t used;
	bool gathered;
	uint64_t first_later_ps; /* of the replies after the window, as far as they are known */
};

void releases_free(struct releases *releases);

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
 * Takes @count tags for each of up to @most bursts, of which the first leaves at
 * @time_ps and the others @step_ps apart. Returns for how many that was cheaply
 * possible without tags_wait().
 */
uint32_t tags_take(struct tags *tags, uint32_t count, uint32_t most, uint64_t time_ps,
		   uint64_t step_ps);

#endif /* POD_FABRIC_TAGS_H */
