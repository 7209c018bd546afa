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
	lmmu_history_destroy(&tlb->history);
	lmmu_displaced_destroy(tlb->displaced);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_destroy);

void lmmu_tlb_clear(struct lmmu_tlb *tlb)
{
	/* One that has never awaited anything is clear already, however large. */
	if (tlb->page_sizes) {
		lmmu_fills_clear(&tlb->fills);
		lmmu_sets_clear(&tlb->sets);
	}
	lmmu_history_destroy(&tlb->history);
	lmmu_displaced_destroy(tlb->displaced);
	tlb->displaced = NULL;
	tlb->page_sizes = 0;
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

/* Two walks have read the same entry. It dates from the earlier, and the later refreshes it. */
static void merge(struct lmmu_tlb *tlb, struct lmmu_entry *held, const struct lmmu_entry *fill)
{
	lmmu_sets_touch(&tlb->sets, held);
	held->busy_until_ps = max(held->busy_until_ps, fill->busy_until_ps);
	if (fill->due_ps >= held->due_ps)
		return;
	held->pte = fill->pte;
	held->due_ps = fill->due_ps;
	held->marks = fill->marks;
	held->reads = fill->reads;
	held->twin_station = fill->twin_station;
}

static void land(struct lmmu_tlb *tlb, const struct lmmu_entry *fill)
{
	struct lmmu_entry *held = lmmu_sets_find(&tlb->sets, fill->tag);
	struct lmmu_entry victim;

	if (held) {
		merge(tlb, held, fill);
		return;
	}
	if (!lmmu_sets_insert(&tlb->sets, fill, &victim))
		return;

	/* A victim that was not yet due can be waited for until it is. */
	if (tlb->history.room)
		lmmu_history_add(&tlb->history, &victim, max(fill->due_ps, victim.due_ps));
	tlb->gone_busy_until_ps = max(tlb->gone_busy_until_ps, victim.busy_until_ps);
	if (tlb->evictions)
		++*tlb->evictions;
	if (unlikely(tlb->blame))
		lmmu_blame_eviction(tlb->blame, fill->tag, victim.tag);
	if (fill->marks & LMMU_MARK_PREFETCHED)
		lmmu_displaced_add(tlb->displaced, victim.tag);
}

void lmmu_tlb_land_fills(struct lmmu_tlb *tlb)
{
	do {
		struct lmmu_entry fill;

		cond_resched();
		lmmu_fills_take_next(&tlb->fills, &fill);
		land(tlb, &fill);
	} while (tlb->fills.next_due_ps <= tlb->clock_ps);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_land_fills);

struct lmmu_entry *lmmu_tlb_find(const struct lmmu_tlb *tlb, u64 npa, u64 time_ps)
{
	struct lmmu_entry *best = NULL, *fill;
	u64 sizes;

	for (sizes = tlb->page_sizes; sizes; sizes &= sizes - 1) {
		best = lmmu_sooner(best, lmmu_sets_find(&tlb->sets, lmmu_tag(npa, __ffs64(sizes))));
		if (lmmu_entry_is_due(best, time_ps))
			return best;
	}
	sizes = lmmu_history_outlasts(&tlb->history, 0, time_ps) ? tlb->page_sizes : 0;
	for (; sizes; sizes &= sizes - 1) {
		u64 tag = lmmu_tag(npa, __ffs64(sizes));

		best = lmmu_sooner(best, lmmu_history_find(&tlb->history, tag, time_ps));
		if (lmmu_entry_is_due(best, time_ps))
			return best;
	}
	for (sizes = tlb->page_sizes; sizes; sizes &= sizes - 1) {
		fill = lmmu_fills_find(&tlb->fills, lmmu_tag(npa, __ffs64(sizes)));
		for (; fill; fill = lmmu_fills_find_next(&tlb->fills, fill))
			best = lmmu_sooner(best, fill);
	}
	return best;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_find);

static bool is_twin(const struct lmmu_entry *other, const struct lmmu_entry *entry)
{
	return other && other->marks & LMMU_MARK_TWIN && other->tag == entry->tag &&
	       other->due_ps == entry->due_ps && other->twin_station == entry->twin_station;
}

struct lmmu_entry *lmmu_tlb_find_twin(const struct lmmu_tlb *tlb, const struct lmmu_entry *entry,
				      u64 clock_ps)
{
	struct lmmu_entry *other;

	if (!lmmu_tlb_is_on(tlb))
		return NULL;
	other = lmmu_sets_find(&tlb->sets, entry->tag);
	if (is_twin(other, entry))
		return other;
	other = lmmu_fills_find(&tlb->fills, entry->tag);
	for (; other; other = lmmu_fills_find_next(&tlb->fills, other))
		if (is_twin(other, entry))
			return other;
	for (u32 age = 0; lmmu_history_outlasts(&tlb->history, age, clock_ps); age++) {
		other = &lmmu_history_at(&tlb->history, age)->entry;
		if (is_twin(other, entry))
			return other;
		lmmu_yield_sometimes(age);
	}
	return NULL;
}

static bool overlaps(const struct lmmu_entry *entry, u64 first, u64 last)
{
	return lmmu_tag_overlaps(entry->tag, first, last);
}

u64 lmmu_tlb_busy_until(const struct lmmu_tlb *tlb, u64 first, u64 last)
{
	const struct lmmu_entry *entries = tlb->sets.slots.entries;
	u64 until_ps = tlb->gone_busy_until_ps;
	u32 steps = 0;

	if (!tlb->page_sizes)
		return until_ps;
	for (u32 slot = 0; lmmu_sets_find_held(&tlb->sets, &slot); slot++) {
		if (overlaps(&entries[slot], first, last))
			until_ps = max(until_ps, entries[slot].busy_until_ps);
		lmmu_yield_sometimes(steps++);
	}
	return max(until_ps, lmmu_fills_busy_until(&tlb->fills, first, last));
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_busy_until);

bool lmmu_tlb_has(const struct lmmu_tlb *tlb, u64 time_ps, lmmu_entry_test *test, void *context)
{
	if (!tlb->page_sizes)
		return false;
	for (u32 slot = 0; lmmu_sets_find_held(&tlb->sets, &slot); slot++) {
		if (test(&tlb->sets.slots.entries[slot], context))
			return true;
		cond_resched();
	}
	for (u32 slot = 0; slot < tlb->fills.used_slots; slot++) {
		const struct lmmu_entry *fill = &tlb->fills.slots.entries[slot];

		if (fill->tag && test(fill, context))
			return true;
		cond_resched();
	}
	for (u32 age = 0; lmmu_history_outlasts(&tlb->history, age, time_ps); age++) {
		const struct lmmu_departure *departure = lmmu_history_at(&tlb->history, age);

		if (departure->gone_ps > time_ps && test(&departure->entry, context))
			return true;
		cond_resched();
	}
	return false;
}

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
	if (!tlb->page_sizes)
		return;
	lmmu_tlb_advance(tlb, time_ps);
	tlb->gone_busy_until_ps = lmmu_tlb_busy_until(tlb, first, last);
	lmmu_fills_cancel(&tlb->fills, first, last);
	lmmu_history_cancel(&tlb->history, first, last);
	remove_range(&tlb->sets, first, last);
	if (tlb->displaced)
		remove_range(&tlb->displaced->pages, first, last);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_tlb_invalidate);
