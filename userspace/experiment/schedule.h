/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A round is an iteration of a workload, or all the jobs of a scenario. It starts when the one
 * before has ended. Each pass over it starts each phase of each runner when that comes due.
 */
#ifndef EXPERIMENT_SCHEDULE_H
#define EXPERIMENT_SCHEDULE_H

#include "experiment/run.h"

/* Adds to @latencies. Only the tenants' own sums depend on @is_timed. */
int run_round(struct run *run, bool is_timed, struct latencies *latencies,
	      struct run_result *result, struct error *error);

#endif /* EXPERIMENT_SCHEDULE_H */
