// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/workers.h"

#include <string.h>

#include "pod/fabric/driver.h"
#include "pod/fabric/ops.h"
#include "pod/fabric/port.h"
#include "pod/fabric/station.h"
#include "pod/fabric/switch.h"

static int begin(struct worker *worker)
{
	for (uint32_t gpu = worker->first_gpu; gpu < worker->end_gpu; gpu++)
		if (driver_start(worker, gpu))
			return -1;
	return ops_seed(worker);
}

/* A GPU at which nothing arrived may still have something to do. */
static void finish(struct worker *worker)
{
	for (uint32_t gpu = worker->first_gpu; gpu < worker->end_gpu && !worker->error.status;
	     gpu++)
		driver_catch_up(worker, gpu, NEVER);
}

static int send_phase(struct worker *worker)
{
	if (!worker->windows && begin(worker))
		return -1;
	if (ops_collect_posted(worker))
		return -1;
	for (uint32_t gpu = worker->first_gpu; gpu < worker->end_gpu; gpu++)
		if (ops_start_ready(worker, gpu) || ports_send(worker, gpu))
			return -1;
	return 0;
}

static int receive_phase(struct worker *worker)
{
	for (uint32_t gpu = worker->first_gpu; gpu < worker->end_gpu; gpu++)
		if (switch_forward(worker, gpu) || stations_receive(worker, gpu))
			return -1;
	return 0;
}

static void wait_for_others(struct fabric *fabric)
{
	if (fabric->job.workers > 1)
		pthread_barrier_wait(&fabric->barrier);
}

/* Every worker comes to the same answer: NEVER if all is done or one has failed. */
static uint64_t next_window_ps(const struct worker *worker)
{
	const struct fabric *fabric = worker->fabric;
	uint64_t wake_ps = NEVER;

	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		if (fabric->workers[i].published_failure)
			return NEVER;
		wake_ps = min_u64(wake_ps, fabric->workers[i].published_wake_ps);
	}
	return max_u64(wake_ps, worker->window_end_ps);
}

static void run_windows(struct worker *worker)
{
	struct fabric *fabric = worker->fabric;

	for (; worker->window_ps <= LINKMMU_TIME_MAX; worker->windows++) {
		bool failed;

		worker->window_end_ps = worker->window_ps + fabric->window_length_ps;
		worker->wake_ps = NEVER;
		failed = send_phase(worker);
		wait_for_others(fabric);

		worker->published_failure = failed || receive_phase(worker);
		worker->published_wake_ps = worker->wake_ps;
		wait_for_others(fabric);

		worker->window_ps = next_window_ps(worker);
	}
	if (worker->window_ps != NEVER)
		error_set(&worker->error, STATUS_FAILED, "%s",
			  linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE));
	finish(worker);
}

static void *worker_thread(void *argument)
{
	struct worker *worker = argument;

	/* The barrier needs all, so none may go to it before the last has been created. */
	pthread_mutex_lock(&worker->fabric->start_gate);
	pthread_mutex_unlock(&worker->fabric->start_gate);
	if (!worker->fabric->abandoned)
		run_windows(worker);
	return NULL;
}

int workers_run(struct fabric *fabric, struct error *error)
{
	struct worker *workers = fabric->workers;
	uint32_t started = 1;
	int cause = 0;

	pthread_barrier_init(&fabric->barrier, NULL, fabric->job.workers);
	pthread_mutex_init(&fabric->start_gate, NULL);
	pthread_mutex_lock(&fabric->start_gate);
	while (started < fabric->job.workers && !cause) {
		cause = pthread_create(&workers[started].thread, NULL, worker_thread,
				       &workers[started]);
		started += !cause;
	}
	fabric->abandoned = cause;
	pthread_mutex_unlock(&fabric->start_gate);

	worker_thread(&workers[0]);
	for (uint32_t i = 1; i < started; i++)
		pthread_join(workers[i].thread, NULL);
	pthread_mutex_destroy(&fabric->start_gate);
	pthread_barrier_destroy(&fabric->barrier);

	if (cause)
		return error_failed(error, "cannot start %u workers: %s", fabric->job.workers,
				    strerror(cause));
	for (uint32_t i = 0; i < fabric->job.workers; i++) {
		if (workers[i].error.status) {
			*error = workers[i].error;
			return -1;
		}
	}
	return 0;
}
