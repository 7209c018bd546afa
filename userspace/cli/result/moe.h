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
void moe_print_results(const struct experiment *experiment);
json_t *json_with_moe(json_t *run, const struct experiment *experiment);

/* The same with only what is known before the run. */
json_t *json_with_moe_request(json_t *run, const struct experiment *experiment);

/* Of one token, in a step of @result, which sums @steps steps. */
struct token_cost {
	double time_ps; /* a GPU's tokens share the step's time */
	double translation_ps;
	double bytes_sent;
	double walks;
};

static inline struct token_cost token_cost(const struct moe *moe, const struct run_result *result,
					   uint32_t steps)
{
	double tokens = (double)moe->tokens * moe->gpus * steps;

	return (struct token_cost){
		.time_ps = (double)result->time_ps / moe->tokens,
		.translation_ps = ((double)result->time_ps - (double)result->ideal_time_ps) /
				  moe->tokens,
		.bytes_sent = (double)result->bytes_sent / tokens,
		.walks = (double)result->counters.outcomes[LINKMMU_WALK] / tokens,
	};
}

#endif /* CLI_RESULT_MOE_H */
