/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The one list of everything that is yet to happen in the pod, in the order of time. */
#ifndef TESTS_FABRIC_EVENTS_H
#define TESTS_FABRIC_EVENTS_H

#include "model/basics.h"

/* At equal times they happen in this order, so a port acts on all that is known by then. */
enum event_kind {
	EVENT_BURST_AT_SWITCH,
	EVENT_CREDITS_AT_OUTPUT,
	EVENT_OUTPUT_LOOKS,
	EVENT_BURST_AT_STATION,
	EVENT_REQUEST_IN_MEMORY,
	EVENT_OP_ENDS,
	EVENT_END_IS_KNOWN, /* to an operation that waits for it */
	EVENT_COPY_IS_READY, /* to or from a host */
	EVENT_TRANSFER_IS_READY,
	EVENT_RESPONSE,
	EVENT_TAGS_AT_PORT,
	EVENT_CREDITS_AT_PORT,
	EVENT_BURST_IS_SENT,
	EVENT_PORT_LOOKS,
};

struct event {
	uint64_t time;
	enum event_kind kind;
	uint64_t rank; /* among those of one time and kind */
	size_t subject; /* the number of an operation, a port, a burst or a request */
};

struct events {
	ARRAY(struct event) heap;
	uint64_t now;
};

void events_add(struct events *events, struct event event);

/* Takes the first and moves the clock to it. False if there is none. */
bool events_next(struct events *events, struct event *event);

#endif /* TESTS_FABRIC_EVENTS_H */
