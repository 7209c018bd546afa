/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A thread that redraws a line on stderr while the others work. One may run at a time. */
#ifndef CLI_OUTPUT_TICKER_H
#define CLI_OUTPUT_TICKER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#define CLEAR_LINE "\r\033[K"

struct ticker {
	bool (*draw)(void *context); /* returns whether the line is on the screen */
	void *context;
	pthread_t thread;
	sem_t stop;
	bool is_running;
};

/* Until it is stopped, a signal that ends the process first clears the line. May do nothing. */
void ticker_start(struct ticker *ticker, bool (*draw)(void *context), void *context);

/* Leaves the line as it is. Safe on a struct of zeros. */
void ticker_stop(struct ticker *ticker);

#endif /* CLI_OUTPUT_TICKER_H */
