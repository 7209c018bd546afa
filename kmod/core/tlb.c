// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/tlb.h"

enum linkmmu_reason lmmu_tlb_init(struct lmmu_tlb *tlb, const struct lmmu_sets_config *config,
				  bool searchable_fills, u64 *evictions)
{
	*tlb = (struct lmmu_tlb){ .evictions = evictions };
	lmmu_fills_init(&tlb->fills, searchable_fills);
	return config->entries ? lmmu_sets_init(&tlb->sets, config) : LINKMMU_OK;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_init);

void lmmu_tlb_destroy(struct lmmu_tlb *tlb)
{
	lmmu_fills_destroy(&tlb->fills);
	lmmu_sets_destroy(&tlb->sets);
	lmmu_displaced_destroy(tlb->displaced);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_destroy);

void lmmu_tlb_clear(struct lmmu_tlb *tlb)
{
	/* One that has never awaited anything is clear already, however large. */
	if (tlb->levels) {
		lmmu_fills_clear(&tlb->fills);
		lmmu_sets_clear(&tlb->sets);
	}
	lmmu_displaced_destroy(tlb->displaced);
	tlb->displaced = NULL;
	tlb->levels = 0;
	tlb->clock_ps = 0;
	tlb->gone_busy_until_ps = 0;
}

enum linkmmu_reason lmmu_tlb_expect_prefetches(struct lmmu_tlb *tlb)
{
	if (tlb->displaced || !lmmu_tlb_is_on(tlb))
		return LINKMMU_OK;
	tlb->displaced = lmmu_displaced_create(tlb->sets.slots.count);
	return tlb->displaced ? LINKMMU_OK : LINKMMU_ERR_NO_MEMORY;
}

void lmmu_tlb_land_fills(struct lmmu_tlb *tlb)
{
	while (tlb->fills.next_due_ps <= tlb->clock_ps) {
		struct lmmu_entry entry, victim;

		cond_resched();
		lmmu_fills_take_next(&tlb->fills, &entry);

		/* A second walk has read the same entry, which refreshes it. */
		if (!tlb->fills.searchable && lmmu_sets_hit(&tlb->sets, entry.tag))
			continue;
		if (!lmmu_sets_insert(&tlb->sets, &entry, &victim))
			continue;
		tlb->gone_busy_until_ps = max(tlb->gone_busy_until_ps, victim.busy_until_ps);
		if (tlb->evictions)
			++*tlb->evictions;
		if (entry.marks & LMMU_MARK_PREFETCHED)
			lmmu_displaced_add(tlb->displaced, victim.tag);
	}
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_land_fills);

struct lmmu_entry *lmmu_tlb_awaited(const struct lmmu_tlb *tlb, u64 npa)
{
	for (unsigned long levels = tlb->levels; levels; levels &= levels - 1) {
		u64 tag = lmmu_tag(npa, __ffs(levels));
		struct lmmu_entry *entry = lmmu_fills_find(&tlb->fills, tag);

		if (entry)
			return entry;
	}
	return NULL;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_awaited);

struct lmmu_entry *lmmu_tlb_find(const struct lmmu_tlb *tlb, u64 tag)
{
	if (!lmmu_tlb_is_on(tlb))
		return NULL;
	return lmmu_sets_find(&tlb->sets, tag) ?: lmmu_fills_find(&tlb->fills, tag);
}

bool lmmu_tlb_covers(const struct lmmu_tlb *tlb, u64 npa)
{
	for (unsigned long levels = tlb->levels; levels; levels &= levels - 1)
		if (lmmu_tlb_find(tlb, lmmu_tag(npa, __ffs(levels))))
			return true;
	return false;
}

void lmmu_tlb_await(struct lmmu_tlb *tlb, u64 npa, struct lmmu_leaf leaf, u64 due_ps)
{
	struct lmmu_entry entry = {
		.tag = lmmu_tag(npa, leaf.level),
		.pte = leaf.pte,
		.due_ps = due_ps,
		.busy_until_ps = due_ps,
	};

	tlb->levels |= BIT(leaf.level);
	lmmu_fills_add(&tlb->fills, &entry);
	if (tlb->displaced)
		lmmu_displaced_forget(tlb->displaced, entry.tag);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_await);

static bool overlaps(const struct lmmu_entry *entry, u64 first, u64 last)
{
	return lmmu_tag_overlaps(entry->tag, first, last);
}

u64 lmmu_tlb_busy_until(const struct lmmu_tlb *tlb, u64 first, u64 last)
{
	const struct lmmu_entry *entries = tlb->sets.slots.entries;
	u64 until_ps = tlb->gone_busy_until_ps;
	u32 steps = 0;

	if (!tlb->levels)
		return until_ps;
	for (u32 slot = 0; lmmu_sets_find_held(&tlb->sets, &slot); slot++) {
		if (overlaps(&entries[slot], first, last))
			until_ps = max(until_ps, entries[slot].busy_until_ps);
		lmmu_yield_sometimes(steps++);
	}
	for (u32 i = 0; i < tlb->fills.count; i++) {
		if (overlaps(lmmu_fills_at(&tlb->fills, i), first, last))
			until_ps = max(until_ps, lmmu_fills_at(&tlb->fills, i)->busy_until_ps);
		lmmu_yield_sometimes(i);
	}
	return until_ps;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_busy_until);

static void remove_range(struct lmmu_sets *sets, u64 first, u64 last)
{
	u32 steps = 0;

	for (u32 slot = 0; lmmu_sets_find_held(sets, &slot); slot++) {
		if (overlaps(&sets->slots.entries[slot], first, last)) {
			lmmu_sets_remove(sets, slot);
			cond_resched();
		}
		lmmu_yield_sometimes(steps++);
	}
}

void lmmu_tlb_invalidate(struct lmmu_tlb *tlb, u64 time_ps, u64 first, u64 last)
{
	if (!tlb->levels)
		return;
	lmmu_tlb_advance(tlb, time_ps);
	tlb->gone_busy_until_ps = lmmu_tlb_busy_until(tlb, first, last);
	lmmu_fills_cancel(&tlb->fills, first, last);
	remove_range(&tlb->sets, first, last);
	if (tlb->displaced)
		remove_range(&tlb->displaced->tags, first, last);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_invalidate);
