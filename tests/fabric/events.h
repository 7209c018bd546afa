/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The one list of everything that is yet to happen in the pod, in the order of time. */
#ifndef TESTS_FABRIC_EVENTS_H
#define TESTS_FABRIC_EVENTS_H

#include "model/basics.h"

/* At equal times they happen in this order, so a port acts on all that is known by then. */
enum event_kind {
	EVENT_UNRELATED_MAP,
	EVENT_FIRST_PREFETCHES,
	EVENT_BURST_AT_SWITCH,
	EVENT_CREDITS_AT_OUTPUT,
	EVENT_OUTPUT_LOOKS,
	EVENT_BURST_AT_STATION,
	EVENT_BURST_LANDS,
	EVENT_OP_ENDS,
	EVENT_END_IS_KNOWN, /* to an operation that waits for it */
	EVENT_COPY_IS_READY, /* to or from a host */
	EVENT_PROBES_ARE_READY,
	EVENT_TRANSFER_IS_READY,
	EVENT_RESPONSE_IS_READY,
	EVENT_TAGS_AT_PORT,
	EVENT_CREDITS_AT_PORT,
	EVENT_PORT_LOOKS,
};

struct event {
	uint64_t time;
	enum event_kind kind;
	uint64_t rank; /* among those of one time and kind */
	size_t subject; /* the number of a submission, an operation, a port or a burst */
};

struct events {
	ARRAY(struct event) heap;
	uint64_t now;
};

void events_add(struct events *events, struct event event);

/* Takes the first and moves the clock to it. False if there is none. */
bool events_next(struct events *events, struct event *event);

#endif /* TESTS_FABRIC_EVENTS_H */
