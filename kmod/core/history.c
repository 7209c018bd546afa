// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/history.h"

void lmmu_history_destroy(struct lmmu_history *history)
{
	kvfree(history->ring);
	*history = (struct lmmu_history){};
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
	grown.ring = kvmalloc_array(grown.room, sizeof(*grown.ring), LMMU_GFP);
	if (!grown.ring)
		return LINKMMU_ERR_NO_MEMORY;
	for (u32 age = 0; age < history->count; age++)
		*lmmu_history_at(&grown, age) = *lmmu_history_at(history, age);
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
