/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Replaces a sweep's file with one that has today's columns, and no rows that are out of date. */
#ifndef CLI_SWEEP_RESUME_STORED_REWRITE_H
#define CLI_SWEEP_RESUME_STORED_REWRITE_H

#include <limits.h>

#include "cli/sweep/resume/stored.h"
#include "cli/sweep/sweep.h"

/*
 * Moves the rows that @stored judges so to a new file beside it, and names that in @side_name.
 * If those two are NULL, all rows stay. After a failure the sweep cannot go on.
 */
int stored_rewrite(struct sweep *sweep, struct stored *stored, char *side_name,
		   struct error *error);

#endif /* CLI_SWEEP_RESUME_STORED_REWRITE_H */
