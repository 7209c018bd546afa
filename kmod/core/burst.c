// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Between two fills an L1 does not change, so all the requests of a burst that
 * arrive in that time fare alike, and one step serves them. So do all that wait
 * for one fill, whatever others arrive meanwhile.
 */
#include "core/burst.h"
#include "core/checker.h"
#include "core/completion.h"
#include "core/fault.h"
#include "core/invalidation.h"
#include "core/miss.h"
#include "core/payoff.h"
#include "trace.h"

static struct lmmu_entry *look_in_l1(struct lmmu_level *l1, const struct linkmmu_burst *burst,
				     struct linkmmu_completion *done)
{
	struct lmmu_entry *entry = lmmu_tlb_look_up(&l1->tlb, burst->npa, burst->time_ps);

	if (!entry)
		return NULL;
	if (entry->due_ps <= burst->time_ps) {
		done->outcome = LINKMMU_L1_HIT;
		done->done_ps = burst->time_ps + l1->latency_ps;
		lmmu_keep_arrivals_before(burst, l1->tlb.fills.next_due_ps, done);
		lmmu_tlb_hit(&l1->tlb, entry);
	} else {
		lmmu_complete_pending(l1, burst, entry->due_ps, done);
		lmmu_tlb_advance(&l1->tlb, lmmu_last_arrival_ps(burst, done));
	}
	lmmu_tlb_note_use(&l1->tlb, entry, lmmu_last_done_ps(done));
	return entry;
}

/* Returns the leaf that decides: @used, unless the live one makes the requests retry. */
static struct lmmu_leaf check_staleness(struct lmmu *mmu, const struct linkmmu_burst *burst,
					struct lmmu_leaf used, struct linkmmu_completion *done)
{
	struct lmmu_leaf live = lmmu_live_leaf(mmu, burst->npa);

	if (live.pte & LMMU_PTE_RETRY)
		return live;
	if (lmmu_leaf_equal(used, live))
		return used;
	done->flags |= LINKMMU_COMPLETION_STALE;
	if (burst->op == LINKMMU_OP_PREFETCH)
		return used;
	mmu->counters.stale_uses += done->count;
	trace_linkmmu_stale(mmu, burst, done, &used, &live);
	lmmu_check_stale_use(mmu, burst, used, live);
	return used;
}

static enum linkmmu_cause translate(struct lmmu *mmu, const struct linkmmu_burst *burst,
				    struct linkmmu_completion *done)
{
	struct lmmu_level *l1 = &mmu->hierarchy->stations[burst->station].l1;
	struct lmmu_entry *entry = NULL;
	enum linkmmu_cause cause;
	struct lmmu_leaf leaf;

	if (!(burst->flags & LINKMMU_BURST_SKIP_L1))
		entry = look_in_l1(l1, burst, done);
	if (entry) {
		lmmu_note_found(mmu, burst, entry, done->outcome);
		leaf = lmmu_entry_leaf(entry);
	} else {
		done->count = 1;
		leaf = lmmu_miss(mmu, burst, done);
	}

	if (burst->op != LINKMMU_OP_PREFETCH)
		lmmu_count_requests(mmu, burst, done);
	else if (entry)
		lmmu_count_prefetch(mmu, NULL);
	if (mmu->may_be_stale)
		leaf = check_staleness(mmu, burst, leaf, done);

	cause = lmmu_permission(leaf.pte, burst);
	if (!cause)
		done->spa = lmmu_leaf_translate(leaf, burst->npa);
	return cause;
}

/* For requests that the injection spares or hits alike, and that would have had @cause. */
static enum linkmmu_cause inject_fault(struct lmmu_injection *injection,
				       struct linkmmu_completion *done, enum linkmmu_cause cause)
{
	bool strikes = lmmu_injection_strikes(injection);

	lmmu_injection_pass(injection, done->count);
	if (!strikes)
		return cause;
	done->flags |= LINKMMU_COMPLETION_INJECTED;
	if (injection->value != LINKMMU_CAUSE_NOT_PINNED)
		done->spa = 0;
	return injection->value;
}

void lmmu_burst_step(struct lmmu *mmu, struct linkmmu_burst *burst, void *data,
		     struct linkmmu_completion *done)
{
	enum linkmmu_cause cause = LINKMMU_CAUSE_NONE;

	lmmu_completion_init(done, burst);
	if (unlikely(mmu->invalidations.count))
		lmmu_keep_arrivals_before(burst, lmmu_finish_invalidations(mmu, burst->time_ps),
					  done);

	/* Memory comes in 4 KiB, and so may stale entries, whatever the size of the live page. */
	if (data || mmu->may_be_stale) {
		u32 in_page = LINKMMU_PAGE_4K - (burst->npa & (LINKMMU_PAGE_4K - 1));

		done->count = min(done->count, in_page / burst->bytes);
	}

	if (burst->flags & LINKMMU_BURST_PHYSICAL) {
		done->outcome = LINKMMU_UNTRANSLATED;
		done->done_ps = burst->time_ps;
		done->spa = burst->npa;
		mmu->counters.untranslated += done->count;
	} else {
		struct lmmu_injection *fault = &mmu->injections[LINKMMU_INJECT_FAULT];
		bool injects = unlikely(fault->count) && burst->op != LINKMMU_OP_PREFETCH;

		if (injects)
			done->count = min_t(u64, done->count, fault->skip ?: fault->count);
		cause = translate(mmu, burst, done);
		if (injects)
			cause = inject_fault(fault, done, cause);
	}

	if (data && !cause &&
	    !lmmu_memory_access(&mmu->memory, burst, done->count, done->spa, data)) {
		cause = LINKMMU_CAUSE_NOT_PINNED;
		lmmu_check_abort(mmu, burst, done);
	}
	if (cause)
		lmmu_fault(mmu, burst, done, cause);

	lmmu_take_off_burst(burst, done->count);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_burst_step);
