// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/placement/frames.h"

#include "util/macros.h"

/* Of the byte that lies @offset into a store. */
static int find_spa(const struct placement *placement, const struct plan_store *store, uint32_t gpu,
		    uint64_t offset, uint64_t *spa, struct error *error)
{
	struct target target = placement_target(placement, store->transfer);
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = target.address + offset };

	if (!target.translated)
		leaf.spa = placement_spa(placement, store->source, target.address + offset);
	else if (linkmmu_get_leaf(placement_mmu(placement, gpu), &leaf))
		return error_failed(error, "cannot read the page table of GPU %u: %s", gpu,
				    linkmmu_reason_text(leaf.reason));
	*spa = leaf.spa;
	return 0;
}

static int add_frames(struct frames *frames, const struct placement *placement,
		      const struct plan_part *part, const struct plan_store *store, uint32_t gpu,
		      struct error *error)
{
	struct frame frame;

	for (uint64_t at = store->offset; at < store->end; at = frame.end) {
		uint64_t into = (at - part->offset) % LINKMMU_PAGE_4K;

		if (find_spa(placement, store, gpu, at - store->offset, &frame.spa, error))
			return -1;
		frame.spa -= into;
		frame.offset = at - into;
		frame.end = min_u64(frame.offset + LINKMMU_PAGE_4K, part->end);
		if (!array_append(frames, frame))
			return error_no_memory(error);
	}
	return 0;
}

static int compare_frames(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return compare_u64(a->offset, b->offset);
}

int frames_find(struct frames *frames, const struct placement *placement, const struct plan *plan,
		uint32_t gpu, struct error *error)
{
	struct plan_import pages = {};
	size_t distinct = 0;

	while (plan_next_import(plan, &pages))
		for (size_t i = pages.first_store; i < pages.end_store; i++)
			if (add_frames(frames, placement, pages.part, &plan->stores.items[i], gpu,
				       error))
				return -1;
	array_sort(frames, compare_frames);
	array_for_each(frame, frames)
		if (!distinct || frame->offset != frames->items[distinct - 1].offset)
			frames->items[distinct++] = *frame;
	frames->count = distinct;
	return 0;
}

int frames_pin(const struct frames *frames, const struct plan *plan, struct linkmmu *mmu,
	       const uint8_t *memory, struct error *error)
{
	for (size_t i = 0; i < frames->count; i++) {
		struct linkmmu_pin pin = {
			.size = sizeof(pin),
			.spa = frames->items[i].spa,
			.length = LINKMMU_PAGE_4K,
			.address = (uintptr_t)memory + i * LINKMMU_PAGE_4K,
		};

		if (!linkmmu_pin(mmu, &pin))
			continue;
		if (pin.reason == LINKMMU_ERR_MEMLOCK)
			return plan_lock_limit_is_shared(plan, error);
		return error_failed(error, "cannot pin memory for --verify: %s",
				    linkmmu_reason_text(pin.reason));
	}
	return 0;
}
