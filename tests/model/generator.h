/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Draws commands for a pair, from so few addresses and times that they often collide. */
#ifndef TESTS_MODEL_GENERATOR_H
#define TESTS_MODEL_GENERATOR_H

#include "model/dice.h"
#include "model/pair.h"

#define GENERATOR_SOURCES 3

struct generator {
	struct pair *pair;
	struct dice dice;
	/* Times and latencies are small multiples of this, so that they tie. */
	uint64_t tick;
	/* How many ticks the clock may move at once. */
	uint64_t pace;
	/* One command in this many is not a batch. */
	uint64_t calm;
	/* LINKMMU_MAP_NO_INVALIDATE, or 0 in runs that never leave a stale entry. */
	uint32_t careless;
	/* The pages are of one size and fit the L2 but no L1, and most bursts are plain. */
	bool thrashes;
	uint64_t recent_npas[8];
};

/* Configures the pair, and gives it some pages and memory. */
void generator_start(struct generator *generator, struct pair *pair, struct dice start);

/* Issues one command, and compares the counters. */
void generator_step(struct generator *generator);

/* The rest is for the generator's own files. Addresses are multiples of 4 KiB. */
uint64_t draw_page_size(struct dice *dice);
uint64_t draw_npa(struct generator *generator);
uint64_t draw_spa(struct generator *generator);
uint64_t draw_time(struct generator *generator, uint64_t earliest);
void generate_config(struct generator *generator);
void generate_batch(struct generator *generator);

#endif /* TESTS_MODEL_GENERATOR_H */
