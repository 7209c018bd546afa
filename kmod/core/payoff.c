// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/payoff.h"

static bool is_from_l1(enum linkmmu_outcome outcome)
{
	return outcome == LINKMMU_L1_HIT || outcome == LINKMMU_L1_PENDING;
}

void lmmu_count_prefetch(struct lmmu *mmu, struct lmmu_entry *entry)
{
	mmu->counters.prefetches++;
	if (entry)
		entry->marks = LMMU_MARK_PREFETCHED | LMMU_MARK_UNUSED;
	else
		mmu->counters.prefetch_redundant++;
}

static void mark_twin(struct lmmu_entry *entry, u16 station)
{
	entry->marks = LMMU_MARK_PREFETCHED | LMMU_MARK_UNUSED | LMMU_MARK_TWIN;
	entry->twin_station = station;
}

void lmmu_count_prefetch_burst(struct lmmu *mmu, const struct linkmmu_burst *burst,
			       enum linkmmu_outcome outcome)
{
	struct lmmu_hierarchy *hierarchy = mmu->hierarchy;
	struct lmmu_entry *in_l1 = NULL, *in_l2 = NULL;

	/* Where it has missed, a fill for its address can only be its own. */
	if (!is_from_l1(outcome) && !(burst->flags & LINKMMU_BURST_SKIP_L1))
		in_l1 = lmmu_tlb_awaited(&hierarchy->stations[burst->station].l1.tlb, burst->npa);
	if (outcome == LINKMMU_WALK)
		in_l2 = lmmu_tlb_awaited(&hierarchy->l2.tlb, burst->npa);

	lmmu_count_prefetch(mmu, in_l1 ?: in_l2);
	if (in_l1 && in_l2) {
		mark_twin(in_l1, burst->station);
		mark_twin(in_l2, burst->station);
	}
}

/*
 * The tag and the station identify it: that station's prefetches make new twins
 * for a page only when both of the old ones have left.
 */
static struct lmmu_entry *find_twin(struct lmmu_hierarchy *hierarchy,
				    const struct lmmu_entry *entry, bool is_in_l1)
{
	u16 station = entry->twin_station;
	struct lmmu_level *other = is_in_l1 ? &hierarchy->l2 : &hierarchy->stations[station].l1;
	struct lmmu_entry *twin;

	if (!(entry->marks & LMMU_MARK_TWIN))
		return NULL;
	twin = lmmu_tlb_find(&other->tlb, entry->tag);
	return twin && twin->marks & LMMU_MARK_TWIN && twin->twin_station == station ? twin : NULL;
}

void lmmu_count_first_use(struct lmmu *mmu, struct lmmu_entry *entry, enum linkmmu_outcome outcome)
{
	struct lmmu_entry *twin = find_twin(mmu->hierarchy, entry, is_from_l1(outcome));

	if (outcome == LINKMMU_L1_HIT || outcome == LINKMMU_L2_HIT)
		mmu->counters.prefetch_useful++;
	else
		mmu->counters.prefetch_late++;

	entry->marks &= ~LMMU_MARK_UNUSED;
	if (twin)
		twin->marks &= ~LMMU_MARK_UNUSED;
}
