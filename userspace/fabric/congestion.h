/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * RoCE's rate control: DCQCN, taken in the mean. Switches mark a share of the packets that grows
 * with their queues, a sender slows down by half that share in each period, and it speeds up by a
 * fixed step. Nothing is drawn by chance, so a small change to a run has a small effect.
 */
#ifndef FABRIC_CONGESTION_H
#define FABRIC_CONGESTION_H

#include "fabric/packet.h"

struct worker;

/* Of what one NIC sends to another. All zeros is the line's rate. */
struct throttle {
	uint64_t cut; /* bytes per second below that */
	uint64_t next_ps; /* when the next burst may start */
	uint64_t raised_ps;
	bool is_taken; /* by a flow that has yet to send its burst */
	uint32_t last_held; /* in the ring of flows that wait for that */
};

/* Tells the sender of @packet, which has arrived, if it was marked. */
int congestion_report(struct worker *worker, const struct packet *packet);

/* That has happened. The order of several does not matter. */
void throttle_slow_down(struct throttle *throttle, uint64_t line_rate, uint32_t mb_per_second);

/* When a burst of @bytes that is ready at @time_ps may start. The next one comes after it. */
uint64_t throttle_take_turn(struct throttle *throttle, uint64_t line_rate, uint64_t bytes,
			    uint64_t time_ps);

#endif /* FABRIC_CONGESTION_H */
