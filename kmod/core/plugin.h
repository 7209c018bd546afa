/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Replacement policies and hardware prefetchers. Each is one file under policy/
 * or prefetch/, a declaration here and a row in plugin.c.
 */
#ifndef LMMU_PLUGIN_H
#define LMMU_PLUGIN_H

#include "host.h"

/**
 * struct lmmu_geometry - the shape of a cache
 * @sets: number of sets
 * @ways: slots in each; a set has the slots from ``set * ways`` on
 */
struct lmmu_geometry {
	u32 sets;
	u32 ways;
};

/**
 * struct lmmu_policy - chooses the entry to replace, in constant time
 * @name: as users write it, shorter than %LINKMMU_NAME_SIZE
 * @state_size: returns the bytes of state for one cache, which the core allocates
 * @init: sets the state up for an empty cache, also after a reset. The state is not
 *        zeroed. The seed differs from cache to cache, and is the same in every run.
 * @insert: optional: an entry has arrived in a free slot
 * @touch: optional: an entry was hit. Of several hits on one entry between two
 *         other calls, perhaps only the last is reported.
 * @remove: optional: an entry has left, replaced or invalidated
 * @victim: returns a slot of the full set. @remove and @insert follow for that slot.
 * @replace: optional, for speed: takes the place of @victim, and does the work of the
 *           @remove and the @insert that would follow
 *
 * The calls for one cache never overlap, and none can fail. A policy must depend on
 * nothing but its arguments, or results would differ from run to run.
 */
struct lmmu_policy {
	const char *name;
	size_t (*state_size)(struct lmmu_geometry geometry);
	void (*init)(void *state, struct lmmu_geometry geometry, u64 seed);
	void (*insert)(void *state, u32 set, u32 slot);
	void (*touch)(void *state, u32 set, u32 slot);
	void (*remove)(void *state, u32 set, u32 slot);
	u32 (*victim)(void *state, u32 set);
	u32 (*replace)(void *state, u32 set);
};

extern const struct lmmu_policy lmmu_policy_lru;
extern const struct lmmu_policy lmmu_policy_fifo;
extern const struct lmmu_policy lmmu_policy_random;
extern const struct lmmu_policy lmmu_policy_srrip;

/**
 * struct lmmu_miss - a request that its L1 neither held nor awaited, and that did not fault
 * @npa: its address
 * @page_size: the size of its page
 * @station: where it arrived
 * @source: the GPU that sent it
 * @outcome: %LINKMMU_L2_HIT, %LINKMMU_L2_PENDING or %LINKMMU_WALK
 */
struct lmmu_miss {
	u64 npa;
	u64 page_size;
	u16 station;
	u16 source;
	enum linkmmu_outcome outcome;
};

#define LMMU_MAX_PREDICTIONS 4

/**
 * struct lmmu_prefetcher - chooses pages to walk before they are asked for
 * @name: as users write it, shorter than %LINKMMU_NAME_SIZE
 * @state_size: bytes of state for one Link MMU, zeroed at the start and at each reset
 * @predict: is told of each miss, writes up to %LMMU_MAX_PREDICTIONS NPAs, and returns how
 *           many. Any NPA is safe.
 *
 * The pages go into the L2, or into the station's L1 if the L2 is off. The core skips
 * those that it holds or awaits already.
 */
struct lmmu_prefetcher {
	const char *name;
	size_t state_size;
	unsigned int (*predict)(void *state, const struct lmmu_miss *miss,
				u64 npas[LMMU_MAX_PREDICTIONS]);
};

extern const struct lmmu_prefetcher lmmu_prefetcher_next_page;

/* These return NULL if there is none. A name need not end in a NUL. */
const struct lmmu_policy *lmmu_find_policy(const char name[LINKMMU_NAME_SIZE]);
const struct lmmu_prefetcher *lmmu_find_prefetcher(const char name[LINKMMU_NAME_SIZE]);
const char *lmmu_plugin_name(enum linkmmu_plugin_kind kind, u32 index);

/**
 * lmmu_mix() - scramble a number, in the same way on every host
 * @value: for random numbers, a counter that starts at the seed
 *
 * Return: the finaliser of SplitMix64 of @value.
 */
static inline u64 lmmu_mix(u64 value)
{
	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ (value >> 27)) * 0x94d049bb133111ebULL;
	return value ^ (value >> 31);
}

#endif /* LMMU_PLUGIN_H */
