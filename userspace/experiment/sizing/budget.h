/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How much a search may do. It goes by counts, not by time, so any machine answers alike. */
#ifndef EXPERIMENT_SIZING_BUDGET_H
#define EXPERIMENT_SIZING_BUDGET_H

#include "experiment/sizing/history.h"

#define USUAL_RUNS 20

struct budget {
	uint32_t runs;
	uint64_t work; /* of the runs, where those beside each other count once */
	uint32_t estimates;
	uint64_t plain_run_work;

	/* Both 0, unless merging makes the user's own run several times quicker. */
	uint64_t merged_run_work; /* a run that takes more has ceased to merge */
	uint64_t unmerged_run_work; /* about what it would take to its end */
};

/* From the run of the user's @own design. With @runs, as the user has asked, only those count. */
struct budget budget_make(const struct experiment_spec *spec, const struct tried *own,
			  uint32_t runs);

/* Once there are recordings, which it shortens if they are too long for enough estimates. */
int budget_plan_estimates(struct budget *budget, struct evaluator *evaluator, struct error *error);

#endif /* EXPERIMENT_SIZING_BUDGET_H */
