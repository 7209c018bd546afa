/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A switch picks each packet's next link. It also copies multicasts, and adds up sums. */
#ifndef FABRIC_SWITCH_H
#define FABRIC_SWITCH_H

#include "fabric/link.h"
#include "fabric/mail.h"

/* A port has the tags or the credits of a multicast back when its slowest copy returns them. */
struct join {
	uint64_t last_ps[2]; /* by NOTICE_TAGS and NOTICE_CREDITS */
	uint32_t copies_left[2];
};

struct joins {
	ARRAY(struct join) slots;
	ARRAY(uint32_t) unused;
};

/* @packet has reached the switch at the end of @inlet, which it kept busy for @busy_ps. */
int switch_forward(struct worker *worker, const struct link *inlet, struct packet *packet,
		   uint64_t busy_ps);

/* Puts @packet, which is due, before its next link. */
int switch_admit(struct worker *worker, struct packet *packet);

/* Returns whether @notice is its join's last of that kind, and then gives it their latest time. */
bool joins_settle(struct joins *joins, struct notice *notice);

#endif /* FABRIC_SWITCH_H */
