/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tags or credits: taken at once, and given back for a time that lies ahead. */
#ifndef FABRIC_ALLOWANCE_H
#define FABRIC_ALLOWANCE_H

#include "fabric/packet.h"
#include "util/heap.h"
#include "util/macros.h"

/* So many that none need be given back. */
#define ALLOWANCE_UNLIMITED (UINT64_MAX / 2)

struct refund {
	uint64_t time_ps;
	uint64_t count;
};

struct allowance {
	uint64_t free;
	uint64_t since_ps; /* when the last of those came back */
	bool is_awaited; /* the last who asked found too few */
	ARRAY(struct refund) refunds; /* a heap, of those that are not counted yet */
};

static inline bool refund_before(const struct refund *a, const struct refund *b)
{
	return a->time_ps < b->time_ps;
}

static inline void allowance_count_first(struct allowance *allowance)
{
	allowance->since_ps = allowance->refunds.items[0].time_ps;
	allowance->free += allowance->refunds.items[0].count;
	heap_drop_first(&allowance->refunds, refund_before);
}

/* Nobody will ask before @now_ps any more. False without memory. */
static inline bool allowance_refund(struct allowance *allowance, struct refund refund,
				    uint64_t now_ps)
{
	while (allowance->refunds.count && allowance->refunds.items[0].time_ps <= now_ps)
		allowance_count_first(allowance);
	return heap_push(&allowance->refunds, refund, refund_before);
}

/*
 * Counts refunds before @end_ps until @count are free, and returns when they are. If they
 * are not by then, it returns when to ask again, which is @end_ps or later.
 */
static inline uint64_t allowance_wait(struct allowance *allowance, uint64_t count, uint64_t end_ps)
{
	while (unlikely(allowance->free < count)) {
		allowance->is_awaited = true;
		if (!allowance->refunds.count)
			return NEVER;
		if (allowance->refunds.items[0].time_ps >= end_ps)
			return allowance->refunds.items[0].time_ps;
		allowance_count_first(allowance);
	}
	allowance->is_awaited = false;
	return allowance->since_ps;
}

#endif /* FABRIC_ALLOWANCE_H */
