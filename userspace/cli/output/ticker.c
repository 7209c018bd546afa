// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/ticker.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/macros.h"

#define NS_PER_SECOND 1000000000
#define TICK_NS (NS_PER_SECOND / 5)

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

static bool wait_for_tick(struct ticker *ticker)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += TICK_NS;
	until.tv_sec += until.tv_nsec / NS_PER_SECOND;
	until.tv_nsec %= NS_PER_SECOND;
	return sem_clockwait(&ticker->stop, CLOCK_MONOTONIC, &until) && !is_ending;
}

static void *tick(void *argument)
{
	struct ticker *ticker = argument;

	while (wait_for_tick(ticker)) {
		/* A signal may come as soon as the line shows. */
		has_drawn = true;
		has_drawn = ticker->draw(ticker->context);
	}
	return NULL;
}

void ticker_start(struct ticker *ticker, bool (*draw)(void *context), void *context)
{
	sigset_t all, old;

	*ticker = (struct ticker){ .draw = draw, .context = context };
	sem_init(&ticker->stop, 0, 0);

	/* The thread inherits the mask, and so leaves all signals to the others. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	has_drawn = draw(context);
	ticker->is_running = !pthread_create(&ticker->thread, NULL, tick, ticker);
	if (ticker->is_running)
		intercept_signals();
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void ticker_stop(struct ticker *ticker)
{
	if (!ticker->is_running)
		return;
	sem_post(&ticker->stop);
	pthread_join(ticker->thread, NULL);
	sem_destroy(&ticker->stop);
	restore_actions();
	ticker->is_running = false;
}
