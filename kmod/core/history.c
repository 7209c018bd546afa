// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/history.h"

void lmmu_history_destroy(struct lmmu_history *history)
{
	kvfree(history->ring);
	*history = (struct lmmu_history){};
}

static u32 *bucket_of(const struct lmmu_history *history, u64 tag)
{
	return &history->buckets[((tag * LMMU_FIBONACCI) >> 32) * history->room >> 32];
}

/* Numbers and ages run in opposite directions, so this turns either into the other. */
static u32 mirror(const struct lmmu_history *history, u32 number_or_age)
{
	return history->next - 1 - number_or_age;
}

static void link_departure(struct lmmu_history *history, u32 age)
{
	struct lmmu_entry *entry = &lmmu_history_at(history, age)->entry;
	u32 *bucket = bucket_of(history, entry->tag);

	entry->next = *bucket;
	*bucket = mirror(history, age);
}

enum linkmmu_reason lmmu_history_grow(struct lmmu_history *history, u32 more, u64 clock_ps)
{
	struct lmmu_history grown;

	while (history->count && !lmmu_history_outlasts(history, history->count - 1, clock_ps))
		history->count--;
	if (history->room - history->count >= more)
		return LINKMMU_OK;

	grown = *history;
	grown.room = BIT(order_base_2(min_t(u32, history->count + more, LMMU_MAX_HISTORY)));
	grown.ring = kvmalloc_array(grown.room, sizeof(*grown.ring) + sizeof(u32), LMMU_GFP);
	if (!grown.ring)
		return LINKMMU_ERR_NO_MEMORY;
	grown.buckets = (u32 *)&grown.ring[grown.room];
	for (u32 i = 0; i < grown.room; i++)
		grown.buckets[i] = mirror(&grown, grown.count);
	for (u32 age = history->count; age--;) {
		*lmmu_history_at(&grown, age) = *lmmu_history_at(history, age);
		link_departure(&grown, age);
	}
	kvfree(history->ring);
	*history = grown;
	return LINKMMU_OK;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_history_grow);

void lmmu_history_add(struct lmmu_history *history, const struct lmmu_entry *entry, u64 gone_ps)
{
	u64 older_gone_ps = history->count ? lmmu_history_at(history, 0)->all_gone_ps : 0;
	struct lmmu_departure *newest;

	history->next++;
	history->count += history->count < history->room;

	newest = lmmu_history_at(history, 0);
	newest->entry = *entry;
	newest->entry.marks |= LMMU_MARK_GONE;
	newest->gone_ps = gone_ps;
	newest->all_gone_ps = max(gone_ps, older_gone_ps);
	link_departure(history, 0);
}

struct lmmu_entry *lmmu_history_find(const struct lmmu_history *history, u64 tag, u64 time_ps)
{
	u32 age = mirror(history, *bucket_of(history, tag));
	struct lmmu_entry *best = NULL;

	/* Numbers wrap, and then one that was too old can lead in a circle. */
	for (u32 least = 0; age >= least && lmmu_history_outlasts(history, age, time_ps);) {
		struct lmmu_departure *departure = lmmu_history_at(history, age);

		if (departure->entry.tag == tag && departure->gone_ps > time_ps) {
			best = lmmu_sooner(best, &departure->entry);
			if (lmmu_entry_is_due(best, time_ps))
				break;
		}
		least = age + 1;
		age = mirror(history, departure->entry.next);
	}
	cond_resched();
	return best;
}

void lmmu_history_cancel(struct lmmu_history *history, u64 first, u64 last)
{
	for (u32 age = 0; age < history->count; age++) {
		struct lmmu_departure *departure = lmmu_history_at(history, age);

		if (lmmu_tag_overlaps(departure->entry.tag, first, last))
			departure->gone_ps = 0;
		lmmu_yield_sometimes(age);
	}
}
