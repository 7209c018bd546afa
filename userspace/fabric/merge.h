/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * While traffic flows freely, several turns of a flow can be one event and change nothing.
 * All merging stops at the first sign that the order of turns matters: a packet that queues
 * or waits, a flow that joins a merged round, or a miss in the middle of a page.
 */
#ifndef FABRIC_MERGE_H
#define FABRIC_MERGE_H

#include "fabric/link.h"

/* How many turns of each flow of its port to send as one, in the round that starts at @time_ps. */
uint32_t merge_turns(const struct worker *worker, const struct site *site, const struct link *link,
		     uint64_t time_ps);

/* A request of @packet has missed its L1. */
void merge_note_miss(struct worker *worker, const struct packet *packet);

#endif /* FABRIC_MERGE_H */
