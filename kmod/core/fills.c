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
		.first_in_line = LMMU_NO_SLOT,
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
	lmmu_slots_unlink_all(&grown.slots, fills->searchable ? room : 1);
	for (u32 slot = 0; slot < fills->used_slots; slot++) {
		grown.slots.entries[slot] = fills->slots.entries[slot];
		if (fills->searchable && grown.slots.entries[slot].tag)
			lmmu_slots_link(&grown.slots, slot);
		if (slot < fills->nr_heaped)
			grown.heap[slot] = fills->heap[slot];
		lmmu_yield_sometimes(slot);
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

	if (!most || at >= fills->nr_heaped || fills->heap[at].due_ps > time_ps)
		return 0;
	due += count_due(fills, 2 * at + 1, time_ps, most - due);
	return due + count_due(fills, 2 * at + 2, time_ps, most - due);
}

bool lmmu_fills_fit_at(const struct lmmu_fills *fills, u32 more, u64 time_ps)
{
	const struct lmmu_entry *entries = fills->slots.entries;
	u32 room = lmmu_fills_room(fills) + count_due(fills, 0, time_ps, more);
	u32 slot = fills->first_in_line;

	for (; room < more && slot != LMMU_NO_SLOT && entries[slot].due_ps <= time_ps; room++)
		slot = entries[slot].next_in_line;
	return room >= more;
}

static bool earlier(const struct lmmu_fill *a, const struct lmmu_fill *b)
{
	return a->due_ps != b->due_ps ? a->due_ps < b->due_ps : a->order < b->order;
}

static void sift_down(struct lmmu_fills *fills, u32 at, struct lmmu_fill fill)
{
	struct lmmu_fill *heap = fills->heap;

	for (u32 child; (child = 2 * at + 1) < fills->nr_heaped; at = child) {
		if (child + 1 < fills->nr_heaped && earlier(&heap[child + 1], &heap[child]))
			child++;
		if (!earlier(&heap[child], &fill))
			break;
		heap[at] = heap[child];
	}
	heap[at] = fill;
}

void lmmu_fills_push(struct lmmu_fills *fills, u32 slot)
{
	struct lmmu_fill fill = { fills->slots.entries[slot].due_ps, fills->ever_heaped++, slot };
	u32 at = fills->nr_heaped++;

	for (; at && earlier(&fill, &fills->heap[(at - 1) / 2]); at = (at - 1) / 2)
		fills->heap[at] = fills->heap[(at - 1) / 2];
	fills->heap[at] = fill;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_push);

u32 lmmu_fills_pop(struct lmmu_fills *fills)
{
	u32 slot = fills->heap[0].slot;

	fills->nr_heaped--;
	sift_down(fills, 0, fills->heap[fills->nr_heaped]);
	return slot;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_pop);

static bool overlaps(const struct lmmu_fills *fills, u32 slot, u64 first, u64 last)
{
	return lmmu_tag_overlaps(fills->slots.entries[slot].tag, first, last);
}

static void cancel_in_line(struct lmmu_fills *fills, u64 first, u64 last)
{
	u32 slot = fills->first_in_line;

	fills->first_in_line = LMMU_NO_SLOT;
	for (u32 next; slot != LMMU_NO_SLOT; slot = next) {
		next = fills->slots.entries[slot].next_in_line;
		if (overlaps(fills, slot, first, last))
			lmmu_fills_discard(fills, slot);
		else
			lmmu_fills_join_line(fills, slot);
		cond_resched();
	}
}

static void cancel_in_heap(struct lmmu_fills *fills, u64 first, u64 last)
{
	u32 kept = 0;

	for (u32 i = 0; i < fills->nr_heaped; i++) {
		if (overlaps(fills, fills->heap[i].slot, first, last))
			lmmu_fills_discard(fills, fills->heap[i].slot);
		else
			fills->heap[kept++] = fills->heap[i];
		cond_resched();
	}
	fills->nr_heaped = kept;
	for (u32 at = kept / 2; at--;) {
		sift_down(fills, at, fills->heap[at]);
		lmmu_yield_sometimes(at);
	}
}

void lmmu_fills_cancel(struct lmmu_fills *fills, u64 first, u64 last)
{
	cancel_in_line(fills, first, last);
	cancel_in_heap(fills, first, last);
	lmmu_fills_update_next_due(fills);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_fills_cancel);

u64 lmmu_fills_busy_until(const struct lmmu_fills *fills, u64 first, u64 last)
{
	const struct lmmu_entry *entries = fills->slots.entries;
	u32 in_line = fills->first_in_line;
	u64 until_ps = 0;

	for (u32 i = 0; i < fills->count; i++) {
		u32 slot = i < fills->nr_heaped ? fills->heap[i].slot : in_line;

		if (slot == in_line)
			in_line = entries[slot].next_in_line;
		if (overlaps(fills, slot, first, last))
			until_ps = max(until_ps, entries[slot].busy_until_ps);
		lmmu_yield_sometimes(i);
	}
	return until_ps;
}
