/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A cache of translations in modelled time: the entries that it holds, and those
 * that it awaits. An L1, the L2 and each walk cache is one of these.
 *
 * Nothing happens between lookups. Each first lets in the fills that are due by
 * the latest lookup so far, which may be later than its own: the stations do not
 * reach the L2 in order of time.
 */
#ifndef LMMU_TLB_H
#define LMMU_TLB_H

#include "core/displaced.h"
#include "core/fills.h"
#include "core/sets.h"

struct lmmu_tlb {
	u64 clock_ps;
	unsigned long levels; /* a bit for each size of page that it may hold or await */
	struct lmmu_fills fills;
	struct lmmu_sets sets;
	u64 gone_busy_until_ps; /* the last completion that used an entry which has left */
	u64 *evictions; /* where to count them, or NULL */
	struct lmmu_displaced *displaced; /* NULL until a prefetch may fill it */
};

/* With no entries it is off: lookups find nothing, and it must not be told to await anything. */
enum linkmmu_reason lmmu_tlb_init(struct lmmu_tlb *tlb, const struct lmmu_sets_config *config,
				  bool searchable_fills, u64 *evictions);
void lmmu_tlb_destroy(struct lmmu_tlb *tlb);
void lmmu_tlb_clear(struct lmmu_tlb *tlb);

static inline bool lmmu_tlb_is_on(const struct lmmu_tlb *tlb)
{
	return tlb->sets.slots.count;
}

/* Must have succeeded before a fill is marked as a prefetch's. */
enum linkmmu_reason lmmu_tlb_expect_prefetches(struct lmmu_tlb *tlb);

void lmmu_tlb_land_fills(struct lmmu_tlb *tlb);

static inline void lmmu_tlb_advance(struct lmmu_tlb *tlb, u64 time_ps)
{
	tlb->clock_ps = max(tlb->clock_ps, time_ps);
	if (unlikely(tlb->fills.next_due_ps <= tlb->clock_ps))
		lmmu_tlb_land_fills(tlb);
}

/* Finds the entry held for @npa, as a hit. Of stale ones that overlap, the smallest. */
static inline struct lmmu_entry *lmmu_tlb_hit(struct lmmu_tlb *tlb, u64 npa)
{
	for (unsigned long levels = tlb->levels; levels; levels &= levels - 1) {
		struct lmmu_entry *entry = lmmu_sets_hit(&tlb->sets, lmmu_tag(npa, __ffs(levels)));

		if (entry)
			return entry;
	}
	return NULL;
}

struct lmmu_entry *lmmu_tlb_awaited(const struct lmmu_tlb *tlb, u64 npa);

/* The entry with @tag, held or awaited. Not a hit. */
struct lmmu_entry *lmmu_tlb_find(const struct lmmu_tlb *tlb, u64 tag);

/* Whether it holds or awaits @npa. Not a hit. */
bool lmmu_tlb_covers(const struct lmmu_tlb *tlb, u64 npa);

/* The caller has reserved room among tlb->fills. */
void lmmu_tlb_await(struct lmmu_tlb *tlb, u64 npa, struct lmmu_leaf leaf, u64 due_ps);

/* The last completion that may have used an entry which overlaps [first, last]. */
u64 lmmu_tlb_busy_until(const struct lmmu_tlb *tlb, u64 first, u64 last);

void lmmu_tlb_invalidate(struct lmmu_tlb *tlb, u64 time_ps, u64 first, u64 last);

#endif /* LMMU_TLB_H */
