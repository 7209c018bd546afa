/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Fails each allocation and each user copy of a call in turn, with the debug kernel's fail-nth.
 * The kernel gets over some failures, so a call that meets one may also succeed.
 */
#ifndef TESTS_FAILURES_SWEEP_H
#define TESTS_FAILURES_SWEEP_H

#include "support/scene.h"
#include "support/system.h"
#include "support/users.h"

struct sweep {
	/* The fewest refusals of each kind that the call must show. */
	unsigned int no_memory;
	unsigned int bad_copy;
	/*
	 * Slabs take pages now and then, which shifts the points, so that a pass skips some.
	 * Hence the first pass spares pages, and more follow until so many have been refused,
	 * and the copies too.
	 */
	unsigned int no_pages;

	unsigned int pass;
	unsigned int nth;
	bool missed; /* the last call ended before its nth point */
};

/* Returns false once a call has met no failure. It then checks the numbers of refusals. */
bool sweep_next(struct sweep *sweep);

/* These go round the call. @error is its errno, or 0. */
void sweep_arm(struct sweep *sweep);
void sweep_disarm(struct sweep *sweep, int error);

/* Counts a refusal, which must have one of the errnos for a failure. A disarm does this itself. */
void sweep_refused(struct sweep *sweep, int error);

/* Once, before all sweeps. */
void sweep_prepare_kernel(void);

/* All that can be seen of a scene without changing it, but for its id. */
struct snapshot {
	struct linkmmu_config config;
	struct linkmmu_counters counters;
	uint64_t machine_pins;
	uint64_t process_pins;
	bool has_faults;
	char memory[SCENE_PINNED];
	char leaves[1024];
	char caches[4096];
};

void snapshot_take(struct scene *scene, struct snapshot *snapshot);
void assert_snapshot(struct scene *scene, const struct snapshot *expected);

/* Each runs one file's tests, and returns how many failed. */
int run_ioctl_sweeps(void);
int run_file_sweeps(void);
int run_netlink_sweeps(void);

#endif /* TESTS_FAILURES_SWEEP_H */
