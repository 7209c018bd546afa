// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* First in, first out: replaces the entry that arrived first. */
#include "policy/queues.h"

size_t lmmu_fifo_state_size(struct lmmu_geometry geometry)
{
	return lmmu_queues_size(geometry.sets * geometry.ways, geometry.sets);
}

void lmmu_fifo_init(void *state, struct lmmu_geometry geometry, u64 seed)
{
	lmmu_queues_init(state, geometry.sets * geometry.ways, geometry.sets);
}

void lmmu_fifo_insert(void *state, u32 set, u32 slot)
{
	lmmu_queues_append(state, set, slot);
}

void lmmu_fifo_remove(void *state, u32 set, u32 slot)
{
	lmmu_queues_remove(state, slot);
}

u32 lmmu_fifo_replace(void *state, u32 set)
{
	u32 slot = lmmu_queues_oldest(state, set);

	lmmu_queues_remove(state, slot);
	lmmu_queues_append(state, set, slot);
	return slot;
}

const struct lmmu_policy lmmu_policy_fifo = {
	.name = "fifo",
	.state_size = lmmu_fifo_state_size,
	.init = lmmu_fifo_init,
	.insert = lmmu_fifo_insert,
	.remove = lmmu_fifo_remove,
	.replace = lmmu_fifo_replace,
};
