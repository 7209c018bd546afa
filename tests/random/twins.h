/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A file on the backend under test, and a local one that gets the same calls. */
#ifndef TESTS_RANDOM_TWINS_H
#define TESTS_RANDOM_TWINS_H

#include "random/call.h"

struct twin {
	struct linkmmu *mmu;
	/* What stands for BAD_POINTER. */
	uint64_t bad_pointer;
	struct areas *areas;
};

struct twins {
	struct twin tested, reference;
	struct file_state state;
};

void twins_open(struct twins *twins, uint64_t seed);
void twins_close(struct twins *twins);

/* These return what went wrong, or NULL. */
const char *twins_call(struct twins *twins, const struct call *call, enum linkmmu_reason *reason);
const char *twins_read_faults(struct twins *twins, size_t room);

#endif /* TESTS_RANDOM_TWINS_H */
