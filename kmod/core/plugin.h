/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Replacement policies and hardware prefetchers. Each is one file under policy/
 * or prefetch/, a declaration here and a row in plugin.c.
 */
#ifndef LMMU_PLUGIN_H
#define LMMU_PLUGIN_H

#include "host.h"

struct lmmu_geometry {
	u32 sets;
	u32 ways;
};

/**
 * struct lmmu_policy - chooses the entry to replace, in constant time
 * @name: as users write it
 * @state_size: bytes of state for one cache
 * @init: sets the state up for an empty cache
 * @insert: optional: an entry has arrived in a free slot
 * @touch: optional: an entry was hit. Of several hits on one entry between two
 *         other calls, perhaps only the last is reported.
 * @remove: optional: an entry has left, replaced or invalidated
 * @victim: names a slot of a full set
 *
 * A set has the slots from ``set * ways`` on.
 */
struct lmmu_policy {
	const char *name;
	size_t (*state_size)(struct lmmu_geometry geometry);
	void (*init)(void *state, struct lmmu_geometry geometry, u64 seed);
	void (*insert)(void *state, u32 set, u32 slot);
	void (*touch)(void *state, u32 set, u32 slot);
	void (*remove)(void *state, u32 set, u32 slot);
	u32 (*victim)(void *state, u32 set);
};

extern const struct lmmu_policy lmmu_policy_lru;
extern const struct lmmu_policy lmmu_policy_fifo;
extern const struct lmmu_policy lmmu_policy_random;
extern const struct lmmu_policy lmmu_policy_srrip;

/* A request that missed its L1 and did not fault. */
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
 * @name: as users write it
 * @state_size: bytes of state for one Link MMU, zeroed at each reset
 * @predict: writes NPAs, and returns how many. Any value is safe.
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

/* The finaliser of SplitMix64. Results depend on it, so it must be the same on every host. */
static inline u64 lmmu_mix(u64 value)
{
	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ (value >> 27)) * 0x94d049bb133111ebULL;
	return value ^ (value >> 31);
}

#endif /* LMMU_PLUGIN_H */
