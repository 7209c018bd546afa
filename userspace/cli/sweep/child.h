/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Work in a process of its own, which can be stopped at once, and can crash or run
 * out of memory alone. It dies with its parent.
 */
#ifndef CLI_SWEEP_CHILD_H
#define CLI_SWEEP_CHILD_H

#include <sys/types.h>

#include <jansson.h>

#include "util/array.h"
#include "util/error.h"

struct child_task {
	json_t *(*work)(void *context, struct error *error); /* in the child; NULL if it fails */
	void *context;
};

ARRAY_STRUCT(reply, char);

/* It sends its result, or its error's message, and exits with that error's status. */
struct child {
	pid_t pid; /* 0 unless it runs */
	int pipe_end;
	int status; /* as from waitpid() */
	struct reply reply;
};

/* From now on SIGINT and SIGTERM only ask this process to stop. */
void catch_stop_signals(void);

/* The signal that has asked so, or 0. */
int stop_signal(void);

/* Ends this process as that signal would have, so that a calling script stops too. */
void obey_stop_signal(void);

/* On success, call child_free(). */
int child_start(struct child *child, struct child_task task, struct error *error);

/* Reads from its pipe, which must be ready. If that was all, the child no longer runs. */
int child_receive(struct child *child, struct error *error);

/* Of one that has ended: whether it died, or failed for another cause than its input. */
bool child_had_bad_luck(const struct child *child);

/* What the work of one that has ended returned, or NULL if it failed or died. */
json_t *child_result(const struct child *child, struct error *error);

/* Kills it if it still runs. */
void child_free(struct child *child);

/* All of the above. Also NULL after a stop signal. */
json_t *child_run(struct child_task task, struct error *error);

/* For poll(): the longest that a stop signal may go unnoticed. */
#define CHILD_WAIT_MS 200

#endif /* CLI_SWEEP_CHILD_H */
