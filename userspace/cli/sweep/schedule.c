// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Points compete for memory, for what may be pinned, for processes and for Link MMUs. So a
 * failure counts only if the point ran alone; otherwise it runs again in half the company.
 */
#include "cli/sweep/schedule.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/sweep/child.h"
#include "util/host.h"

/* Bounds the rows that wait in memory for an earlier one. */
#define WINDOW_POINTS 2048

/* A point that is this many times cheaper is not worth overtaking, and its row is awaited. */
#define OVERTAKING_RATIO 16

enum turn_state {
	TURN_WAITING,
	TURN_RUNNING,
	TURN_ENDED,
};

/* A job in the window. */
struct turn {
	const struct sweep_job *job;
	enum turn_state state;
	struct child child;
	uint32_t workers;
	uint32_t seat; /* while it runs */
	uint32_t crowd; /* the most points that have run at once with it, itself too */
	uint32_t crowd_limit; /* 0 until it has failed */
};

ARRAY_STRUCT(turns, struct turn);

/* What the children write, by seat. */
struct board {
	atomic_uint parts[FABRIC_MAX_WORKERS];
	atomic_uint_least64_t claims[FABRIC_MAX_WORKERS];
};

struct schedule {
	struct sweep *sweep;
	row_taker *take;
	struct board *board;
	struct turns window; /* from the first job that has not been handed back */
	size_t next_job; /* past the window */
	const struct turn *starting; /* for its child */
	uint32_t running;
	uint32_t busy_workers;
	struct pollfd pipes[FABRIC_MAX_WORKERS]; /* by seat; negative for a free one */
};

static int fill_window(struct schedule *schedule, struct error *error)
{
	const struct jobs *jobs = &schedule->sweep->jobs;

	while (schedule->window.count < WINDOW_POINTS && schedule->next_job < jobs->count) {
		struct turn turn = { .job = &jobs->items[schedule->next_job++] };

		if (!array_append(&schedule->window, turn))
			return error_no_memory(error);
	}
	return 0;
}

static double cost_under_way(const struct schedule *schedule)
{
	double cost = 0;

	array_for_each(turn, &schedule->window)
		if (turn->state == TURN_RUNNING)
			cost += turn->job->cost * schedule->board->parts[turn->seat];
	return cost / PROGRESS_WHOLE;
}

/* Its share of all that is left to do, in workers. */
static double fair_workers(const struct schedule *schedule, const struct turn *turn)
{
	const struct progress *progress = &schedule->sweep->progress;
	double left = progress->cost - progress->cost_done - cost_under_way(schedule);

	return schedule->sweep->workers * turn->job->cost / fmax(left, turn->job->cost);
}

/* The next in order, unless a dear one must start now so as not to be left running alone. */
static struct turn *choose_turn(const struct schedule *schedule)
{
	struct turn *next = NULL, *dearest = NULL;

	array_for_each(turn, &schedule->window) {
		if (turn->state != TURN_WAITING)
			continue;
		next = next ?: turn;
		if (!dearest || turn->job->cost > dearest->job->cost)
			dearest = turn;
	}
	if (next && schedule->sweep->workers > 1 && fair_workers(schedule, dearest) >= 0.5 &&
	    OVERTAKING_RATIO * next->job->cost >= dearest->job->cost)
		return dearest;
	return next;
}

static uint32_t count_workers(const struct schedule *schedule, const struct turn *turn)
{
	if (turn->crowd_limit == 1)
		return schedule->sweep->workers;
	return (uint32_t)fmax(1, round(fair_workers(schedule, turn)));
}

static bool is_too_crowded(const struct schedule *schedule, const struct turn *turn)
{
	return turn->crowd_limit && schedule->running >= turn->crowd_limit;
}

static bool has_room_for(const struct schedule *schedule, const struct turn *turn)
{
	array_for_each(other, &schedule->window)
		if (other->state == TURN_RUNNING && is_too_crowded(schedule, other))
			return false;
	return !is_too_crowded(schedule, turn) &&
	       schedule->busy_workers + turn->workers <= schedule->sweep->workers;
}

static json_t *work(void *context, struct error *error)
{
	const struct schedule *schedule = context;
	const struct turn *turn = schedule->starting;
	const struct sweep *sweep = schedule->sweep;

	for (uint32_t seat = 0; seat < sweep->workers; seat++)
		if (schedule->pipes[seat].fd >= 0)
			close(schedule->pipes[seat].fd);
	host_share_memory(schedule->board->claims, sweep->workers, turn->seat);
	return point_run(sweep, turn->job, turn->workers, &schedule->board->parts[turn->seat],
			 error);
}

