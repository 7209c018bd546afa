// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/budget.h"

/* In plain runs. They are fitted, so that all of a sizing takes the time of less than 40. */
#define SEARCH_WORK 18
#define ESTIMATES_WORK 6

/* In runs of the user's own design, cold and steady. */
#define MOST_UNMERGED_WORK 2 /* for which the recording has single turns */
#define MOST_MERGED_WORK 3

#define THRASHING_FACTOR 2 /* against the work of single turns that hit */

#define LEAST_VISITS 20000
#define USUAL_ESTIMATES 120
#define LEAST_ESTIMATES 60
#define MOST_ESTIMATES 2000

/* A small workload gets this much, a fifth of a second. */
#define LEAST_WORK 3000000
#define MOST_SMALL_RUNS 128

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
	return min_u64(max_u64(value, least), most);
}

struct budget budget_make(const struct experiment_spec *spec, const struct tried *own,
			  uint32_t runs)
{
	struct work work = tried_work(own);
	uint64_t each = max_u64(work.done, LEAST_WORK / USUAL_RUNS);
	uint64_t plain = experiment_iterations(spec) > 1 ? work.done : work.done / STATES;
	struct budget budget = {
		.runs = clamp(LEAST_WORK / work.unmerged, USUAL_RUNS, MOST_SMALL_RUNS),
		.work = max_u64(SEARCH_WORK * plain, LEAST_WORK / RUNS_AT_ONCE),
		.plain_run_work = plain,
	};

	if (runs)
		return (struct budget){ .runs = runs, .work = UINT64_MAX, .plain_run_work = plain };
	/* Of NCCL's collectives, only gangs merge. */
	if (work.unmerged > MOST_UNMERGED_WORK * each &&
	    (spec->settings.runtime != RUNTIME_NCCL || own->trials->has_gangs)) {
		budget.merged_run_work = MOST_MERGED_WORK * each;
		budget.unmerged_run_work = THRASHING_FACTOR * work.unmerged;
	}
	return budget;
}

/* A visit takes about one unit of work. */
int budget_plan_estimates(struct budget *budget, struct evaluator *evaluator, struct error *error)
{
	uint64_t work = ESTIMATES_WORK * budget->plain_run_work * budget->runs / USUAL_RUNS,
		 each = 1;
	bool is_timed = budget->work != UINT64_MAX;

	for (uint32_t variant = 0; variant < evaluator->nr_variants; variant++) {
		struct recordings *recordings = &evaluator->variants[variant].recordings;
		uint64_t visits = work / USUAL_ESTIMATES / evaluator->nr_variants /
				  (recordings->count ?: 1);

		if (!recordings_shorten(recordings, max_u64(visits, LEAST_VISITS)))
			return error_no_memory(error);
		for (uint32_t i = 0; i < recordings->count; i++)
			each += recordings->of[i].visits.count +
				(uint64_t)WORK_PER_STATION * recordings->settings.mmu.stations;
	}
	budget->estimates = clamp(work / each, USUAL_ESTIMATES, MOST_ESTIMATES);
	if (is_timed)
		budget->estimates = clamp(budget->work / each, LEAST_ESTIMATES, budget->estimates);
	return 0;
}
