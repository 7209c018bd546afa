/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One line on stderr that tells how far a series of runs has come, if that is a terminal. */
#ifndef CLI_OUTPUT_PROGRESS_H
#define CLI_OUTPUT_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

struct progress {
	size_t runs, runs_done;
	double cost, cost_done; /* in any unit that grows as the time does */
	double start_s, last_done_s;
	bool is_shown;
};

void progress_start(struct progress *progress, size_t runs, double cost);

/* Draws the line afresh. @now names the run under way. */
void progress_show(struct progress *progress, const char *now);

/* Call it before anything else is printed. */
void progress_hide(struct progress *progress);

/* Also hides the line. A run that failed tells nothing of the speed. */
void progress_advance(struct progress *progress, double cost, bool failed);

#endif /* CLI_OUTPUT_PROGRESS_H */
