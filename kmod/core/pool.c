// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/pool.h"

enum linkmmu_reason lmmu_pool_init(struct lmmu_pool *pool, u32 units)
{
	pool->units = units;
	pool->free_at_ps = kvcalloc(units, sizeof(u64), GFP_KERNEL_ACCOUNT);
	return pool->free_at_ps ? LINKMMU_OK : LINKMMU_ERR_NO_MEMORY;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_init);

void lmmu_pool_destroy(struct lmmu_pool *pool)
{
	kvfree(pool->free_at_ps);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_destroy);

void lmmu_pool_clear(struct lmmu_pool *pool)
{
	memset(pool->free_at_ps, 0, pool->units * sizeof(u64));
}

void lmmu_pool_hold(struct lmmu_pool *pool, u64 until_ps)
{
	u64 *heap = pool->free_at_ps;
	u32 at = 0;

	for (u32 child; (child = 2 * at + 1) < pool->units; at = child) {
		if (child + 1 < pool->units)
			child += heap[child + 1] < heap[child];
		if (heap[child] >= until_ps)
			break;
		heap[at] = heap[child];
	}
	heap[at] = until_ps;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_hold);
