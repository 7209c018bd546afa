/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Work in a process of its own, which can be stopped at once, and can crash or run
 * out of memory alone. It dies with its parent.
 */
#ifndef CLI_SWEEP_CHILD_H
#define CLI_SWEEP_CHILD_H

#include <stdio.h>
#include <sys/types.h>

#include "util/array.h"
#include "util/error.h"

struct child_work {
	/* In the child. If it fails, it must have written nothing. */
	int (*run)(void *context, FILE *reply, struct error *error);
	void *context;
};

ARRAY_STRUCT(reply, char);

/* It sends its reply, or its error's message, and exits with that error's status. */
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
int child_start(struct child *child, struct child_work work, struct error *error);

/* Reads from its pipe, which must be ready. If that was all, the child no longer runs. */
int child_receive(struct child *child, struct error *error);

/* Of one that has ended: whether it died, or failed for another cause than its input. */
bool child_may_retry(const struct child *child);

/* Of one that has ended: fails as its work did, or if it died. */
int child_check(const struct child *child, struct error *error);

/* Kills it if it still runs. */
void child_free(struct child *child);

/* Starts it and waits, but fails after a stop signal. Call child_free() in any case. */
int child_run(struct child *child, struct child_work work, struct error *error);

/* For poll(): the longest that a stop signal may go unnoticed. */
#define CHILD_WAIT_MS 200

#endif /* CLI_SWEEP_CHILD_H */
