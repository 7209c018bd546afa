// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/frames.h"

#include "memory/state.h"

#define FRAME_BYTES LINKMMU_PAGE_4K

struct frame {
	uint64_t offset;
	struct target target; /* for one of the GPUs that use it */
	uint32_t buffer;
	uint32_t source;
};

ARRAY_STRUCT(frames, struct frame);

static int compare_frames(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return compare_u64(a->buffer, b->buffer) ?: compare_u64(a->offset, b->offset);
}

/* A sparse buffer is imported whole, so its frames are those of its pages. */
static bool list_frames(struct frames *frames, const struct graph *graph,
			const struct target *targets)
{
	size_t distinct = 0;

	for (size_t i = 0; i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];
		struct frame frame = { op->to.offset & -FRAME_BYTES, targets[i],
				       buffer_index(op->to.gpu, op->to.buffer), op->from.gpu };

		frame.target.address -= op->to.offset % FRAME_BYTES;
		for (; op_is_remote(op) && frame.offset < op->to.offset + op->bytes;
		     frame.offset += FRAME_BYTES, frame.target.address += FRAME_BYTES)
			if (!array_append(frames, frame))
				return false;
	}
	array_sort(frames, compare_frames);
	array_for_each(frame, frames)
		if (!distinct || compare_frames(frame, &frames->items[distinct - 1]))
			frames->items[distinct++] = *frame;
	frames->count = distinct;
	return true;
}

static int pin_frame(struct placement *placement, const struct frame *frame, uint8_t *memory,
		     struct error *error)
{
	struct pinned_frame pinned = { .gpu = frame->buffer / BUFFER_COUNT };
	struct linkmmu *mmu = placement_mmu(placement, pinned.gpu);
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = frame->target.address };
	struct linkmmu_pin pin = { sizeof(pin), .length = FRAME_BYTES,
				   .address = (uintptr_t)memory };

	if (frame->target.translated && linkmmu_get_leaf(mmu, &leaf))
		return error_failed(error, "cannot read a page table for --verify: %s",
				    linkmmu_reason_text(leaf.reason));
	pin.spa = frame->target.translated ?
			  leaf.spa :
			  placement_spa(placement, frame->source, frame->target.address);
	pinned.spa = pin.spa;
	if (!linkmmu_pin(mmu, &pin))
		return array_append(&placement->frames, pinned) ? 0 : error_no_memory(error);
	if (pin.reason == LINKMMU_ERR_MEMLOCK)
		return lock_limit_is_shared(placement->pinned_bytes, error);
	return error_failed(error, "cannot pin memory for --verify: %s",
			    linkmmu_reason_text(pin.reason));
}

/* For @count frames of one buffer. */
static int back_buffer(struct placement *placement, const struct frame *frames, size_t count,
		       struct error *error)
{
	struct pieces *pieces = &placement->buffers[frames->buffer];

	pieces->frames = aligned_alloc(FRAME_BYTES, count * FRAME_BYTES);
	if (!pieces->frames)
		return error_no_memory(error);
	for (size_t i = 0; i < count; i++) {
		uint8_t *memory = pieces->frames + i * FRAME_BYTES;

		if (pieces_add_gap(pieces, frames[i].offset, error) ||
		    pieces_add(pieces, frames[i].offset + FRAME_BYTES, memory, error) ||
		    pin_frame(placement, &frames[i], memory, error))
			return -1;
	}
	return 0;
}

static int release_frames(struct placement *placement, struct error *error)
{
	array_for_each(frame, &placement->frames) {
		struct linkmmu_unpin unpin = { sizeof(unpin), .spa = frame->spa,
					       .length = FRAME_BYTES };

		if (linkmmu_unpin(placement_mmu(placement, frame->gpu), &unpin))
			return error_failed(error, "cannot unpin memory for --verify: %s",
					    linkmmu_reason_text(unpin.reason));
	}
	placement->frames.count = 0;
	for (size_t i = 0; i < count_buffers(placement->graph); i++)
		if (placement->buffers[i].frames)
			pieces_free(&placement->buffers[i]);
	return 0;
}

int frames_provide(struct placement *placement, const struct graph *graph,
		   const struct target *targets, struct error *error)
{
	struct frames frames = {};
	int result = release_frames(placement, error);

	if (!result && !list_frames(&frames, graph, targets))
		result = error_no_memory(error);
	for (size_t first = 0, end = 0; !result && first < frames.count; first = end) {
		while (end < frames.count && frames.items[end].buffer == frames.items[first].buffer)
			end++;
		result = back_buffer(placement, &frames.items[first], end - first, error);
	}
	array_free(&frames);
	return result;
}
