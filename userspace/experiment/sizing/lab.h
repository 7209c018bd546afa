/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Runs and estimates designs, two at a time, on threads that an interrupt need not wait for. */
#ifndef EXPERIMENT_SIZING_LAB_H
#define EXPERIMENT_SIZING_LAB_H

#include "experiment/sizing/playback.h"

#define LAB_DESKS 2
#define LAB_TASKS (2 * KNOBS)
#define MAX_VARIANTS (LAYOUTS * ROUTES)

/* The workload with one layout and one route. */
struct variant {
	struct experiment_plan plan;
	struct watcher watcher;
	struct tapes tapes;
};

enum task_kind {
	TASK_RUN,
	TASK_ESTIMATE,
};

struct lab_task {
	enum task_kind kind;
	uint32_t variant;
	struct design design;
	const struct onlooker *onlooker; /* of a run, or NULL */

	struct trial trial;
	struct estimate estimates[BUSY_GPUS][STATES];
	struct error error;
};

static inline struct lab_task task_to_run(const struct design *design, uint32_t variant)
{
	return (struct lab_task){ .kind = TASK_RUN, .variant = variant, .design = *design };
}

struct desk;

struct lab {
	/* The caller fills these in. */
	enum network network;
	bool is_scenario;
	const atomic_bool *stop;
	struct variant variants[MAX_VARIANTS];
	struct lab_task tasks[LAB_TASKS];

	bool is_abandoned;
	uint32_t nr_tasks;
	atomic_uint next_task;
	struct desk *desks;
	uint32_t nr_desks;
};

/* Shares out the threads that @options allow, and leaves there those of one run. */
struct lab *lab_create(const struct experiment *experiment, struct run_options *options,
		       struct error *error);

/* One that is abandoned still has threads at work, and stays until the process ends. */
void lab_destroy(struct lab *lab);

/* Variants differ in nothing that costs. */
static inline uint64_t lab_cost(const struct lab *lab, const struct design *design)
{
	return design_cost(design, &lab->variants->plan.settings, lab->network);
}

/* Carries out the first @count tasks. Once *lab->stop is set it abandons the lab, and fails. */
int lab_work(struct lab *lab, uint32_t count, struct error *error);

#endif /* EXPERIMENT_SIZING_LAB_H */
