// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/evaluator.h"

#include <pthread.h>

#include "config/rules.h"
#include "experiment/fit.h"
#include "util/host.h"

/* In plain runs, with the larger Link MMUs and the recordings. */
#define MEMORY_PER_THREAD 2

/* A workload has state while it runs, so each thread builds its own. The first is the caller. */
struct evaluator_thread {
	struct evaluator *evaluator;
	pthread_t id;
	struct experiment experiments[MAX_VARIANTS];
	bool is_built[MAX_VARIANTS];
	struct linkmmu *mmus[MAX_VARIANTS][BUSY_GPUS];
};

struct evaluator *evaluator_create(const struct experiment *experiment, struct error *error)
{
	struct evaluator_thread *threads = calloc(RUNS_AT_ONCE, sizeof(*threads));
	struct evaluator *evaluator = threads ? calloc(1, sizeof(*evaluator)) : NULL;

	if (!evaluator) {
		free(threads);
		(void)error_no_memory(error);
		return NULL;
	}
	for (uint32_t i = 0; i < RUNS_AT_ONCE; i++)
		threads[i].evaluator = evaluator;
	evaluator->threads = threads;
	evaluator->is_scenario = experiment->pod.is_scenario;
	evaluator->cpus = experiment->spec.options.workers ?: host_cpus();
	evaluator->nr_threads = min_u64(evaluator->cpus, RUNS_AT_ONCE);
	if (!pod_fits_times(&experiment->spec, &experiment->pod,
			    MEMORY_PER_THREAD * evaluator->nr_threads))
		evaluator->nr_threads = 1;
	return evaluator;
}

void evaluator_destroy(struct evaluator *evaluator)
{
	for (uint32_t variant = 0; variant < evaluator->nr_variants; variant++) {
		for (uint32_t number = 0; number < evaluator->nr_threads; number++) {
			struct evaluator_thread *thread = &evaluator->threads[number];

			if (thread->is_built[variant])
				experiment_free(&thread->experiments[variant]);
			for (uint32_t i = 0; i < BUSY_GPUS; i++)
				linkmmu_close(thread->mmus[variant][i]);
		}
		usage_meter_free(&evaluator->variants[variant].meter);
		recordings_free(&evaluator->variants[variant].recordings);
	}
	free(evaluator->threads);
	free(evaluator);
}

/* The thread's own, with @design in its settings. NULL after a failure. */
static struct experiment *experiment_with(struct evaluator_thread *thread, uint32_t variant,
					  const struct design *design, struct error *error)
{
	/* A scenario's jobs are read with getopt_long(), whose state is global. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	const struct experiment_spec *spec = &thread->evaluator->variants[variant].spec;
	struct experiment *experiment = &thread->experiments[variant];

	if (!thread->is_built[variant]) {
		pthread_mutex_lock(&lock);
		thread->is_built[variant] = !experiment_init(experiment, spec, error);
		pthread_mutex_unlock(&lock);
	}
	if (!thread->is_built[variant])
		return NULL;
	design_apply(design, &experiment->spec.settings, thread->evaluator->network);
	return experiment;
}

int evaluator_check(struct evaluator *evaluator, const struct design *design, struct error *error)
{
	for (uint32_t variant = 0; variant < evaluator->nr_variants; variant++) {
		struct experiment *experiment = experiment_with(evaluator->threads, variant, design,
								error);

		if (!experiment || settings_check(&experiment->spec.settings, error) ||
		    pod_check_fit(&experiment->spec, &experiment->pod, error))
			return -1;
	}
	return 0;
}

static uint32_t busy_threads(const struct evaluator *evaluator)
{
	return min_u64(evaluator->batch_size, evaluator->nr_threads);
}

static void run_design(struct evaluator_thread *thread, struct evaluation *run)
{
	const struct evaluator *evaluator = thread->evaluator;
	struct experiment *experiment = experiment_with(thread, run->variant, &run->design,
							&run->error);

	if (!experiment)
		return;
	run->options.stop = evaluator->stop;
	run->options.cpus = evaluator->cpus / busy_threads(evaluator);
	trial_run(&run->trial, experiment, &run->options, &run->error);
}

static void estimate_design(struct evaluator_thread *thread, struct evaluation *estimate)
{
	const struct variant *variant = &thread->evaluator->variants[estimate->variant];
	struct settings settings = variant->recordings.settings;

	design_apply(&estimate->design, &settings, NETWORK_SCALE_UP);
	for (uint32_t i = 0; i < variant->recordings.count; i++) {
		const struct recording *recording = &variant->recordings.of[i];
		struct linkmmu **mmu = &thread->mmus[estimate->variant][i];

		if (!*mmu &&
		    playback_open(recording, variant->spec.options.backend, mmu, &estimate->error))
			return;
		if (playback_estimate(recording, *mmu, &settings, thread->evaluator->is_scenario,
				      estimate->estimates[i], &estimate->error))
			return;
	}
}

static void *work_on_batch(void *argument)
{
	struct evaluator_thread *thread = argument;
	struct evaluator *evaluator = thread->evaluator;

	for (uint32_t i = evaluator->next++; i < evaluator->batch_size && !*evaluator->stop;
	     i = evaluator->next++) {
		struct evaluation *evaluation = &evaluator->batch[i];

		evaluation->error.status = STATUS_OK;
		(evaluation->is_estimate ? estimate_design : run_design)(thread, evaluation);
	}
	return NULL;
}

int evaluate(struct evaluator *evaluator, uint32_t count, struct error *error)
{
	struct evaluator_thread *threads = evaluator->threads;
	uint32_t started = 1;

	evaluator->batch_size = count;
	evaluator->next = 0;
	/* One that does not start leaves its share to the others. */
	while (started < busy_threads(evaluator) &&
	       !pthread_create(&threads[started].id, NULL, work_on_batch, &threads[started]))
		started++;
	work_on_batch(threads);
	while (--started)
		pthread_join(threads[started].id, NULL);
	return *evaluator->stop ? error_failed(error, "interrupted") : 0;
}

int evaluate_all(struct evaluator *evaluator, uint32_t count, struct error *error)
{
	if (evaluate(evaluator, count, error))
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		if (evaluator->batch[i].error.status) {
			*error = evaluator->batch[i].error;
			return -1;
		}
	}
	return 0;
}
