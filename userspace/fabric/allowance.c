// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fabric/allowance.h"

#include "util/heap.h"

static bool refund_before(const struct refund *a, const struct refund *b)
{
	return a->time_ps < b->time_ps;
}

static void count_refund(struct allowance *allowance, const struct refund *refund)
{
	allowance->since_ps = max_u64(allowance->since_ps, refund->time_ps);
	allowance->free += refund->count;
}

static void count_past_refunds(struct allowance *allowance)
{
	size_t kept = 0;

	array_for_each(refund, &allowance->refunds) {
		if (refund->time_ps <= allowance->now_ps)
			count_refund(allowance, refund);
		else
			allowance->refunds.items[kept++] = *refund;
	}
	allowance->refunds.count = kept;
}

/* With a quarter to spare, this is seldom needed. */
bool allowance_make_room(struct allowance *allowance)
{
	count_past_refunds(allowance);
	return array_reserve(&allowance->refunds, allowance->refunds.count * 4 / 3 + 1);
}

uint64_t allowance_collect(struct allowance *allowance, uint64_t count, uint64_t end_ps)
{
	typeof(allowance->refunds) *refunds = &allowance->refunds;

	if (!allowance->is_heap) {
		count_past_refunds(allowance);
		allowance->is_heap = allowance->free < count;
		for (size_t i = 1; allowance->is_heap && i < refunds->count; i++)
			heap_sift_up(refunds, i, refund_before);
	}
	while (allowance->free < count && refunds->count && refunds->items[0].time_ps < end_ps) {
		count_refund(allowance, &refunds->items[0]);
		heap_drop_first(refunds, refund_before);
	}
	allowance->is_awaited = allowance->free < count;
	if (!allowance->is_awaited)
		return allowance->since_ps;
	return refunds->count ? refunds->items[0].time_ps : NEVER;
}
