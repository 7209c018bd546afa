/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Counters by the numbers that netlink and perf know them by. */
#ifndef LMMU_COUNTERS_H
#define LMMU_COUNTERS_H

#include <linux/linkmmu_netlink.h>

#include "host.h"

static_assert(sizeof(struct linkmmu_counters) - offsetofend(struct linkmmu_counters, id) ==
		      LINKMMU_A_COUNTERS_MAX * sizeof(u64),
	      "add the new counter to LINKMMU_COUNTER_ATTRS() and to linkmmu.yaml");

#define LMMU_COUNTER_OFFSET(NAME, name, field) \
	[LINKMMU_A_COUNTERS_##NAME] = offsetof(struct linkmmu_counters, field),

static inline u64 lmmu_counter(const struct linkmmu_counters *counters, unsigned int number)
{
	static const u16 offsets[] = { LINKMMU_COUNTER_ATTRS(LMMU_COUNTER_OFFSET) };

	return *(const u64 *)((const char *)counters + offsets[number]);
}

#endif /* LMMU_COUNTERS_H */
