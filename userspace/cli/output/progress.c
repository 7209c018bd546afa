// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/progress.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "util/units.h"

#define USUAL_COLUMNS 80
#define QUIET_S 1
#define CLEAR_LINE "\r\033[K"
#define NS_PER_SECOND 1000000000
#define TICK_NS (NS_PER_SECOND / 5)

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void progress_start(struct progress *progress, size_t runs, double cost)
{
	*progress = (struct progress){ .runs = runs, .cost = cost, .start_s = now_s() };
}

bool input_is_typed(const char *path)
{
	return path && (!strcmp(path, "-") || !strcmp(path, "/dev/stdin")) && isatty(STDIN_FILENO);
}

/* A job in the background would draw over the shell's prompt. */
static bool is_watched(void)
{
	const char *terminal = getenv("TERM");
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")) &&
	       (foreground <= 0 || foreground == getpgrp());
}

static struct unit_text rough_time(double seconds)
{
	struct unit_text time;

	if (seconds >= 2 * 3600)
		snprintf(time.text, sizeof(time.text), "%.1f h", seconds / 3600);
	else if (seconds >= 2 * 60)
		snprintf(time.text, sizeof(time.text), "%.0f min", seconds / 60);
	else
		snprintf(time.text, sizeof(time.text), "%.0f s", seconds);
	return time;
}

static void describe_series(const struct progress *progress, double spent_s, char *text,
			    size_t room)
{
	double share = (progress->cost_done + progress->cost_under_way) / progress->cost;
	int length = snprintf(text, room, "%zu of %zu done, %.0f%%, %s so far", progress->runs_done,
			      progress->runs, floor(100 * share), rough_time(spent_s).text);

	if (share > 0)
		snprintf(text + length, room - length, ", about %s left",
			 rough_time(fmax(1, spent_s / share - spent_s)).text);
}

static void describe_one(const struct progress *progress, double spent_s, char *text, size_t room)
{
	unsigned int part = progress->measure ? progress->measure(progress->context) :
						progress->part;
	int length = part ? snprintf(text, room, "%u%%, ", part / (PROGRESS_WHOLE / 100)) : 0;

	snprintf(text + length, room - length, "%s so far", rough_time(spent_s).text);
}

void progress_show(struct progress *progress, const char *now)
{
	double spent_s = now_s() - progress->start_s;
	struct winsize window = {};
	char state[256], line[512];

	if (!is_watched() || (!progress->runs && spent_s < QUIET_S))
		return;
	(progress->runs ? describe_series : describe_one)(progress, spent_s, state, sizeof(state));
	snprintf(line, sizeof(line), "%s: %s", state, now);
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	fprintf(stderr, CLEAR_LINE "%.*s", (window.ws_col ?: USUAL_COLUMNS) - 1, line);
	fflush(stderr);
	progress->is_shown = true;
}

static bool redraw(struct progress *progress)
{
	progress_show(progress, progress->now);
	return progress->is_shown;
}

static const int stop_signals[] = { SIGINT, SIGTERM, SIGQUIT };
static struct sigaction old_actions[ARRAY_SIZE(stop_signals)];
static atomic_bool has_drawn, is_ending;

static void restore_actions(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaction(stop_signals[i], &old_actions[i], NULL);
}

static void clear_and_pass_on(int number)
{
	is_ending = true;
	if (has_drawn)
		has_drawn = write(STDERR_FILENO, CLEAR_LINE, strlen(CLEAR_LINE)) < 0;
	restore_actions();
	raise(number);
}

static void intercept_signals(void)
{
	struct sigaction action = { .sa_handler = clear_and_pass_on };

	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaction(stop_signals[i], NULL, &old_actions[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		if (old_actions[i].sa_handler != SIG_IGN)
			sigaction(stop_signals[i], &action, NULL);
}

static bool wait_for_tick(struct progress *progress)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += TICK_NS;
	until.tv_sec += until.tv_nsec / NS_PER_SECOND;
	until.tv_nsec %= NS_PER_SECOND;
	return sem_clockwait(&progress->stop, CLOCK_MONOTONIC, &until) && !is_ending;
}

static void *tick(void *argument)
{
	struct progress *progress = argument;

	while (wait_for_tick(progress)) {
		/* A signal may come as soon as the line shows. */
		has_drawn = true;
		has_drawn = redraw(progress);
	}
	return NULL;
}

/* Until it is stopped, a signal that ends the process first clears the line. May do nothing. */
static void start_ticking(struct progress *progress)
{
	sigset_t all, old;

	sem_init(&progress->stop, 0, 0);

	/* The thread inherits the mask, and so leaves all signals to the others. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	has_drawn = redraw(progress);
	progress->is_ticking = !pthread_create(&progress->thread, NULL, tick, progress);
	if (progress->is_ticking)
		intercept_signals();
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void progress_pause(struct progress *progress)
{
	if (!progress->is_ticking)
		return;
	sem_post(&progress->stop);
	pthread_join(progress->thread, NULL);
	sem_destroy(&progress->stop);
	restore_actions();
	progress->is_ticking = false;
}

void progress_watch(struct progress *progress, const char *now)
{
	progress_pause(progress);
	progress->part = 0;
	snprintf(progress->now, sizeof(progress->now), "%s", now);
	if (isatty(STDERR_FILENO))
		start_ticking(progress);
}

void progress_hide(struct progress *progress)
{
	progress_pause(progress);
	if (!progress->is_shown)
		return;
	fputs(CLEAR_LINE, stderr);
	fflush(stderr);
	progress->is_shown = false;
}

void progress_advance(struct progress *progress, double cost, bool failed)
{
	progress_hide(progress);
	progress->runs_done++;
	if (failed)
		progress->cost -= cost;
	else
		progress->cost_done += cost;
}

int watched_init(struct progress *progress, struct experiment *experiment,
		 const struct experiment_spec *spec, struct error *error)
{
	int result;

	progress_start(progress, 0, 0);
	if (!input_is_typed(spec->request.path))
		progress_watch(progress, "building the workload");
	result = experiment_init(experiment, spec, error);
	progress_hide(progress);
	return result;
}

int watched_run(struct progress *progress, struct experiment *experiment, struct error *error)
{
	int result;

	progress_watch(progress, experiment->spec.workload_name);
	experiment->spec.options.progress = &progress->part;
	result = experiment_run(experiment, error);
	experiment->spec.options.progress = NULL;
	progress_hide(progress);
	return result;
}
