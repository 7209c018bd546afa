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

struct lmmu_sets {
	/* The last entry hit, if nothing has changed since: its next hit changes nothing. */
	u64 last_hit_tag;
	struct lmmu_entry *last_hit;
	struct lmmu_slots slots;
	void *policy_state;
	struct lmmu_sets_config config;
	struct lmmu_geometry geometry;
	u32 *first_free; /* of each set */
};

/* Destroy it after a failure too. */
enum linkmmu_reason lmmu_sets_init(struct lmmu_sets *sets, const struct lmmu_sets_config *config);
void lmmu_sets_destroy(struct lmmu_sets *sets);
void lmmu_sets_clear(struct lmmu_sets *sets);

/* For a tag that is not held. Returns whether it replaced an entry, which is then in @victim. */
bool lmmu_sets_insert(struct lmmu_sets *sets, const struct lmmu_entry *entry,
		      struct lmmu_entry *victim);
void lmmu_sets_remove(struct lmmu_sets *sets, u32 slot);

static inline struct lmmu_entry *lmmu_sets_find(const struct lmmu_sets *sets, u64 tag)
{
	return tag == sets->last_hit_tag ? sets->last_hit : lmmu_slots_find(&sets->slots, tag);
}

/* Tells the policy of a hit. */
static inline void lmmu_sets_touch(struct lmmu_sets *sets, struct lmmu_entry *entry)
{
	if (entry->tag == sets->last_hit_tag)
		return;
	sets->last_hit_tag = entry->tag;
	sets->last_hit = entry;
	if (sets->config.policy->touch)
		sets->config.policy->touch(sets->policy_state, entry->set,
					   entry - sets->slots.entries);
}

static inline struct lmmu_entry *lmmu_sets_hit(struct lmmu_sets *sets, u64 tag)
{
	struct lmmu_entry *entry = lmmu_sets_find(sets, tag);

	if (entry)
		lmmu_sets_touch(sets, entry);
	return entry;
}

#endif /* LMMU_SETS_H */
