/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The names of violations, and the queue of those that wait to be read. */
#ifndef LMMU_VIOLATION_H
#define LMMU_VIOLATION_H

#include "host.h"

#define LMMU_MAX_VIOLATIONS 64

struct lmmu_violation_queue {
	u32 oldest;
	u32 count;
	struct linkmmu_violation_record ring[LMMU_MAX_VIOLATIONS];
};

/* "unknown" if there is no such kind. */
const char *lmmu_violation_name(unsigned int kind);

#endif /* LMMU_VIOLATION_H */
