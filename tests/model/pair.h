/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A Link MMU and the model side by side. Each call goes to both, and compares the
 * results. The first difference is kept in @difference.
 */
#ifndef TESTS_MODEL_PAIR_H
#define TESTS_MODEL_PAIR_H

#include <stdio.h>

#include "model/model.h"

#define PAIR_MEMORY_PAGES 12
#define PAIR_MAX_BURSTS 4
#define PAIR_MAX_REQUESTS 48
/* For one burst. */
#define PAIR_MAX_DATA 16384

/* How often each thing happened, to show that the inputs reach it. */
struct reached {
	uint64_t outcome_with_cause[LINKMMU_OUTCOMES][LINKMMU_CAUSE_NOT_PINNED + 1];
	uint64_t stale_outcome[LINKMMU_OUTCOMES];
	uint64_t stale_without_memory;
	uint64_t reads[LEVELS + 1];
	uint64_t op_with_data[LINKMMU_OP_PREFETCH];
	uint64_t reason[LINKMMU_ERR_FLAG_CONFLICT + 1];
	uint64_t exact_waits;
	uint64_t requests;
	/* The counters that were ever above zero, as a bit for each. */
	uint64_t counters;
};

/* One copy for the Link MMU, and one for the model. */
struct buffers {
	_Alignas(LINKMMU_PAGE_4K) uint8_t memory[PAIR_MEMORY_PAGES][LINKMMU_PAGE_4K];
	uint8_t data[PAIR_MAX_BURSTS][PAIR_MAX_DATA];
	struct linkmmu_completion completions[PAIR_MAX_BURSTS * PAIR_MAX_REQUESTS];
};

struct pair {
	struct linkmmu *mmu;
	struct model model;
	struct buffers *actual;
	struct buffers *expected;
	struct reached *reached;
	/* Receives a line for each call, unless NULL. */
	FILE *log;
	char difference[256];
};

/* @mmu must be new, and stays the caller's to close, before pair_free(). */
void pair_init(struct pair *pair, struct linkmmu *mmu, struct reached *reached, FILE *log);
void pair_free(struct pair *pair);

void pair_set_config(struct pair *pair, struct linkmmu_config config);
void pair_reset(struct pair *pair);
void pair_map(struct pair *pair, struct linkmmu_map map);
void pair_unmap(struct pair *pair, struct linkmmu_unmap unmap);
void pair_invalidate(struct pair *pair, struct linkmmu_invalidate invalidate);
void pair_get_leaf(struct pair *pair, uint64_t npa);
void pair_pin(struct pair *pair, struct range spa, unsigned int first_page);
void pair_unpin(struct pair *pair, struct range spa);
void pair_read_faults(struct pair *pair, size_t room);
void pair_compare_counters(struct pair *pair);

/* A burst whose data is not 0 uses its own row of @pair->actual->data, which the caller fills. */
void pair_submit(struct pair *pair, struct linkmmu_burst *bursts, uint32_t count);

/* The rest is for the pair's own files. */
#define pair_log(pair, ...) ((pair)->log ? fprintf((pair)->log, __VA_ARGS__) : 0)

void pair_expect(struct pair *pair, const char *what, uint64_t actual, uint64_t expected);
bool pair_call(struct pair *pair, unsigned int command, void *args, enum linkmmu_reason expected);

#endif /* TESTS_MODEL_PAIR_H */
