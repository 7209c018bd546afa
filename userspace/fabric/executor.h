/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Starts each operation of a submission on its GPU, once all that it waits for has ended. */
#ifndef FABRIC_EXECUTOR_H
#define FABRIC_EXECUTOR_H

#include "fabric/task.h"

/* Each does one thing at a time. */
enum unit {
	UNIT_TO_HOST,
	UNIT_FROM_HOST,
	UNIT_WAITS_IN_ORDER,
	UNITS,
};

struct executor {
	uint64_t free_ps[UNITS];
};

struct site;
struct worker;

/* Lets the operations of @task that wait for none start at its launch. */
int executor_launch(struct worker *worker, const struct task *task);

/* Starts what is due in the window. */
int executor_run(struct worker *worker, struct site *site);

#endif /* FABRIC_EXECUTOR_H */
