/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Multicasts and sums: groups of operations, with a leg for each member GPU. A port
 * sends a group's burst once, and a copy of it goes into the outbox for each leg
 * (multicast.c). A sum starts as such a multicast, of loads. Their data comes back as
 * contributions, of which only the last passes the switch, as the sum (sum.c).
 * Every train of a group is a single burst.
 */
#ifndef POD_FABRIC_GROUP_H
#define POD_FABRIC_GROUP_H

#include "pod/fabric/state.h"

/* From its start until its last burst has left, or its last sum has arrived. */
struct group {
	uint64_t address; /* that of route_guide() */
	uint64_t bytes_left;
	uint16_t *contributions; /* so far, to the burst that starts in each request of a sum */
	uint8_t *terms; /* what each leg has loaded, in a run with data */
	struct target targets[]; /* of the legs */
};

/* What a burst has taken at its port, and gets back once every leg is done with it. */
enum loan {
	LOAN_TAGS,
	LOAN_CREDITS,
	LOANS,
};

struct debt {
	uint64_t last_ps[LOANS];
	uint16_t legs_left[LOANS];
};

/* Those of one port, which has no more than it has tags. */
struct debts {
	ARRAY(struct debt) slots;
	ARRAY(uint32_t) unused;
};

struct repayment {
	uint64_t time_ps;
	uint32_t debt;
	uint16_t count;
	uint8_t station;
	uint8_t loan;
};

ARRAY_STRUCT(repayment_array, struct repayment);

int groups_create(struct fabric *fabric, struct error *error);
void groups_destroy(struct fabric *fabric);

/* @op is any of the group's operations. */
static inline struct group *group_of(const struct fabric *fabric, uint32_t op)
{
	return fabric->groups[schedule_first_leg(fabric->job.schedule, op)];
}

/* Starts a multicast, or the loads of a sum. */
int group_start(struct worker *worker, uint32_t first, uint64_t ready_ps);

/* Counts a burst that a multicast has sent or a sum has stored. The last ends the group. */
void group_advance(struct fabric *fabric, const struct train *burst);

/* Shortens @burst, the next of @flow, to what is a burst at every member too. */
void multicast_cut(const struct fabric *fabric, const struct flow *flow, struct train *burst);

/* These that return a bool give false without memory. */
bool multicast_send(struct worker *worker, const struct train *burst);
bool multicast_repay(struct worker *worker, const struct train *leg, enum loan loan,
		     uint64_t time_ps);

/* Gives the ports of @gpu what all legs have repaid. */
int multicast_collect(struct worker *worker, uint32_t gpu);

/* Starts a contribution. */
int sum_contribute(struct worker *worker, uint32_t op, uint64_t ready_ps);

/* Takes the contributions out of worker->arrivals, but for the last to each burst. */
bool sums_absorb(struct worker *worker);

/* Where the load @op puts the byte that is @offset into it. */
uint8_t *sum_term(const struct fabric *fabric, uint32_t op, uint64_t offset);

/* For a burst that has arrived, and is TRAIN_OWN. */
void group_deliver(struct fabric *fabric, const struct train *burst);

#endif /* POD_FABRIC_GROUP_H */
