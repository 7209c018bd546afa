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

#define CLEAR_LINE "\r\033[K"
#define USUAL_COLUMNS 80

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void progress_start(struct progress *progress, size_t runs, double cost)
{
	*progress = (struct progress){ .runs = runs, .cost = cost, .start_s = now_s() };
	progress->last_done_s = progress->start_s;
}

/* A job in the background would draw over the shell's prompt. */
static bool is_watched(void)
{
	const char *terminal = getenv("TERM");
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")) &&
	       (foreground <= 0 || foreground == getpgrp());
}

static struct unit_text time_left(const struct progress *progress)
{
	struct unit_text left = { "time left unknown" };
	double spent = progress->last_done_s - progress->start_s, seconds;

	if (progress->cost_done <= 0)
		return left;
	seconds = spent * progress->cost / progress->cost_done - (now_s() - progress->start_s);
	if (seconds >= 2 * 3600)
		snprintf(left.text, sizeof(left.text), "about %.1f h left", seconds / 3600);
	else if (seconds >= 2 * 60)
		snprintf(left.text, sizeof(left.text), "about %.0f min left", seconds / 60);
	else if (seconds > -1)
		snprintf(left.text, sizeof(left.text), "about %.0f s left", fmax(seconds, 1));
	return left;
}

void progress_show(struct progress *progress, const char *now)
{
	struct winsize window = {};
	char line[256];

	if (!is_watched())
		return;
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	snprintf(line, sizeof(line), "%zu of %zu done, %.0f%%, %s: %s", progress->runs_done,
		 progress->runs, floor(100 * progress->cost_done / progress->cost),
		 time_left(progress).text, now);
	fprintf(stderr, CLEAR_LINE "%.*s", (window.ws_col ?: USUAL_COLUMNS) - 1, line);
	fflush(stderr);
	progress->is_shown = true;
}

void progress_hide(struct progress *progress)
{
	if (!progress->is_shown)
		return;
	fputs(CLEAR_LINE, stderr);
	fflush(stderr);
	progress->is_shown = false;
}

void progress_advance(struct progress *progress, double cost, bool failed)
{
	progress->runs_done++;
	progress->last_done_s = now_s();
	if (failed)
		progress->cost -= cost;
	else
		progress->cost_done += cost;
	progress_hide(progress);
}
