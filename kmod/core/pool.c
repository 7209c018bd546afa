// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/pool.h"

/* Of a larger heap only the end is searched, where the latest bookings tend to be. */
#define MOST_SEARCHED 256

enum linkmmu_reason lmmu_pool_init(struct lmmu_pool *pool, u32 units, u64 least_gap_ps)
{
	*pool = (struct lmmu_pool){ .units = units, .least_gap_ps = max_t(u64, least_gap_ps, 1) };
	if (least_gap_ps != LMMU_NO_GAPS) {
		pool->gaps = kvmalloc_array(LMMU_MAX_GAPS, sizeof(*pool->gaps), LMMU_GFP);
		if (!pool->gaps)
			return LINKMMU_ERR_NO_MEMORY;
	}
	pool->free_at_ps = kvmalloc_array(units, sizeof(u64), LMMU_GFP);
	return pool->free_at_ps ? LINKMMU_OK : LINKMMU_ERR_NO_MEMORY;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_init);

void lmmu_pool_destroy(struct lmmu_pool *pool)
{
	kvfree(pool->free_at_ps);
	kvfree(pool->gaps);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_destroy);

/* A total order, so that no result depends on where a gap is kept. */
static bool ends_later(const struct lmmu_gap *a, const struct lmmu_gap *b)
{
	return a->until_ps != b->until_ps ? a->until_ps > b->until_ps : a->from_ps > b->from_ps;
}

struct lmmu_offer lmmu_pool_offer_when_busy(const struct lmmu_pool *pool, u64 ready_ps,
					    u64 length_ps, u64 until_ps)
{
	struct lmmu_offer best = { .start_ps = lmmu_pool_first_free_ps(pool) };

	for (u32 i = 0; i < pool->nr_gaps; i++) {
		struct lmmu_gap *gap = &pool->gaps[i];
		u64 start_ps = max(ready_ps, gap->from_ps);

		if (gap->until_ps < max(start_ps + length_ps, until_ps) || start_ps > best.start_ps)
			continue;
		if (start_ps < best.start_ps || (best.gap && ends_later(gap, best.gap)))
			best = (struct lmmu_offer){ start_ps, gap };
	}
	return best;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_offer_when_busy);

static bool is_usable(const struct lmmu_pool *pool, struct lmmu_gap gap)
{
	return gap.until_ps > gap.from_ps && gap.until_ps - gap.from_ps >= pool->least_gap_ps;
}

static bool is_worse(const struct lmmu_gap *a, const struct lmmu_gap *b)
{
	u64 a_ps = a->until_ps - a->from_ps, b_ps = b->until_ps - b->from_ps;

	return a_ps != b_ps ? a_ps < b_ps : ends_later(a, b);
}

static void keep_gap(struct lmmu_pool *pool, struct lmmu_gap gap)
{
	struct lmmu_gap *worst = &gap;

	if (!is_usable(pool, gap))
		return;
	if (pool->nr_gaps < LMMU_MAX_GAPS) {
		pool->gaps[pool->nr_gaps++] = gap;
		return;
	}
	for (u32 i = 0; i < pool->nr_gaps; i++)
		if (is_worse(&pool->gaps[i], worst))
			worst = &pool->gaps[i];
	*worst = gap;
}

static void trim_gaps(struct lmmu_pool *pool, u64 clock_ps)
{
	struct lmmu_gap *gaps = pool->gaps;
	u64 least_ps = pool->least_gap_ps;
	u32 count = pool->nr_gaps;

	for (u32 i = count; i--;) {
		u64 from_ps = max(gaps[i].from_ps, clock_ps);

		gaps[i].from_ps = from_ps;
		if (unlikely(gaps[i].until_ps < from_ps + least_ps))
			gaps[i] = gaps[--count];
	}
	pool->nr_gaps = count;
}

static void sift_down(struct lmmu_pool *pool, size_t at, u64 free_at_ps)
{
	u64 *heap = pool->free_at_ps;
	size_t held = pool->held;

	for (size_t child; (child = 2 * at + 1) < held; at = child) {
		if (likely(child + 1 < held))
			child += heap[child + 1] < heap[child];
		if (heap[child] >= free_at_ps)
			break;
		heap[at] = heap[child];
	}
	heap[at] = free_at_ps;
}

static void forget_first(struct lmmu_pool *pool)
{
	pool->held--;
	sift_down(pool, 0, pool->free_at_ps[pool->held]);
}

static void hold_first_free(struct lmmu_pool *pool, u64 until_ps)
{
	u64 *heap = pool->free_at_ps;
	u32 at;

	if (pool->held == pool->units) {
		sift_down(pool, 0, until_ps);
		return;
	}
	for (at = pool->held++; at && heap[(at - 1) / 2] > until_ps; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = until_ps;
}

/* The unit that is freed last within @idle, or NULL. */
static u64 *last_freed(const struct lmmu_pool *pool, struct lmmu_gap idle)
{
	u64 *end = pool->free_at_ps + pool->held, *last = NULL;
	u64 least_idle_ps = idle.until_ps - idle.from_ps;

	for (u64 *unit = end - min_t(u32, pool->held, MOST_SEARCHED); unit < end; unit++) {
		/* For one that is freed too late, this wraps. */
		if (unlikely(idle.until_ps - *unit < least_idle_ps)) {
			least_idle_ps = idle.until_ps - *unit;
			last = unit;
		}
	}
	return last;
}

/* Returns the time that the unit is left idle before @start_ps. */
static struct lmmu_gap hold_unit(struct lmmu_pool *pool, u64 start_ps, u64 until_ps, u64 clock_ps)
{
	struct lmmu_gap idle = { max(lmmu_pool_first_free_ps(pool), clock_ps), start_ps };
	/* So that a queue of misses, one after the other, books one unit and not all in turn. */
	u64 *unit = is_usable(pool, idle) ? last_freed(pool, idle) : NULL;

	if (unit) {
		idle.from_ps = *unit;
		sift_down(pool, unit - pool->free_at_ps, until_ps);
	} else {
		hold_first_free(pool, until_ps);
	}
	return idle;
}

static void take_first(struct lmmu_pool *pool, u64 until_ps, u64 clock_ps)
{
	/* While more than one is over, the heap shrinks. */
	if (pool->held > 1 && pool->free_at_ps[1] <= clock_ps)
		forget_first(pool);
	if (pool->held && pool->free_at_ps[0] <= clock_ps)
		sift_down(pool, 0, until_ps);
	else
		hold_first_free(pool, until_ps);
}

static noinline void take_among_gaps(struct lmmu_pool *pool, struct lmmu_offer offer, u64 until_ps,
				     u64 clock_ps)
{
	struct lmmu_gap before;

	/* Forgetting two that are over for each one added keeps the heap small, at a fixed cost. */
	for (int i = 0; i < 2 && pool->held && pool->free_at_ps[0] <= clock_ps; i++)
		forget_first(pool);

	if (offer.gap) {
		before = (struct lmmu_gap){ max(offer.gap->from_ps, clock_ps), offer.start_ps };
		offer.gap->from_ps = until_ps;
	} else {
		before = hold_unit(pool, offer.start_ps, until_ps, clock_ps);
	}
	trim_gaps(pool, clock_ps);
	keep_gap(pool, before);
}

void lmmu_pool_take(struct lmmu_pool *pool, struct lmmu_offer offer, u64 until_ps, u64 clock_ps)
{
	if (pool->gaps)
		take_among_gaps(pool, offer, until_ps, clock_ps);
	else if (pool->units)
		take_first(pool, until_ps, clock_ps);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pool_take);
