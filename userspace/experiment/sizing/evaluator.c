// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/evaluator.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "experiment/fit.h"
#include "util/host.h"

#define NS_PER_SECOND 1000000000
#define POLL_NS (NS_PER_SECOND / 20)

/* In plain runs, with the larger Link MMUs and the records. */
#define DESK_MEMORY 2

/* A workload has state while it runs, so each thread builds its own. */
struct desk {
	struct evaluator *evaluator;
	pthread_t thread;
	struct experiment experiments[MAX_VARIANTS];
	bool is_built[MAX_VARIANTS];
	struct linkmmu *mmus[MAX_VARIANTS][BUSY_GPUS];
};

struct evaluator *evaluator_create(const struct experiment *experiment, struct run_options *options,
				   struct error *error)
{
	uint32_t threads = options->workers ?: host_cpus();
	struct evaluator *evaluator = calloc(1, sizeof(*evaluator));

	if (evaluator)
		evaluator->desks = calloc(RUNS_AT_ONCE, sizeof(*evaluator->desks));
	if (!evaluator || !evaluator->desks) {
		free(evaluator);
		(void)error_no_memory(error);
		return NULL;
	}
	evaluator->nr_desks = min_u64(threads, RUNS_AT_ONCE);
	/* Runs that start together each find the memory free that the other is about to take. */
	if (!pod_fits_times(&experiment->plan, &experiment->pod, DESK_MEMORY * evaluator->nr_desks))
		evaluator->nr_desks = 1;
	options->workers /= evaluator->nr_desks;
	options->most_workers = threads / evaluator->nr_desks;
	return evaluator;
}

void evaluator_destroy(struct evaluator *evaluator)
{
	if (!evaluator || evaluator->is_abandoned)
		return;
	for (uint32_t variant = 0; variant < MAX_VARIANTS; variant++) {
		for (struct desk *desk = evaluator->desks;
		     desk < evaluator->desks + evaluator->nr_desks; desk++) {
			if (desk->is_built[variant])
				experiment_free(&desk->experiments[variant]);
			for (uint32_t i = 0; i < BUSY_GPUS; i++)
				linkmmu_close(desk->mmus[variant][i]);
		}
		usage_meter_free(&evaluator->variants[variant].meter);
		recordings_free(&evaluator->variants[variant].recordings);
	}
	free(evaluator->desks);
	free(evaluator);
}

/* One at a time, since a scenario's jobs are read with getopt_long(), whose state is global. */
static int build(struct experiment *experiment, const struct experiment_plan *plan,
		 struct error *error)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	int result;

	pthread_mutex_lock(&lock);
	result = experiment_init(experiment, plan, error);
	pthread_mutex_unlock(&lock);
	return result;
}

static int run_design(struct desk *desk, struct evaluation *task)
{
	const struct experiment_plan *plan = &desk->evaluator->variants[task->variant].plan;
	struct experiment *experiment = &desk->experiments[task->variant];
	struct settings settings = plan->settings;

	if (!desk->is_built[task->variant] && build(experiment, plan, &task->error))
		return -1;
	desk->is_built[task->variant] = true;
	design_apply(&task->design, &settings, desk->evaluator->network);
	return trial_run(&task->trial, experiment, &settings, task->observer, &task->error);
}

static int estimate_design(struct desk *desk, struct evaluation *task)
{
	const struct variant *variant = &desk->evaluator->variants[task->variant];
	struct settings settings = variant->recordings.settings;

	design_apply(&task->design, &settings, NETWORK_SCALE_UP);
	for (uint32_t i = 0; i < variant->recordings.count; i++) {
		struct linkmmu **mmu = &desk->mmus[task->variant][i];
		const struct recording *recording = &variant->recordings.of[i];

		if ((!*mmu &&
		     playback_open(recording, variant->plan.options.backend, mmu, &task->error)) ||
		    playback_estimate(recording, *mmu, &settings, desk->evaluator->is_scenario,
				      task->estimates[i], &task->error))
			return -1;
	}
	return 0;
}

static void *work_at(void *argument)
{
	struct desk *desk = argument;
	struct evaluator *evaluator = desk->evaluator;

	for (uint32_t i = evaluator->next_task++; i < evaluator->nr_tasks;
	     i = evaluator->next_task++) {
		struct evaluation *task = &evaluator->tasks[i];

		if ((task->kind == TASK_RUN ? run_design : estimate_design)(desk, task))
			break;
	}
	return NULL;
}

/* False if the evaluator is stopped first. */
static bool join(const struct evaluator *evaluator, const struct desk *desk)
{
	while (!*evaluator->stop) {
		struct timespec until;

		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += POLL_NS;
		until.tv_sec += until.tv_nsec / NS_PER_SECOND;
		until.tv_nsec %= NS_PER_SECOND;
		if (!pthread_timedjoin_np(desk->thread, NULL, &until))
			return true;
	}
	return false;
}

int evaluate(struct evaluator *evaluator, uint32_t count, struct error *error)
{
	uint32_t started = 0;
	sigset_t all, old;
	int cause = 0;

	evaluator->nr_tasks = count;
	evaluator->next_task = 0;
	for (uint32_t i = 0; i < count; i++)
		evaluator->tasks[i].error.status = STATUS_OK;

	/* The threads inherit the mask, and so leave all signals to this one. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	while (!cause && started < min_u64(count, evaluator->nr_desks)) {
		struct desk *desk = &evaluator->desks[started];

		desk->evaluator = evaluator;
		cause = pthread_create(&desk->thread, NULL, work_at, desk);
		started += !cause;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (cause && !started)
		return error_failed(error, "cannot start a thread: %s", strerror(cause));

	for (uint32_t i = 0; i < started; i++) {
		evaluator->is_abandoned = !join(evaluator, &evaluator->desks[i]);
		if (evaluator->is_abandoned)
			return error_failed(error, "interrupted");
	}
	for (uint32_t i = 0; i < count; i++) {
		if (evaluator->tasks[i].error.status) {
			*error = evaluator->tasks[i].error;
			return -1;
		}
	}
	return 0;
}
