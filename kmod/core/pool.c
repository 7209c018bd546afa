// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/pool.h"

enum linkmmu_reason lmmu_pool_init(struct lmmu_pool *pool, u32 units)
{
	pool->held = 0;
	pool->units = units;
	pool->free_at_ps = kvmalloc_array(units, sizeof(u64), LMMU_GFP);
	return pool->free_at_ps ? LINKMMU_OK : LINKMMU_ERR_NO_MEMORY;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_init);

void lmmu_pool_destroy(struct lmmu_pool *pool)
{
	kvfree(pool->free_at_ps);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_destroy);

static void drop_earliest(struct lmmu_pool *pool)
{
	u64 *heap = pool->free_at_ps, moving_ps = heap[--pool->held];
	u32 at = 0;

	for (u32 child; (child = 2 * at + 1) < pool->held; at = child) {
		if (child + 1 < pool->held)
			child += heap[child + 1] < heap[child];
		if (heap[child] >= moving_ps)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving_ps;
}

void lmmu_pool_hold(struct lmmu_pool *pool, u64 clock_ps, u64 until_ps)
{
	u64 *heap = pool->free_at_ps;
	u32 at;

	if (pool->held == pool->units)
		drop_earliest(pool);

	/* Forgetting two that are over for each one added keeps the heap small, at a fixed cost. */
	for (int i = 0; i < 2 && pool->held && heap[0] <= clock_ps; i++)
		drop_earliest(pool);

	for (at = pool->held++; at && heap[(at - 1) / 2] > until_ps; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = until_ps;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_hold);
