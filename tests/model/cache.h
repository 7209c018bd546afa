/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A TLB or a walk cache, as flat lists that are searched from end to end. */
#ifndef TESTS_MODEL_CACHE_H
#define TESTS_MODEL_CACHE_H

#include "model/uses.h"

struct line {
	struct leaf leaf;
	uint64_t due;
	/* When the walk that brings it starts, and when it was replaced. */
	uint64_t start;
	uint64_t gone;
	/* When it was asked for, arrived, was hit or was emptied, in the cache's own ticks. */
	uint64_t tick;
	/* The number of the prefetch that asked for it, from 1, or 0. */
	size_t prefetch;
	unsigned int age;
	bool held;
};

struct cache {
	struct linkmmu_tlb_config config;
	struct line *lines;

	ARRAY(struct line) awaited;
	ARRAY(struct line) replaced;
	/* The pages that prefetches have replaced, oldest first. */
	ARRAY(struct range) displaced;
	uint64_t latest_lookup;
	uint64_t ticks;
	uint64_t draws;
	/* Both are NULL for a walk cache. */
	__u64 *evictions;
	struct uses *uses;
};

void cache_init(struct cache *cache, const struct linkmmu_tlb_config *config, uint64_t seed);
void cache_free(struct cache *cache);

/* The line that serves @npa soonest from @time on, or NULL. Changes nothing. */
struct line *cache_find(const struct cache *cache, uint64_t npa, uint64_t time);

/* Lands the fills that are due, finds, and tells the policy nothing. */
struct line *cache_lookup(struct cache *cache, uint64_t npa, uint64_t time);

/* Tells the policy, if @line is there at @time. Returns whether it is. */
bool cache_hit(struct cache *cache, struct line *line, uint64_t time);

/* Forgets the displaced pages that overlap @range, and returns how many there were. */
size_t cache_forget_displaced(struct cache *cache, struct range range);

/* Of @fill, only the leaf, the start, the due time and the prefetch count. */
void cache_fill(struct cache *cache, struct line fill);
void cache_invalidate(struct cache *cache, struct range range, uint64_t time);

#endif /* TESTS_MODEL_CACHE_H */
