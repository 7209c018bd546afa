/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What each GPU learns, and when, about the operations that its own wait for. */
#ifndef FABRIC_AGENDA_H
#define FABRIC_AGENDA_H

#include "fabric/task.h"

/* The submission has been launched, or one of the things that an operation waits for has ended. */
struct event {
	uint64_t time_ps;
	uint16_t ranks_up; /* to a transfer's destination; 0 for local work, which goes first */
	uint16_t task;
	uint32_t op; /* numbered on through its laps; NO_OP for the task's probes */
};

/* A heap. */
ARRAY_STRUCT(agenda, struct event);

static inline bool event_before(const struct event *a, const struct event *b)
{
	if (a->time_ps != b->time_ps)
		return a->time_ps < b->time_ps;
	if (a->ranks_up != b->ranks_up)
		return a->ranks_up < b->ranks_up;
	/* Probes, which have NO_OP, go first. */
	return a->task != b->task ? a->task < b->task : a->op + 1 < b->op + 1;
}

enum milestone {
	HAS_ENDED = BIT(0),
	HAS_BEEN_SENT = BIT(1),
};

struct worker;

int agenda_add(struct worker *worker, uint32_t gpu, struct event event);

/* One of the operations that @op waits for has ended, as its GPU learns at @time_ps. */
int agenda_tell(struct worker *worker, const struct task *task, uint32_t op, uint64_t time_ps);

/* Operation @number has ended on @gpu, and so passed @milestones. */
int agenda_end_op(struct worker *worker, const struct task *task, uint32_t number,
		  unsigned int milestones, uint32_t gpu, uint64_t time_ps);

/* The last of @op has left its port, as its GPU knows at @time_ps. */
int agenda_note_sent(struct worker *worker, const struct task *task, uint32_t op, uint64_t time_ps);

/* The last of @packet is in memory at @time_ps. */
int agenda_deliver(struct worker *worker, const struct packet *packet, uint64_t time_ps);

#endif /* FABRIC_AGENDA_H */
