/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Runs and estimates designs, two at a time, on threads that an interrupt need not wait for. */
#ifndef EXPERIMENT_SIZING_EVALUATOR_H
#define EXPERIMENT_SIZING_EVALUATOR_H

#include "experiment/sizing/playback.h"

#define RUNS_AT_ONCE 2
#define MAX_EVALUATIONS (2 * KNOBS)
#define MAX_VARIANTS (LAYOUTS * ROUTES)

/* The workload with one layout and one route. */
struct variant {
	struct experiment_plan plan;
	struct usage_meter meter;
	struct recordings recordings;
};

enum task_kind {
	TASK_RUN,
	TASK_ESTIMATE,
};

struct evaluation {
	enum task_kind kind;
	uint32_t variant;
	struct design design;
	const struct trial_observer *observer; /* of a run, or NULL */

	struct trial trial;
	struct estimate estimates[BUSY_GPUS][STATES];
	struct error error;
};

static inline struct evaluation task_to_run(const struct design *design, uint32_t variant)
{
	return (struct evaluation){ .kind = TASK_RUN, .variant = variant, .design = *design };
}

struct desk;

struct evaluator {
	/* The caller fills these in. */
	enum network network;
	bool is_scenario;
	const atomic_bool *stop;
	struct variant variants[MAX_VARIANTS];
	struct evaluation tasks[MAX_EVALUATIONS];

	bool is_abandoned;
	uint32_t nr_tasks;
	atomic_uint next_task;
	struct desk *desks;
	uint32_t nr_desks;
};

/* Shares out the threads that @options allow, and leaves there those of one run. */
struct evaluator *evaluator_create(const struct experiment *experiment, struct run_options *options,
				   struct error *error);

/* One that is abandoned still has threads at work, and stays until the process ends. */
void evaluator_destroy(struct evaluator *evaluator);

/* Variants differ in nothing that costs. */
static inline uint64_t evaluator_cost(const struct evaluator *evaluator,
				      const struct design *design)
{
	return design_cost(design, &evaluator->variants->plan.settings, evaluator->network);
}

/* Carries out the first @count tasks. Once *evaluator->stop is set it abandons the evaluator, and fails. */
int evaluate(struct evaluator *evaluator, uint32_t count, struct error *error);

#endif /* EXPERIMENT_SIZING_EVALUATOR_H */
