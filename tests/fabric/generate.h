/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A random pod, and a lopsided schedule for it. */
#ifndef TESTS_FABRIC_GENERATE_H
#define TESTS_FABRIC_GENERATE_H

#include "model/dice.h"
#include "pod/schedule/schedule.h"
#include "pod/settings/settings.h"

void generate_settings(struct dice *dice, struct settings *settings);

/*
 * Of about @requests requests. A schedule that keeps expectations has no races.
 * Returns how many bytes it expects something of.
 */
uint64_t generate_schedule(struct dice *dice, const struct settings *settings, uint64_t requests,
			   struct schedule *schedule);

#endif /* TESTS_FABRIC_GENERATE_H */
