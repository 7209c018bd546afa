// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Least recently used: a FIFO in which a hit sends an entry to the back. */
#include "policy/queues.h"

static void lru_touch(void *state, u32 set, u32 slot)
{
	lmmu_queues_remove(state, slot);
	lmmu_queues_append(state, set, slot);
}

const struct lmmu_policy lmmu_policy_lru = {
	.name = "lru",
	.state_size = lmmu_fifo_state_size,
	.init = lmmu_fifo_init,
	.insert = lmmu_fifo_insert,
	.touch = lru_touch,
	.remove = lmmu_fifo_remove,
	.replace = lmmu_fifo_replace,
};
