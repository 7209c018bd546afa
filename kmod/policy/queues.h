/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Queues of slots, for policies that keep an order. A slot is in one queue at
 * most. The links are numbers, which takes half the memory of a list_head.
 */
#ifndef LMMU_QUEUES_H
#define LMMU_QUEUES_H

#include "core/plugin.h"
#include "core/yield.h"

struct lmmu_link {
	u32 older;
	u32 newer;
};

/* One link for each slot, then one that closes each queue's ring. */
struct lmmu_queues {
	u32 slots;
	struct lmmu_link links[];
};

static inline size_t lmmu_queues_size(u32 slots, u32 count)
{
	return sizeof(struct lmmu_queues) + ((size_t)slots + count) * sizeof(struct lmmu_link);
}

static inline void lmmu_queues_init(struct lmmu_queues *queues, u32 slots, u32 count)
{
	queues->slots = slots;
	for (u32 head = slots; head < slots + count; head++) {
		queues->links[head] = (struct lmmu_link){ head, head };
		lmmu_yield_sometimes(head);
	}
}

static inline void lmmu_queues_append(struct lmmu_queues *queues, u32 queue, u32 slot)
{
	u32 head = queues->slots + queue;
	u32 newest = queues->links[head].older;

	queues->links[slot] = (struct lmmu_link){ .older = newest, .newer = head };
	queues->links[newest].newer = slot;
	queues->links[head].older = slot;
}

static inline void lmmu_queues_remove(struct lmmu_queues *queues, u32 slot)
{
	struct lmmu_link link = queues->links[slot];

	queues->links[link.older].newer = link.newer;
	queues->links[link.newer].older = link.older;
}

static inline u32 lmmu_queues_oldest(const struct lmmu_queues *queues, u32 queue)
{
	return queues->links[queues->slots + queue].newer;
}

static inline bool lmmu_queues_empty(const struct lmmu_queues *queues, u32 queue)
{
	return lmmu_queues_oldest(queues, queue) >= queues->slots;
}

/* The operations of a policy whose state is one queue for each set, oldest victim first. */
size_t lmmu_fifo_state_size(struct lmmu_geometry geometry);
void lmmu_fifo_init(void *state, struct lmmu_geometry geometry, u64 seed);
void lmmu_fifo_insert(void *state, u32 set, u32 slot);
void lmmu_fifo_remove(void *state, u32 set, u32 slot);
u32 lmmu_fifo_replace(void *state, u32 set);

#endif /* LMMU_QUEUES_H */
