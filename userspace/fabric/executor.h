/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Starts each operation of a submission on its GPU, once all that it waits for has ended. */
#ifndef FABRIC_EXECUTOR_H
#define FABRIC_EXECUTOR_H

#include "fabric/task.h"

/* The submission has been launched, or one of the things that an operation waits for has ended. */
struct event {
	uint64_t time_ps;
	uint16_t ranks_up; /* to a transfer's destination; 0 for local work, which goes first */
	uint16_t task;
	uint32_t op; /* numbered on through its laps; NO_OP for the task's probes */
};

/* Each does one thing at a time. */
enum unit {
	UNIT_TO_HOST,
	UNIT_FROM_HOST,
	UNIT_WAITS_IN_ORDER,
	UNITS,
};

struct executor {
	ARRAY(struct event) events; /* a heap */
	uint64_t free_ps[UNITS];
};

struct site;
struct worker;

/* Lets the operations of @task that wait for none start at its launch. */
int executor_launch(struct worker *worker, const struct task *task);

/* One of the operations that @op waits for has ended, as its GPU learns at @time_ps. */
int executor_tell(struct worker *worker, const struct task *task, uint32_t op, uint64_t time_ps);

/* Starts what is due in the window. */
int executor_run(struct worker *worker, struct site *site);

/* The last of @op has left its port, as its GPU knows at @time_ps. */
int executor_note_sent(struct worker *worker, const struct task *task, uint32_t op,
		       uint64_t time_ps);

/* The last of @packet is in memory at @time_ps. */
int executor_deliver(struct worker *worker, const struct packet *packet, uint64_t time_ps);

#endif /* FABRIC_EXECUTOR_H */
