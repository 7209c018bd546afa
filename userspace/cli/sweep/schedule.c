// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Runs a sweep's points side by side, and hands them back in their order.
 *
 * Points compete for memory, for what may be pinned, for processes and for Link MMUs. So a
 * failure counts only if the point ran alone; otherwise it runs again beside half as many.
 */
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/output/progress.h"
#include "cli/sweep/sweep.h"
#include "util/host.h"

/* Bounds the rows that wait in memory for an earlier one. */
#define WINDOW_POINTS 2048

/* A point that is this many times cheaper is not worth overtaking, and its row is awaited. */
#define OVERTAKING_RATIO 16

enum task_state {
	TASK_WAITING,
	TASK_RUNNING,
	TASK_ENDED,
};

/* A point in the window. */
struct task {
	const struct point *point;
	enum task_state state;
	struct child child;
	uint32_t workers;
	uint32_t slot; /* while it runs */
	uint32_t peak_running; /* the most points that have run at once with it, itself too */
	uint32_t max_running; /* 0 until it has failed */
};

ARRAY_STRUCT(tasks, struct task);

/* What the children write, by slot. */
struct shared_slots {
	atomic_uint parts[FABRIC_MAX_WORKERS];
	atomic_uint_least64_t claims[FABRIC_MAX_WORKERS];
};

struct schedule {
	struct sweep *sweep;
	row_taker *take;
	struct progress progress;
	struct shared_slots *shared;
	struct tasks window; /* from the first point that has not been handed back */
	size_t next_point; /* past the window */
	const struct task *starting; /* for its child */
	uint32_t running;
	uint32_t busy_workers;
	struct pollfd pipes[FABRIC_MAX_WORKERS]; /* by slot; negative for a free one */
};

static int fill_window(struct schedule *schedule, struct error *error)
{
	const struct points *points = &schedule->sweep->points;

	while (schedule->window.count < WINDOW_POINTS && schedule->next_point < points->count) {
		struct task task = { .point = &points->items[schedule->next_point++] };

		if (!array_append(&schedule->window, task))
			return error_no_memory(error);
	}
	return 0;
}

static double cost_under_way(const struct schedule *schedule)
{
	double cost = 0;

	array_for_each(task, &schedule->window)
		if (task->state == TASK_RUNNING)
			cost += task->point->cost * schedule->shared->parts[task->slot];
	return cost / PROGRESS_WHOLE;
}

/* Its share of all that is left to do, in workers. */
static double fair_workers(const struct schedule *schedule, const struct task *task)
{
	const struct progress *progress = &schedule->progress;
	double left = progress->cost - progress->cost_done - cost_under_way(schedule);

	return schedule->sweep->workers * task->point->cost / fmax(left, task->point->cost);
}

/* The next in order, unless a costly one must start now so as not to be left running alone. */
static struct task *choose_task(const struct schedule *schedule)
{
	struct task *next = NULL, *costliest = NULL;

	array_for_each(task, &schedule->window) {
		if (task->state != TASK_WAITING)
			continue;
		next = next ?: task;
		if (!costliest || task->point->cost > costliest->point->cost)
			costliest = task;
	}
	if (next && schedule->sweep->workers > 1 && fair_workers(schedule, costliest) >= 0.5 &&
	    OVERTAKING_RATIO * next->point->cost >= costliest->point->cost)
		return costliest;
	return next;
}

static uint32_t count_workers(const struct schedule *schedule, const struct task *task)
{
	if (task->max_running == 1)
		return schedule->sweep->workers;
	return (uint32_t)fmax(1, round(fair_workers(schedule, task)));
}

static bool is_at_limit(const struct schedule *schedule, const struct task *task)
{
	return task->max_running && schedule->running >= task->max_running;
}

static bool has_room_for(const struct schedule *schedule, const struct task *task)
{
	array_for_each(other, &schedule->window)
		if (other->state == TASK_RUNNING && is_at_limit(schedule, other))
			return false;
	return !is_at_limit(schedule, task) &&
	       schedule->busy_workers + task->workers <= schedule->sweep->workers;
}

static int work(void *context, FILE *reply, struct error *error)
{
	const struct schedule *schedule = context;
	const struct task *task = schedule->starting;
	const struct sweep *sweep = schedule->sweep;

	for (uint32_t slot = 0; slot < sweep->workers; slot++)
		if (schedule->pipes[slot].fd >= 0)
			close(schedule->pipes[slot].fd);
	host_share_memory(schedule->shared->claims, sweep->workers, task->slot);
	return point_run(sweep, task->point->number, task->workers,
			 &schedule->shared->parts[task->slot], reply, error);
}

