/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The order in which messages take their slots: that in which they would start on an
 * empty fabric. Nothing comes before what it waits for, so a wait for the slot of an
 * earlier message cannot close a cycle; nor does a late message hold up an early one.
 */
#ifndef POD_STAGING_ORDER_H
#define POD_STAGING_ORDER_H

#include "pod/staging/staging.h"

struct turn {
	uint64_t start_ps;
	uint32_t op;
	/* What it waits for: a range of the schedule's dependencies. */
	uint32_t first_dependency;
	uint32_t end_dependency;
};

/* One for each operation, or NULL without memory. Sorts the schedule's dependencies. */
struct turn *order_turns(struct schedule *schedule, const struct settings *settings);

/* The least time in which one GPU can send @bytes to another. */
uint64_t sending_ps(const struct settings *settings, uint64_t bytes);

#endif /* POD_STAGING_ORDER_H */
