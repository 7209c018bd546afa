/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef TESTS_RACES_H
#define TESTS_RACES_H

#include <unistd.h>

#include "races/crew.h"
#include "support/system.h"

/* Shared with the children. Every file has it at NPA 0. */
struct race_memory {
	_Atomic uint64_t sum;
	char copies[2][1024]; /* the parent's and a child's */
};

/* Shared with the children too, and cleared for each test. */
struct race {
	uint64_t seed;
	pid_t parent;
	struct race_memory *memory;
	/* The newest file, which the observers go for. */
	_Atomic uint64_t id;
	/* What the sum and perf must come to. */
	_Atomic uint64_t added, requests;
	/* Loads of the module by this test. Unless it is 0, the module may be gone at any time. */
	_Atomic uint64_t loads;
};

extern struct race *race;

/* owners.c: what the holders of a file do with it. */
extern const struct actor owners[];

/* With race->memory pinned and mapped. NULL if the module is gone. */
struct linkmmu *open_racing_file(void);

/* Adds to the sum a few times in one batch. True if somebody else added in between. */
bool add_to_sum(struct linkmmu *mmu, struct dice *dice);

/* Changes a setting or two that the owners do not depend on. */
void draw_settings(struct dice *dice, struct linkmmu_config *config);

/* observers.c: what others do to it. */
extern const struct actor observers[];

/* These return -1 if the module or the file is gone. */
int open_request_counter(void);
int open_listing(const char *name);

/* The tests, by file: cpus.c, threads.c, processes.c, peers.c and reload.c. */
void two_cpus_run_at_once(void **state);
void threads_and_observers_share_a_file(void **state);
void atomics_hold_against_another_file_and_the_cpu(void **state);
void clients_are_killed_at_any_point(void **state);
void parent_and_children_share_a_file(void **state);
void a_passed_file_is_closed_last_by_its_receiver(void **state);
void peers_come_and_go_under_an_owner_who_does(void **state);
void the_module_comes_and_goes_under_its_users(void **state);

#endif /* TESTS_RACES_H */
