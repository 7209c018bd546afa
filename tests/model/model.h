/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A slow and obvious Link MMU, which shares no code with kmod/. It steps one
 * request at a time, and searches flat lists.
 *
 * The calls mirror the ioctls. They expect well-formed structs, and predict the
 * refusals that depend on the state. Nothing here needs cmocka.
 */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "model/cache.h"
#include "model/table.h"
#include "model/units.h"

#define MODEL_STATIONS 4

struct level {
	struct cache tlb;
	struct units mshrs;
};

struct clocks {
	uint64_t file;
	uint64_t stations[MODEL_STATIONS];
};

struct backing {
	struct range spa;
	uint8_t *memory;
};

/* What has become of one prefetch. */
struct prefetch {
	bool brought_something;
	bool used;
};

struct model {
	struct linkmmu_config config;
	struct linkmmu_counters counters;
	struct clocks clocks;
	struct table table;
	struct level l1[MODEL_STATIONS];
	struct level l2;
	struct cache walk_caches[LINKMMU_WALK_CACHES];
	struct units walkers;
	struct uses uses;

	ARRAY(struct prefetch) prefetches;
	ARRAY(struct backing) pins;
	ARRAY(struct linkmmu_fault) faults;
	uint32_t max_faults;
};

/* One request of a burst. */
struct request {
	const struct linkmmu_burst *burst;
	uint64_t arrival;
	uint64_t npa;
	/* Its place in the model's prefetches, from 1, or 0 if it is none. */
	size_t prefetch;
};

struct translation {
	enum linkmmu_outcome outcome;
	/* Of its own walk. */
	uint64_t start;
	uint64_t done;
	unsigned int reads;
	/* With a size of 0 if the walk found none. */
	struct leaf leaf;
	enum linkmmu_cause cause;
	/* It used a line that the L2 has replaced by now. */
	bool departed;
};

void model_init(struct model *model, const struct linkmmu_config *config, uint32_t max_faults);
void model_free(struct model *model);
void model_set_config(struct model *model, const struct linkmmu_config *config);
void model_reset(struct model *model);

enum linkmmu_reason model_map(struct model *model, const struct linkmmu_map *map,
			      struct time_bounds *done);
enum linkmmu_reason model_unmap(struct model *model, struct linkmmu_unmap *unmap,
				struct time_bounds *done);
enum linkmmu_reason model_invalidate(struct model *model,
				     const struct linkmmu_invalidate *invalidate,
				     struct time_bounds *done);

enum linkmmu_reason model_pin(struct model *model, struct range spa, uint8_t *memory);
enum linkmmu_reason model_unpin(struct model *model, struct linkmmu_unpin *unpin);

/* Moves one request's data, if there is memory at @spa. */
bool model_access(struct model *model, const struct linkmmu_burst *burst, uint32_t index,
		  uint64_t spa);

struct translation model_translate(struct model *model, const struct request *request);

/* Around the translation of a prefetch. */
void model_begin_prefetch(struct model *model, struct request *request);
void model_end_prefetch(struct model *model, const struct request *request);

/* Counts what it shows of earlier prefetches that @request uses @line at @time, or misses @tlb. */
void model_note_found(struct model *model, const struct request *request, const struct line *line,
		      uint64_t time);
void model_note_missed(struct model *model, const struct request *request, struct cache *tlb);

/* From the start of a walk to its end. */
uint64_t model_walk_time(const struct model *model, unsigned int reads);

/* Moves @clocks past @burst, and returns its first arrival. */
uint64_t clocks_accept(struct clocks *clocks, const struct linkmmu_burst *burst);

/* Writes one completion for each request. */
enum linkmmu_reason model_burst(struct model *model, const struct linkmmu_burst *burst,
				struct linkmmu_completion *completions);

#endif /* TESTS_MODEL_H */
