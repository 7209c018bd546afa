// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "races/crew.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* An act that fails this often in a row is broken, not unlucky. */
#define MOST_LOSSES 200000
#define POLL_US 10000
#define LAZIEST_US 1000000
#define NAP_US 100000

void give_up(const char *format, ...)
{
	int error = errno;
	va_list args;

	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, " (errno %d)\n", error);
	_exit(1);
}

static uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

static void rest(struct worker *worker, uint64_t worked_us)
{
	uint64_t rest_us = min_u64(worked_us * worker->actor->laziness, LAZIEST_US);

	rest_us += roll(&worker->dice, worker->crew->rest_us + 1);
	for (; rest_us && !worker->crew->stop; rest_us -= min_u64(rest_us, NAP_US))
		usleep(min_u64(rest_us, NAP_US));
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	unsigned int losses = 0;

	while (!worker->crew->stop) {
		uint64_t started_us = now_us();

		if (worker->actor->act(worker)) {
			worker->successes++;
			losses = 0;
		} else if (++losses == MOST_LOSSES) {
			give_up("'%s' never succeeds", worker->actor->name);
		}
		rest(worker, now_us() - started_us);
	}
	genl_client_close(&worker->netlink);
	return NULL;
}

void crew_start(struct crew *crew, const struct actor *actors, struct linkmmu *mmu, uint64_t seed)
{
	*crew = (struct crew){ .mmu = mmu };
	for (; actors->act; actors++) {
		struct worker *worker = &crew->workers[crew->count++];

		must(crew->count <= CREW_SIZE);
		worker->actor = actors;
		worker->crew = crew;
		worker->dice.state = mix(mix(seed) + crew->count);
		must(!pthread_create(&worker->thread, NULL, work, worker));
	}
}

void crew_await(struct crew *crew, uint64_t successes)
{
	for (struct worker *worker = crew->workers; worker < crew->workers + crew->count; worker++)
		while (worker->successes - worker->excluded <
		       max_u64(successes / worker->actor->rarity, 1))
			usleep(POLL_US);
}

void crew_count_anew(struct crew *crew)
{
	for (size_t i = 0; i < crew->count; i++)
		crew->workers[i].excluded = crew->workers[i].successes;
}

void crew_stop(struct crew *crew)
{
	crew->stop = true;
	for (size_t i = 0; i < crew->count; i++)
		pthread_join(crew->workers[i].thread, NULL);
}

void crew_report(const struct crew *crew)
{
	for (size_t i = 0; i < crew->count; i++)
		printf("%s %s %" PRIu64, i ? "," : "#", crew->workers[i].actor->name,
		       (uint64_t)crew->workers[i].successes);
	putchar('\n');
	fflush(stdout);
}
