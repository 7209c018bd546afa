/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The steps of an experiment, with their progress on a terminal. Each leaves it clean. */
#ifndef CLI_OUTPUT_WATCHED_H
#define CLI_OUTPUT_WATCHED_H

#include "cli/output/progress.h"
#include "experiment/experiment.h"

/* As experiment_init(). It starts @progress. */
int watched_init(struct progress *progress, struct experiment *experiment,
		 const struct experiment_plan *plan, struct error *error);

/* As experiment_run(), but it refuses a run that does not fit. */
int watched_run(struct progress *progress, struct experiment *experiment, struct error *error);

#endif /* CLI_OUTPUT_WATCHED_H */
