// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/lab.h"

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
	struct lab *lab;
	pthread_t thread;
	struct experiment experiments[MAX_VARIANTS];
	bool is_built[MAX_VARIANTS];
	struct linkmmu *mmus[MAX_VARIANTS][BUSY_GPUS];
};

struct lab *lab_create(const struct experiment *experiment, struct run_options *options,
		       struct error *error)
{
	uint32_t threads = options->workers ?: host_cpus();
	struct lab *lab = calloc(1, sizeof(*lab));

	if (lab)
		lab->desks = calloc(LAB_DESKS, sizeof(*lab->desks));
	if (!lab || !lab->desks) {
		free(lab);
		(void)error_no_memory(error);
		return NULL;
	}
	lab->nr_desks = min_u64(threads, LAB_DESKS);
	/* Runs that start together each find the memory free that the other is about to take. */
	if (!experiment_fits_times(experiment, DESK_MEMORY * lab->nr_desks))
		lab->nr_desks = 1;
	options->workers /= lab->nr_desks;
	options->most_workers = threads / lab->nr_desks;
	return lab;
}

void lab_destroy(struct lab *lab)
{
	if (!lab || lab->is_abandoned)
		return;
	for (uint32_t variant = 0; variant < MAX_VARIANTS; variant++) {
		for (struct desk *desk = lab->desks; desk < lab->desks + lab->nr_desks; desk++) {
			if (desk->is_built[variant])
				experiment_free(&desk->experiments[variant]);
			for (uint32_t i = 0; i < BUSY_GPUS; i++)
				linkmmu_close(desk->mmus[variant][i]);
		}
		watcher_free(&lab->variants[variant].watcher);
		tapes_free(&lab->variants[variant].tapes);
	}
	free(lab->desks);
	free(lab);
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

static int run_design(struct desk *desk, struct lab_task *task)
{
	const struct experiment_plan *plan = &desk->lab->variants[task->variant].plan;
	struct experiment *experiment = &desk->experiments[task->variant];
	struct settings settings = plan->settings;

	if (!desk->is_built[task->variant] && build(experiment, plan, &task->error))
		return -1;
	desk->is_built[task->variant] = true;
	design_apply(&task->design, &settings, desk->lab->network);
	return trial_run(&task->trial, experiment, &settings, task->onlooker, &task->error);
}

static int estimate_design(struct desk *desk, struct lab_task *task)
{
	const struct variant *variant = &desk->lab->variants[task->variant];
	struct settings settings = variant->tapes.settings;

	design_apply(&task->design, &settings, NETWORK_SCALE_UP);
	for (uint32_t i = 0; i < variant->tapes.count; i++) {
		struct linkmmu **mmu = &desk->mmus[task->variant][i];
		const struct tape *tape = &variant->tapes.of[i];

		if ((!*mmu &&
		     playback_open(tape, variant->plan.options.backend, mmu, &task->error)) ||
		    playback_estimate(tape, *mmu, &settings, desk->lab->is_scenario,
				      task->estimates[i], &task->error))
			return -1;
	}
	return 0;
}

static void *work_at(void *argument)
{
	struct desk *desk = argument;
	struct lab *lab = desk->lab;

	for (uint32_t i = lab->next_task++; i < lab->nr_tasks; i = lab->next_task++) {
		struct lab_task *task = &lab->tasks[i];

		if ((task->kind == TASK_RUN ? run_design : estimate_design)(desk, task))
			break;
	}
	return NULL;
}

/* False if the lab is stopped first. */
static bool join(const struct lab *lab, const struct desk *desk)
{
	while (!*lab->stop) {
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

int lab_work(struct lab *lab, uint32_t count, struct error *error)
{
	uint32_t started = 0;
	sigset_t all, old;
	int cause = 0;

	lab->nr_tasks = count;
	lab->next_task = 0;
	for (uint32_t i = 0; i < count; i++)
		lab->tasks[i].error.status = STATUS_OK;

	/* The threads inherit the mask, and so leave all signals to this one. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	while (!cause && started < min_u64(count, lab->nr_desks)) {
		struct desk *desk = &lab->desks[started];

		desk->lab = lab;
		cause = pthread_create(&desk->thread, NULL, work_at, desk);
		started += !cause;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (cause && !started)
		return error_failed(error, "cannot start a thread: %s", strerror(cause));

	for (uint32_t i = 0; i < started; i++) {
		lab->is_abandoned = !join(lab, &lab->desks[i]);
		if (lab->is_abandoned)
			return error_failed(error, "interrupted");
	}
	for (uint32_t i = 0; i < count; i++) {
		if (lab->tasks[i].error.status) {
			*error = lab->tasks[i].error;
			return -1;
		}
	}
	return 0;
}
