// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "util/units.h"

#define USUAL_COLUMNS 80
#define QUIET_S 1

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

static bool redraw(void *context)
{
	struct progress *progress = context;

	progress_show(progress, progress->now);
	return progress->is_shown;
}

void progress_watch(struct progress *progress, const char *now)
{
	ticker_stop(&progress->ticker);
	progress->part = 0;
	snprintf(progress->now, sizeof(progress->now), "%s", now);
	if (isatty(STDERR_FILENO))
		ticker_start(&progress->ticker, redraw, progress);
}

void progress_hide(struct progress *progress)
{
	ticker_stop(&progress->ticker);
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
