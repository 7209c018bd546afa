/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One line on stderr that tells how far a run or a series has come, if that is a terminal. */
#ifndef CLI_OUTPUT_PROGRESS_H
#define CLI_OUTPUT_PROGRESS_H

#include <pthread.h>
#include <semaphore.h>

#include "experiment/experiment.h"

struct progress {
	size_t runs, runs_done; /* 0 if it is no series */
	double cost, cost_done; /* in any unit that grows as the time does */
	double cost_under_way; /* what is done of the runs that have not ended */
	double start_s;
	bool is_shown;

	/* For progress_watch(). */
	atomic_uint part; /* of the work at hand, up to PROGRESS_WHOLE; 0 if it is not known */
	unsigned int (*measure)(void *context); /* tells that part instead, unless it is NULL */
	void *context;
	char now[128];
	pthread_t thread;
	sem_t stop;
	bool is_ticking;
};

/* Whether someone types that input, which may be NULL, where the line would be drawn. */
bool input_is_typed(const char *path);

/* With no @runs it is one piece of work, and shows only if that takes a while. */
void progress_start(struct progress *progress, size_t runs, double cost);

/* Draws the line afresh. @now names the work under way. */
void progress_show(struct progress *progress, const char *now);

/* The same, again and again from another thread, until the line is hidden. One at a time. */
void progress_watch(struct progress *progress, const char *now);

/* Stops that thread, so that @progress can be changed, and leaves the line as it is. */
void progress_pause(struct progress *progress);

/* Call it before anything else is printed, and wherever no other thread may run. */
void progress_hide(struct progress *progress);

/* Also hides the line. A run that failed tells nothing of the speed. */
void progress_advance(struct progress *progress, double cost, bool failed);

/* As experiment_init(), which also starts @progress, and experiment_run(). Each hides the line. */
int watched_init(struct progress *progress, struct experiment *experiment,
		 const struct experiment_spec *spec, struct error *error);
int watched_run(struct progress *progress, struct experiment *experiment, struct error *error);

#endif /* CLI_OUTPUT_PROGRESS_H */
