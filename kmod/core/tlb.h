/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A cache of translations in modelled time: the entries that it holds, and those
 * that it awaits. An L1, the L2 and each walk cache is one of these.
 *
 * Nothing happens between lookups: each first lets in the fills that are due. The
 * stations do not reach the shared caches in the order of time, so what such a cache
 * holds may be ahead of a lookup. An entry therefore serves only from its due time,
 * and one that was replaced serves from the history until it left.
 */
#ifndef LMMU_TLB_H
#define LMMU_TLB_H

#include "core/displaced.h"
#include "core/fills.h"
#include "core/history.h"
#include "core/sets.h"
#include "core/tenants.h"

struct lmmu_tlb {
	u64 clock_ps; /* the latest lookup so far */
	u64 page_sizes; /* the sum of those that it may hold or await, so a bit for each */
	struct lmmu_fills fills;
	struct lmmu_sets sets;
	struct lmmu_history history;
	u64 gone_busy_until_ps; /* the last completion that used an entry which has left */
	u64 *evictions; /* where to count them, or NULL */
	struct lmmu_blame *blame; /* the same by tenant */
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

/* For lmmu_tlb_advance(), when at least one is due. */
void lmmu_tlb_land_fills(struct lmmu_tlb *tlb);

/* Lets in the fills that are due by the latest @time_ps so far. */
static inline void lmmu_tlb_advance(struct lmmu_tlb *tlb, u64 time_ps)
{
	tlb->clock_ps = max(tlb->clock_ps, time_ps);
	if (tlb->fills.next_due_ps <= tlb->clock_ps)
		lmmu_tlb_land_fills(tlb);
}

/*
 * The entry that can serve @npa soonest from @time_ps on, or NULL. It is still on
 * its way if it is due later. Of stale ones that overlap, the smallest. Not yet a hit.
 */
struct lmmu_entry *lmmu_tlb_find(const struct lmmu_tlb *tlb, u64 npa, u64 time_ps);

static inline struct lmmu_entry *lmmu_tlb_look_up(struct lmmu_tlb *tlb, u64 npa, u64 time_ps)
{
	lmmu_tlb_advance(tlb, time_ps);
	return lmmu_tlb_find(tlb, npa, time_ps);
}

/* For an entry that was due. */
static inline void lmmu_tlb_hit(struct lmmu_tlb *tlb, struct lmmu_entry *entry)
{
	if (likely(!(entry->marks & LMMU_MARK_GONE)))
		lmmu_sets_touch(&tlb->sets, entry);
}

/* An invalidation of @entry must wait for a completion at @done_ps. */
static inline void lmmu_tlb_note_use(struct lmmu_tlb *tlb, struct lmmu_entry *entry, u64 done_ps)
{
	u64 *until_ps = entry->marks & LMMU_MARK_GONE ? &tlb->gone_busy_until_ps :
							&entry->busy_until_ps;

	*until_ps = max(*until_ps, done_ps);
}

/* The entry that the same prefetch brought into @tlb, if it may still serve after @clock_ps. */
struct lmmu_entry *lmmu_tlb_find_twin(const struct lmmu_tlb *tlb, const struct lmmu_entry *entry,
				      u64 clock_ps);

/* The caller has reserved room among tlb->fills. Returns the entry, until the next lookup. */
static inline struct lmmu_entry *lmmu_tlb_await(struct lmmu_tlb *tlb, u64 npa,
						struct lmmu_leaf leaf, u64 due_ps)
{
	struct lmmu_entry *entry = lmmu_fills_new(&tlb->fills);

	*entry = (struct lmmu_entry){
		.tag = lmmu_tag(npa, leaf.shift),
		.pte = leaf.pte,
		.due_ps = due_ps,
		.busy_until_ps = due_ps,
	};
	lmmu_fills_add(&tlb->fills, entry);
	tlb->page_sizes |= lmmu_leaf_size(leaf);
	if (unlikely(tlb->displaced))
		lmmu_displaced_forget(tlb->displaced, entry->tag);
	return entry;
}

/* The last completion that may have used an entry which overlaps [first, last]. */
u64 lmmu_tlb_busy_until(const struct lmmu_tlb *tlb, u64 first, u64 last);

typedef bool lmmu_entry_test(const struct lmmu_entry *entry, void *context);

/* Whether @test holds for an entry that can still serve from @time_ps on. Changes nothing. */
bool lmmu_tlb_has(const struct lmmu_tlb *tlb, u64 time_ps, lmmu_entry_test *test, void *context);

void lmmu_tlb_invalidate(struct lmmu_tlb *tlb, u64 time_ps, u64 first, u64 last);

#endif /* LMMU_TLB_H */
