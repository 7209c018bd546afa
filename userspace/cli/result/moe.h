/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a run of a mixture of experts shows beyond any other run. */
#ifndef CLI_RESULT_MOE_H
#define CLI_RESULT_MOE_H

#include <jansson.h>

#include "experiment/experiment.h"
#include "util/macros.h"
#include "workloads/moe/moe.h"

/* These do nothing for other workloads. */
void moe_print_title(const struct experiment *experiment);
void moe_print_details(const struct experiment *experiment);
json_t *json_with_moe(json_t *run, const struct experiment *experiment);

/* The same with only what is known before the run. */
json_t *json_with_moe_request(json_t *run, const struct experiment *experiment);

/* All of them in a step: the times of the slowest group, and the counts of all. */
struct shape_cost moe_allreduce_cost(const struct moe *moe, const struct shape_cost *costs);

#endif /* CLI_RESULT_MOE_H */
