/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One pass over a round: starts each phase of each runner when it comes due. */
#ifndef EXPERIMENT_SCHEDULE_H
#define EXPERIMENT_SCHEDULE_H

#include "experiment/run.h"

struct schedule {
	struct run *run;
	enum pass pass;
	bool is_timed;
	/* The real pass adds to these. */
	struct run_result *result;
	struct latencies *latencies;

	/* Afterwards. */
	uint64_t time_ps; /* until the last tenant that does not loop has ended */
	bool overlapped; /* some graph ran beside another */
};

int schedule_pass(struct schedule *schedule, struct error *error);

#endif /* EXPERIMENT_SCHEDULE_H */
