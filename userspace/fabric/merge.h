/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * While traffic flows freely, several turns of a flow can be one event and change nothing.
 *
 * That needs tags and credits for a round trip with a cold miss, so that they cannot run out.
 * A merged packet then holds no more of them than one turn does. All merging stops at the first
 * sign that the order of turns matters: a packet that queues or waits, a flow that joins a
 * merged round, or a miss that those may not cover or that is in the middle of a page.
 *
 * NCCL's pipelines queue all the time, and longer turns would lengthen those queues. So only gangs
 * merge, whose results are approximate anyway. The largest do so on their NICs too, but only under
 * one leaf: spines must see each turn to spray it.
 */
#ifndef FABRIC_MERGE_H
#define FABRIC_MERGE_H

#include "fabric/link.h"
#include "fabric/task.h"

struct flow;

/* Whether @task may start out merging. Notes in it what merge_turns() needs. */
bool merge_prepare(const struct fabric *fabric, struct task *task);

/* How many turns of each flow of its port to send as one, in the round that starts at @time_ps. */
uint32_t merge_turns(const struct worker *worker, const struct site *site, const struct link *link,
		     uint64_t time_ps);

/* The same for the turn of @flow, if it is part of a gang. Else 0. */
uint32_t merge_gang_turns(const struct worker *worker, const struct link *link,
			  const struct flow *flow);

/* A request of @packet has missed its L1, and took @latency_ps. */
void merge_note_miss(struct worker *worker, const struct packet *packet, uint64_t latency_ps);

#endif /* FABRIC_MERGE_H */
