/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Something that is to go wrong; see struct linkmmu_inject. */
#ifndef LMMU_INJECT_H
#define LMMU_INJECT_H

#include "host.h"

/* A peer's reset acts at once, and needs none. */
#define LMMU_INJECTIONS LINKMMU_INJECT_RESET_PEER

struct lmmu_injection {
	u64 skip;
	u64 count;
	u64 value;
};

/* Whether it hits the next event. */
static inline bool lmmu_injection_strikes(const struct lmmu_injection *injection)
{
	return injection->count && !injection->skip;
}

/* After @events that were all spared or all hit. */
static inline void lmmu_injection_pass(struct lmmu_injection *injection, u64 events)
{
	if (injection->skip)
		injection->skip -= events;
	else if (injection->count)
		injection->count -= events;
}

#endif /* LMMU_INJECT_H */
