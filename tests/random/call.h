/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A random ioctl, in a form that can be made on any file. */
#ifndef TESTS_RANDOM_CALL_H
#define TESTS_RANDOM_CALL_H

#include "model/dice.h"
#include "support/fields.h"

/* More than the module takes in at once. */
#define CALL_BURSTS 70
#define LARGEST_STRUCT 4096

/* What is pinned and what bursts carry share one area, so that they can overlap. */
#define MEMORY_SIZE (8 * PAGE_4K)
#define COMPLETIONS_SIZE (64 * PAGE_4K)

/* A pointer in a call is 0, or BAD_POINTER, or an offset into its area plus AREA. */
#define BAD_POINTER PAGE_4K
#define AREA PAGE_1G

/* A handle in a call is an export's id, and bits to flip in the real one. */
#define HANDLES 16

struct call {
	unsigned int command;
	union any_args args;
	struct linkmmu_burst bursts[CALL_BURSTS];
	/* Whether a struct that is longer than the module's ends in junk. */
	bool junk_in_tails;
};

/* What the earlier calls have left. */
struct file_state {
	struct linkmmu_limits limits;
	struct linkmmu_config config;
	struct linkmmu_counters counters;
	uint64_t last_export_id;
	struct linkmmu_import_handle last_import;
};

/* One that is well formed, on so few addresses that it often meets what is there. */
void draw_call(struct dice *dice, const struct file_state *file, struct call *call);

/* Changes a field or a few, and returns the name of the last. */
const char *mutate_call(struct dice *dice, const struct file_state *file, struct call *call);

#endif /* TESTS_RANDOM_CALL_H */
