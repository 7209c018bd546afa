/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a scenario's result says of its jobs. */
#ifndef CLI_RESULT_JOBS_H
#define CLI_RESULT_JOBS_H

#include <jansson.h>

#include "experiment/experiment.h"

/* For people, in this order. */
void jobs_print_answer(const struct experiment *experiment);
void jobs_print_figures(const struct experiment *experiment, bool details);

/* Does nothing for other workloads. */
json_t *json_with_jobs(json_t *run, const struct experiment *experiment);

#endif /* CLI_RESULT_JOBS_H */
