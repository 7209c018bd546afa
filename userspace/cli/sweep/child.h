/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Work in a process of its own, which can be stopped at once, and can crash or run
 * out of memory alone. It dies with its parent.
 */
#ifndef CLI_SWEEP_CHILD_H
#define CLI_SWEEP_CHILD_H

#include <jansson.h>

#include "util/error.h"

struct child_task {
	json_t *(*work)(void *context, struct error *error); /* in the child; NULL if it fails */
	void (*wait)(void *context); /* in the parent, several times a second; or NULL */
	void *context;
};

/* From now on SIGINT and SIGTERM end the child, and only ask this process to stop. */
void catch_stop_signals(void);

/* The signal that has asked so, or 0. */
int stop_signal(void);

/* Ends this process as that signal would have, so that a calling script stops too. */
void obey_stop_signal(void);

/* What the work returned, or NULL if it failed, died or was stopped. */
json_t *child_run(const struct child_task *task, struct error *error);

#endif /* CLI_SWEEP_CHILD_H */