static int start_turn(struct schedule *schedule, struct turn *turn, struct error *error)
{
	for (turn->seat = 0; schedule->pipes[turn->seat].fd >= 0;)
		turn->seat++;
	schedule->starting = turn;
	if (child_start(&turn->child, (struct child_task){ work, schedule }, error))
		return -1;
	turn->state = TURN_RUNNING;
	schedule->pipes[turn->seat].fd = turn->child.pipe_end;
	schedule->busy_workers += turn->workers;
	schedule->running++;
	array_for_each(other, &schedule->window)
		if (other->state == TURN_RUNNING)
			other->crowd = max_u64(other->crowd, schedule->running);
	return 0;
}

static int start_turns(struct schedule *schedule, struct error *error)
{
	for (struct turn *turn; (turn = choose_turn(schedule));) {
		turn->workers = count_workers(schedule, turn);
		if (!has_room_for(schedule, turn))
			break;
		/* The end of another may leave a process or a descriptor for it. */
		if (start_turn(schedule, turn, error))
			return schedule->running ? 0 : -1;
	}
	return 0;
}

static void end_turn(struct schedule *schedule, struct turn *turn)
{
	schedule->pipes[turn->seat].fd = -1;
	schedule->board->parts[turn->seat] = 0;
	schedule->board->claims[turn->seat] = 0;
	schedule->busy_workers -= turn->workers;
	schedule->running--;
	if (turn->crowd > 1 && child_had_bad_luck(&turn->child)) {
		child_free(&turn->child);
		*turn = (struct turn){ .job = turn->job, .crowd_limit = turn->crowd / 2 };
		return;
	}
	turn->state = TURN_ENDED;
	progress_advance(&schedule->sweep->progress, turn->job->cost, turn->child.status);
}

static void show_progress(const struct schedule *schedule)
{
	struct sweep *sweep = schedule->sweep;

	sweep->progress.cost_under_way = cost_under_way(schedule);
	array_for_each(turn, &schedule->window) {
		if (turn->state == TURN_RUNNING) {
			progress_show(&sweep->progress,
				      grid_name(&sweep->grid, turn->job->point).text);
			break;
		}
	}
}

/* Returns how many had something to say, or -1. */
static int hear_children(struct schedule *schedule, int wait_ms, struct error *error)
{
	nfds_t rank_gpus = schedule->sweep->workers;
	int ready;

	/* poll() refuses more entries than the process may have files. */
	while (rank_gpus && schedule->pipes[rank_gpus - 1].fd < 0)
		rank_gpus--;
	ready = poll(schedule->pipes, rank_gpus, wait_ms);
	if (ready <= 0)
		return 0;
	array_for_each(turn, &schedule->window) {
		if (turn->state != TURN_RUNNING || !schedule->pipes[turn->seat].revents)
			continue;
		if (child_receive(&turn->child, error))
			return -1;
		if (!turn->child.pid)
			end_turn(schedule, turn);
	}
	return ready;
}

static int hand_back(struct schedule *schedule, const struct turn *turn, struct error *error)
{
	json_t *row = child_result(&turn->child, error);
	int result;

	progress_hide(&schedule->sweep->progress);
	result = schedule->take(schedule->sweep, turn->job->point, row, error);
	json_decref(row);
	return result;
}

static int hand_back_first(struct schedule *schedule, struct error *error)
{
	struct turn *first = schedule->window.items;
	int result = hand_back(schedule, first, error);

	child_free(&first->child);
	memmove(first, first + 1, --schedule->window.count * sizeof(*first));
	return result ?: fill_window(schedule, error);
}

static int advance(struct schedule *schedule, struct error *error)
{
	if (schedule->window.items->state == TURN_ENDED)
		return hand_back_first(schedule, error);
	if (start_turns(schedule, error))
		return -1;
	show_progress(schedule);
	return hear_children(schedule, CHILD_WAIT_MS, error) < 0 ? -1 : 0;
}

static int keep_what_has_ended(struct schedule *schedule, struct error *error)
{
	while (hear_children(schedule, 0, error) > 0)
		;
	array_for_each(turn, &schedule->window)
		if (turn->state == TURN_ENDED && hand_back(schedule, turn, error))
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

	schedule.board = mmap(NULL, sizeof(*schedule.board), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (schedule.board == MAP_FAILED)
		return error_no_memory(error);
	for (uint32_t seat = 0; seat < sweep->workers; seat++)
		schedule.pipes[seat] = (struct pollfd){ .fd = -1, .events = POLLIN };
	array_for_each(job, &sweep->jobs)
		cost += job->cost;
	progress_start(&sweep->progress, sweep->jobs.count, cost);

	result = run_all(&schedule, error);

	progress_hide(&sweep->progress);
	array_for_each(turn, &schedule.window)
		child_free(&turn->child);
	array_free(&schedule.window);
	munmap(schedule.board, sizeof(*schedule.board));
	return result;
}
