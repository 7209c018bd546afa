// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The heap is written out because <linux/min_heap.h> differs from kernel to kernel. */
#include "core/fills.h"

/* A queue grows by a quarter only, since a large pod has thousands of them. */
#define MIN_SLOTS 4

void lmmu_fills_init(struct lmmu_fills *fills, bool searchable)
{
	*fills = (struct lmmu_fills){
		.next_due_ps = U64_MAX,
		.first_free = LMMU_NO_SLOT,
		.searchable = searchable,
	};
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_init);

void lmmu_fills_destroy(struct lmmu_fills *fills)
{
	lmmu_slots_destroy(&fills->slots);
	kvfree(fills->heap);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_destroy);

void lmmu_fills_clear(struct lmmu_fills *fills)
{
	lmmu_fills_cancel(fills, 0, U64_MAX);
}

static u32 store(struct lmmu_fills *fills, const struct lmmu_entry *entry)
{
	u32 slot = fills->first_free;

	fills->first_free = fills->slots.entries[slot].next;
	fills->slots.entries[slot] = *entry;
	if (fills->searchable)
		lmmu_slots_link(&fills->slots, slot);
	return slot;
}

static void discard(struct lmmu_fills *fills, u32 slot)
{
	if (fills->searchable)
		lmmu_slots_unlink(&fills->slots, slot);
	lmmu_slots_release(&fills->slots, slot, &fills->first_free);
}

enum linkmmu_reason lmmu_fills_grow(struct lmmu_fills *fills, u32 more, u32 *budget)
{
	u64 needed = (u64)fills->count + more;
	u64 allowed = (u64)fills->slots.count + *budget;
	u64 generous = fills->slots.count + fills->slots.count / 4 + MIN_SLOTS;
	u32 room = min(max(needed, generous), allowed);
	struct lmmu_fills grown = *fills;

	if (needed > allowed)
		return LINKMMU_ERR_MAX_FILLS;

	grown.heap = kvmalloc_array(room, sizeof(*grown.heap), LMMU_GFP);
	if (lmmu_slots_init(&grown.slots, room) || !grown.heap) {
		lmmu_fills_destroy(&grown);
		return LINKMMU_ERR_NO_MEMORY;
	}
	grown.first_free = LMMU_NO_SLOT;
	for (u32 slot = room; slot--;) {
		lmmu_slots_release(&grown.slots, slot, &grown.first_free);
		lmmu_yield_sometimes(slot);
	}
	for (u32 i = 0; i < fills->count; i++) {
		grown.heap[i] = fills->heap[i];
		grown.heap[i].slot = store(&grown, lmmu_fills_at(fills, i));
		cond_resched();
	}

	*budget = allowed - room;
	lmmu_fills_destroy(fills);
	*fills = grown;
	return LINKMMU_OK;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_grow);

/* Counts from @at down the heap, and stops at @most. */
static u32 count_due(const struct lmmu_fills *fills, u32 at, u64 time_ps, u32 most)
{
	u32 due = 1;

	if (!most || at >= fills->count || fills->heap[at].due_ps > time_ps)
		return 0;
	due += count_due(fills, 2 * at + 1, time_ps, most - due);
	return due + count_due(fills, 2 * at + 2, time_ps, most - due);
}

bool lmmu_fills_fit_at(const struct lmmu_fills *fills, u32 more, u64 time_ps)
{
	return fills->slots.count - fills->count + count_due(fills, 0, time_ps, more) >= more;
}

static bool earlier(const struct lmmu_fill *a, const struct lmmu_fill *b)
{
	return a->due_ps != b->due_ps ? a->due_ps < b->due_ps : a->order < b->order;
}

static void sift_down(struct lmmu_fills *fills, u32 at, struct lmmu_fill fill)
{
	struct lmmu_fill *heap = fills->heap;

	for (u32 child; (child = 2 * at + 1) < fills->count; at = child) {
		if (child + 1 < fills->count && earlier(&heap[child + 1], &heap[child]))
			child++;
		if (!earlier(&heap[child], &fill))
			break;
		heap[at] = heap[child];
	}
	heap[at] = fill;
}

static void update_next_due(struct lmmu_fills *fills)
{
	fills->next_due_ps = fills->count ? fills->heap[0].due_ps : U64_MAX;
}

struct lmmu_entry *lmmu_fills_add(struct lmmu_fills *fills, const struct lmmu_entry *entry)
{
	struct lmmu_fill fill = { entry->due_ps, fills->added++, store(fills, entry) };
	u32 at = fills->count++;

	for (; at && earlier(&fill, &fills->heap[(at - 1) / 2]); at = (at - 1) / 2)
		fills->heap[at] = fills->heap[(at - 1) / 2];
	fills->heap[at] = fill;
	update_next_due(fills);
	return lmmu_fills_at(fills, at);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_add);

void lmmu_fills_take_next(struct lmmu_fills *fills, struct lmmu_entry *entry)
{
	*entry = *lmmu_fills_at(fills, 0);
	discard(fills, fills->heap[0].slot);
	fills->count--;
	sift_down(fills, 0, fills->heap[fills->count]);
	update_next_due(fills);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_take_next);

void lmmu_fills_cancel(struct lmmu_fills *fills, u64 first, u64 last)
{
	u32 kept = 0;

	for (u32 i = 0; i < fills->count; i++) {
		if (lmmu_tag_overlaps(lmmu_fills_at(fills, i)->tag, first, last))
			discard(fills, fills->heap[i].slot);
		else
			fills->heap[kept++] = fills->heap[i];
		cond_resched();
	}
	fills->count = kept;
	for (u32 at = kept / 2; at--;) {
		sift_down(fills, at, fills->heap[at]);
		lmmu_yield_sometimes(at);
	}
	update_next_due(fills);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_cancel);
