/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What calls cost, by counting. This program has a copy of the core in which the compiler
 * reports each basic block, a "step", and whose host.h reports yields and allocations.
 */
#ifndef TESTS_COST_METER_H
#define TESTS_COST_METER_H

#include <stdbool.h>
#include <stdint.h>

struct meter {
	uint64_t steps;
	uint64_t steps_at_yield;
	uint64_t longest_stretch; /* steps without a yield */
	uint64_t allocations;
	uint64_t uncharged; /* those of them that no cgroup pays for */
	uint64_t bytes; /* of them all, freed or not */
	uint32_t random; /* what the core draws */
	uint64_t *busy_word; /* as if another CPU added 1 to it at each step */
	uint64_t writes_left;
	bool killed; /* set it to send the signal */
	bool no_memory;
};

extern struct meter meter;

/* The compiler calls this at each step. */
void __sanitizer_cov_trace_pc(void);

void meter_yield(void);
void meter_allocation(uint64_t bytes, bool charged);

#endif /* TESTS_COST_METER_H */
