/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Records that are written once and then read in order. A long series goes to a temporary file. */
#ifndef REPLAY_SPOOL_H
#define REPLAY_SPOOL_H

#include <stdio.h>

#include "util/error.h"

/* Set @record_size and leave the rest zero. */
struct spool {
	size_t record_size;
	char *buffer;
	size_t used;
	size_t position;
	FILE *file;
};

void spool_free(struct spool *spool);

int spool_write(struct spool *spool, const void *record, struct error *error);

/* Ends the writing, and goes to the first record. */
int spool_rewind(struct spool *spool, struct error *error);

/* Returns 1 with the next record, 0 at the end, or -1. */
int spool_read(struct spool *spool, void *record, struct error *error);

#endif /* REPLAY_SPOOL_H */
