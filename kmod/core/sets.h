/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The entries that a TLB holds: set-associative storage under a replacement policy. */
#ifndef LMMU_SETS_H
#define LMMU_SETS_H

#include "core/entry.h"
#include "core/plugin.h"

struct lmmu_sets_config {
	u32 entries; /* not 0 */
	u32 ways; /* a divisor of them, or LINKMMU_WAYS_FULL */
	enum linkmmu_index index;
	const struct lmmu_policy *policy;
	u64 seed;
};

#define LMMU_MAX_UNTOLD 32

struct lmmu_set {
	u32 first_free; /* of the slots that have been used */
	u32 used_ways;
};

/*
 * The slots of all sets' first ways come first, then those of the second ways, and so
 * on. That keeps together the entries of a cache that is far from full.
 *
 * A hit only stamps its entry. The policy is told before its next decision, once
 * for each entry, which takes a call and several cache lines off every hit.
 */
struct lmmu_sets {
	struct lmmu_slots slots;
	u64 hits;
	u32 nr_untold;
	u32 nr_held;
	void *policy_state;
	struct lmmu_sets_config config;
	struct lmmu_geometry geometry;
	unsigned long *held; /* a bit for each slot, so that a scan skips the free ones */
	struct lmmu_set *each; /* in the same allocation */
	u32 untold[LMMU_MAX_UNTOLD]; /* the slots with a stamp */
};

/* Destroy it after a failure too. */
enum linkmmu_reason lmmu_sets_init(struct lmmu_sets *sets, const struct lmmu_sets_config *config);
void lmmu_sets_destroy(struct lmmu_sets *sets);
void lmmu_sets_clear(struct lmmu_sets *sets);

/* For a tag that is not held. Returns whether it replaced an entry, which is then in @victim. */
bool lmmu_sets_insert(struct lmmu_sets *sets, const struct lmmu_entry *entry,
		      struct lmmu_entry *victim);
void lmmu_sets_remove(struct lmmu_sets *sets, u32 slot);

void lmmu_sets_note_untold(struct lmmu_sets *sets, struct lmmu_entry *entry);

static inline u32 lmmu_sets_set_of(const struct lmmu_sets *sets, u32 slot)
{
	return slot % sets->geometry.sets;
}

static inline bool lmmu_sets_holds(const struct lmmu_sets *sets, u32 slot)
{
	return sets->held[BIT_WORD(slot)] & BIT_MASK(slot);
}

/* Moves *slot on until it holds an entry. Returns false if none is left. */
static inline bool lmmu_sets_find_held(const struct lmmu_sets *sets, u32 *slot)
{
	for (; *slot < sets->slots.count; *slot = (BIT_WORD(*slot) + 1) * BITS_PER_LONG) {
		unsigned long rest = sets->held[BIT_WORD(*slot)] >> (*slot % BITS_PER_LONG);

		if (rest) {
			*slot += __ffs(rest);
			return true;
		}
		lmmu_yield_sometimes(BIT_WORD(*slot));
	}
	return false;
}

static inline struct lmmu_entry *lmmu_sets_find(const struct lmmu_sets *sets, u64 tag)
{
	return lmmu_slots_find(&sets->slots, tag);
}

static inline void lmmu_sets_touch(struct lmmu_sets *sets, struct lmmu_entry *entry)
{
	if (unlikely(!entry->hit_stamp))
		lmmu_sets_note_untold(sets, entry);
	entry->hit_stamp = ++sets->hits;
}

#endif /* LMMU_SETS_H */
