/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tags or credits: taken at once, and given back for a time that lies ahead. */
#ifndef FABRIC_ALLOWANCE_H
#define FABRIC_ALLOWANCE_H

#include "fabric/packet.h"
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
	uint64_t now_ps; /* nobody will ask for an earlier time any more */
	ARRAY(struct refund) refunds; /* that are not counted yet */
	bool is_heap; /* The order of refunds matters only to one who runs short. */
	bool is_awaited; /* the last who asked found too few */
};

bool allowance_make_room(struct allowance *allowance);

/* False without memory. */
static inline bool allowance_refund(struct allowance *allowance, struct refund refund,
				    uint64_t now_ps)
{
	allowance->now_ps = now_ps;
	allowance->is_heap = false;
	if (unlikely(allowance->refunds.count == allowance->refunds.room) &&
	    !allowance_make_room(allowance))
		return false;
	allowance->refunds.items[allowance->refunds.count++] = refund;
	return true;
}

uint64_t allowance_collect(struct allowance *allowance, uint64_t count, uint64_t end_ps);

/*
 * Counts refunds before @end_ps until @count are free, and returns when they are. If they
 * are not by then, it returns when to ask again, which is @end_ps or later.
 */
static inline uint64_t allowance_wait(struct allowance *allowance, uint64_t count, uint64_t end_ps)
{
	if (unlikely(allowance->free < count))
		return allowance_collect(allowance, count, end_ps);
	allowance->is_awaited = false;
	return allowance->since_ps;
}

#endif /* FABRIC_ALLOWANCE_H */
