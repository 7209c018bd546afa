/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The page table of a replay: the rows that change it, and the pages that are taken for granted. */
#ifndef REPLAY_TABLE_H
#define REPLAY_TABLE_H

#include "replay/backing.h"

struct table {
	const struct session *session;
	struct backing backing;
};

/* Makes the mappings and memory that @file takes for granted, and leaves the Link MMU cold. */
int table_prepare(struct table *table, struct replay_file *file, uint64_t page_size);
/* Carries out a map, an unmap or an invalidation. The batch must be empty. */
int table_play(struct table *table, const struct replay_row *row);
/* Empties the caches, and sets the clock and the counters to 0. The batch must be empty. */
int table_reset(struct table *table);

#endif /* REPLAY_TABLE_H */