static int start_task(struct schedule *schedule, struct task *task, struct error *error)
{
	for (task->slot = 0; schedule->pipes[task->slot].fd >= 0;)
		task->slot++;
	schedule->starting = task;
	if (child_start(&task->child, (struct child_work){ work, schedule }, error))
		return -1;
	task->state = TASK_RUNNING;
	schedule->pipes[task->slot].fd = task->child.pipe_end;
	schedule->busy_workers += task->workers;
	schedule->running++;
	array_for_each(other, &schedule->window)
		if (other->state == TASK_RUNNING)
			other->peak_running = max_u64(other->peak_running, schedule->running);
	return 0;
}

static int start_tasks(struct schedule *schedule, struct error *error)
{
	for (struct task *task; (task = choose_task(schedule));) {
		task->workers = count_workers(schedule, task);
		if (!has_room_for(schedule, task))
			break;
		/* The end of another may leave a process or a descriptor for it. */
		if (start_task(schedule, task, error))
			return schedule->running ? 0 : -1;
	}
	return 0;
}

static void end_task(struct schedule *schedule, struct task *task)
{
	schedule->pipes[task->slot].fd = -1;
	schedule->shared->parts[task->slot] = 0;
	schedule->shared->claims[task->slot] = 0;
	schedule->busy_workers -= task->workers;
	schedule->running--;
	if (task->peak_running > 1 && child_may_retry(&task->child)) {
		child_free(&task->child);
		*task = (struct task){ .point = task->point,
				       .max_running = task->peak_running / 2 };
		return;
	}
	task->state = TASK_ENDED;
	progress_advance(&schedule->progress, task->point->cost, task->child.status);
}

static void show_progress(struct schedule *schedule)
{
	schedule->progress.cost_under_way = cost_under_way(schedule);
	array_for_each(task, &schedule->window) {
		if (task->state == TASK_RUNNING) {
			progress_show(&schedule->progress,
				      grid_name(&schedule->sweep->grid, task->point->number).text);
			break;
		}
	}
}

/* Returns how many had written or ended, or -1. */
static int poll_children(struct schedule *schedule, int wait_ms, struct error *error)
{
	nfds_t slots = schedule->sweep->workers;
	int ready;

	/* poll() refuses more entries than the process may have files. */
	while (slots && schedule->pipes[slots - 1].fd < 0)
		slots--;
	ready = poll(schedule->pipes, slots, wait_ms);
	if (ready <= 0)
		return 0;
	array_for_each(task, &schedule->window) {
		if (task->state != TASK_RUNNING || !schedule->pipes[task->slot].revents)
			continue;
		if (child_receive(&task->child, error))
			return -1;
		if (!task->child.pid)
			end_task(schedule, task);
	}
	return ready;
}

static int hand_back(struct schedule *schedule, const struct task *task, struct error *error)
{
	const void *row = child_check(&task->child, error) ? NULL : task->child.reply.items;

	progress_hide(&schedule->progress);
	return schedule->take(schedule->sweep, task->point->number, row, error);
}

static int hand_back_first(struct schedule *schedule, struct error *error)
{
	struct task *first = schedule->window.items;
	int result = hand_back(schedule, first, error);

	child_free(&first->child);
	memmove(first, first + 1, --schedule->window.count * sizeof(*first));
	return result ?: fill_window(schedule, error);
}

static int advance(struct schedule *schedule, struct error *error)
{
	if (schedule->window.items->state == TASK_ENDED)
		return hand_back_first(schedule, error);
	if (start_tasks(schedule, error))
		return -1;
	show_progress(schedule);
	return poll_children(schedule, CHILD_WAIT_MS, error) < 0 ? -1 : 0;
}

static int keep_what_has_ended(struct schedule *schedule, struct error *error)
{
	while (poll_children(schedule, 0, error) > 0)
		;
	array_for_each(task, &schedule->window)
		if (task->state == TASK_ENDED && hand_back(schedule, task, error))
			return -1;
	return 0;
}

static int run_all(struct schedule *schedule, struct error *error)
{
	if (fill_window(schedule, error))
		return -1;
	while (schedule->window.count && !stop_signal())
		if (advance(schedule, error))
			return -1;
	return keep_what_has_ended(schedule, error);
}

int schedule_run(struct sweep *sweep, row_taker *take, struct error *error)
{
	struct schedule schedule = { .sweep = sweep, .take = take };
	double cost = 0;
	int result;

	schedule.shared = mmap(NULL, sizeof(*schedule.shared), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (schedule.shared == MAP_FAILED)
		return error_no_memory(error);
	for (uint32_t slot = 0; slot < sweep->workers; slot++)
		schedule.pipes[slot] = (struct pollfd){ .fd = -1, .events = POLLIN };
	array_for_each(point, &sweep->points)
		cost += point->cost;
	progress_start(&schedule.progress, sweep->points.count, cost);

	result = run_all(&schedule, error);

	progress_hide(&schedule.progress);
	array_for_each(task, &schedule.window)
		child_free(&task->child);
	array_free(&schedule.window);
	munmap(schedule.shared, sizeof(*schedule.shared));
	return result;
}
