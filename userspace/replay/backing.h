/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The memory behind requests that carry data. A stale entry can take a request to any SPA that
 * its NPA ever had. So memory is added with each map, but only for the 4 KiB pages that such
 * requests touch.
 */
#ifndef REPLAY_BACKING_H
#define REPLAY_BACKING_H

#include "replay/session.h"
#include "util/array.h"

struct backing {
	const struct session *session;
	ARRAY(uint64_t) npa_pages; /* that such requests touch, in order */
	char *memory;
	size_t pinned_pages;
};

/* Notes where @row's requests go. Call it for every row with data, before any backing_add(). */
int backing_note(struct backing *backing, const struct replay_row *row);
/* Pins memory wherever a noted request can get to through @map. */
int backing_add(struct backing *backing, const struct linkmmu_map *map);
/* Only after the Link MMU is closed. */
void backing_free(struct backing *backing);

#endif /* REPLAY_BACKING_H */
