/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Threads that each repeat one act, all of them until the slowest has succeeded often enough. */
#ifndef TESTS_RACES_CREW_H
#define TESTS_RACES_CREW_H

#include <pthread.h>
#include <stdio.h>
#include <stdatomic.h>

#include "genl/client.h"
#include "model/dice.h"

#define CREW_SIZE 16

struct worker;

struct actor {
	const char *name;
	/* False if it lost a race. What must never happen ends the process. */
	bool (*act)(struct worker *worker);
	/* It needs this many times fewer successes than the others. */
	unsigned int rarity;
	/* After an act it rests this many times as long, or it would crowd the others out. */
	unsigned int laziness;
};

struct worker {
	const struct actor *actor;
	struct crew *crew;
	pthread_t thread;
	struct dice dice;
	_Atomic uint64_t successes;
	uint64_t excluded; /* those from before crew_count_anew() */
	struct genl_client netlink;
	uint64_t netlink_load; /* the load of the module that it was opened in */
};

struct crew {
	struct linkmmu *mmu;
	/* Each rests for up to this much longer between acts. */
	atomic_uint rest_us;
	atomic_bool stop;
	size_t count;
	struct worker workers[CREW_SIZE];
};

/* @actors ends with an empty one. */
void crew_start(struct crew *crew, const struct actor *actors, struct linkmmu *mmu, uint64_t seed);

/* Returns when each has had @successes over its rarity, and at least one. */
void crew_await(struct crew *crew, uint64_t successes);
void crew_count_anew(struct crew *crew);

void crew_stop(struct crew *crew);
void crew_report(const struct crew *crew);

/* For threads and children, where cmocka's assertions do not work. */
#define must(condition) \
	((condition) ? (void)0 : give_up("%s:%d: %s", __FILE__, __LINE__, #condition))
_Noreturn __attribute__((format(printf, 1, 2))) void give_up(const char *format, ...);

#endif /* TESTS_RACES_CREW_H */
