/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Runs designs, or estimates them from the recordings, on several threads. */
#ifndef EXPERIMENT_SIZING_EVALUATOR_H
#define EXPERIMENT_SIZING_EVALUATOR_H

#include "experiment/sizing/playback.h"

/* A search chooses so many designs at a time, however many threads there are. */
#define RUNS_AT_ONCE 2
#define MAX_EVALUATIONS (2 * KNOBS)
#define MAX_VARIANTS (LAYOUTS * ROUTES)

/* The workload with one layout and one route. */
struct variant {
	struct experiment_spec spec;
	struct usage_meter meter;
	struct recordings recordings;
};

struct evaluation {
	bool is_estimate;
	uint32_t variant;
	struct design design;
	struct trial_options options;

	struct trial trial;
	struct estimate estimates[BUSY_GPUS][STATES];
	struct error error; /* with STATUS_OK unless it has failed */
};

struct evaluator_thread;

struct evaluator {
	/* The caller fills these in. */
	enum network network;
	const atomic_bool *stop;
	struct variant variants[MAX_VARIANTS];
	uint32_t nr_variants;
	struct evaluation batch[MAX_EVALUATIONS];

	bool is_scenario;
	uint32_t cpus;
	struct evaluator_thread *threads;
	uint32_t nr_threads;
	uint32_t batch_size;
	atomic_uint next;
};

struct evaluator *evaluator_create(const struct experiment *experiment, struct error *error);
void evaluator_destroy(struct evaluator *evaluator);

/* Variants differ in nothing that costs. */
static inline uint64_t evaluator_cost(const struct evaluator *evaluator,
				      const struct design *design)
{
	return design_cost(design, &evaluator->variants->spec.settings, evaluator->network);
}

/* Whether each variant can run with @design, and so with smaller ones. Runs do not check. */
int evaluator_check(struct evaluator *evaluator, const struct design *design, struct error *error);

/* Does the first @count of the batch, each of which may fail. It fails only if it is stopped. */
int evaluate(struct evaluator *evaluator, uint32_t count, struct error *error);

/* The same, but it fails with the first that has. */
int evaluate_all(struct evaluator *evaluator, uint32_t count, struct error *error);

#endif /* EXPERIMENT_SIZING_EVALUATOR_H */
