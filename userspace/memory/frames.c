// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory/frames.h"

#include "graph/cover.h"
#include "memory/state.h"

#define FRAME_BYTES LINKMMU_PAGE_4K

/* Whole frames that a peer uses. */
struct pin {
	uint8_t *memory;
	uint64_t bytes;
	struct target target;
	uint16_t gpu;
	uint16_t source;
	enum network network;
};

ARRAY_STRUCT(pins, struct pin);

static uint64_t whole_frames(uint64_t bytes)
{
	return div_round_up(bytes, FRAME_BYTES) * FRAME_BYTES;
}

static void pin_advance(struct pin *pin, uint64_t bytes)
{
	pin->memory += bytes;
	pin->target.address += bytes;
	pin->bytes -= bytes;
}

static bool add_frames(struct cover *cover, struct location at, uint64_t bytes)
{
	uint64_t end = whole_frames(at.offset + bytes);

	at.offset &= -FRAME_BYTES;
	return cover_add_local(cover, at, end - at.offset);
}

static bool is_sparse(const struct placement *placement, const struct op *op)
{
	return op->to.buffer == BUFFER_FIFO || (placement->graph->sparse_bytes && op_is_remote(op));
}

static bool list_frames(struct cover *cover, const struct placement *placement,
			const struct graph *graph)
{
	bool ok = true;

	array_for_each(op, &graph->ops) {
		if (op->from.buffer == BUFFER_FIFO)
			ok = ok && add_frames(cover, op->from, op->bytes);
		if (is_sparse(placement, op))
			ok = ok && add_frames(cover, op->to, op->bytes);
	}
	array_for_each(expectation, &graph->expectations)
		if (expectation->at.buffer == BUFFER_FIFO)
			ok = ok && add_frames(cover, expectation->at, expectation->bytes);
	return ok;
}

static bool in_one_buffer(const struct covered *a, const struct covered *b)
{
	return a->at.gpu == b->at.gpu && a->at.buffer == b->at.buffer;
}

/* For @count ranges of one buffer. */
static int back_buffer(struct placement *placement, const struct covered *ranges, size_t count,
		       struct error *error)
{
	struct pieces *pieces =
		&placement->buffers[buffer_index(ranges->at.gpu, ranges->at.buffer)];
	uint64_t bytes = 0;
	uint8_t *memory;

	for (size_t i = 0; i < count; i++)
		bytes += ranges[i].end - ranges[i].at.offset;
	memory = pieces->frames = aligned_alloc(FRAME_BYTES, bytes);
	if (!memory)
		return error_no_memory(error);
	for (size_t i = 0; i < count; i++) {
		if (pieces_add_gap(pieces, ranges[i].at.offset, error) ||
		    pieces_add(pieces, ranges[i].end, memory, error))
			return -1;
		memory += ranges[i].end - ranges[i].at.offset;
	}
	return 0;
}

static int back_sparse_buffers(struct placement *placement, const struct graph *graph,
			       struct error *error)
{
	struct cover cover = {};
	int result = list_frames(&cover, placement, graph) ? 0 : error_no_memory(error);
	const struct covered *ranges = cover.ranges.items;

	cover_join(&cover);
	for (size_t first = 0, end = 0; !result && first < cover.ranges.count; first = end) {
		while (end < cover.ranges.count && in_one_buffer(&ranges[first], &ranges[end]))
			end++;
		result = back_buffer(placement, &ranges[first], end - first, error);
	}
	cover_free(&cover);
	return result;
}

static bool list_pins(struct pins *pins, const struct placement *placement,
		      const struct graph *graph, const struct target *targets)
{
	for (size_t i = 0; i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];
		uint64_t bytes = op->bytes, into_frame = targets[i].address % FRAME_BYTES;
		struct pin pin = {
			.bytes = whole_frames(into_frame + bytes),
			.target = targets[i],
			.gpu = op->to.gpu,
			.source = op->from.gpu,
			.network = network_between(placement->settings, op->from.gpu, op->to.gpu),
		};

		if (!op_is_remote(op) ||
		    (!is_sparse(placement, op) && pin.network == NETWORK_SCALE_UP))
			continue;
		pin.memory = placement_memory(placement, op->to, &bytes) - into_frame;
		pin.target.address -= into_frame;
		if (!array_append(pins, pin))
			return false;
	}
	return true;
}

static int compare_pins(const void *left, const void *right)
{
	const struct pin *a = left, *b = right;

	return compare_u64(a->network, b->network) ?:
		       compare_u64((uintptr_t)a->memory, (uintptr_t)b->memory);
}

/* The first bytes of @wanted, up to the end of their page. Leaves the rest in it. */
static int pin_page(struct placement *placement, struct pin *wanted, struct error *error)
{
	uint64_t page_size = mmu_of_network(placement->settings, wanted->network)->page_size;
	struct linkmmu *mmu = placement_mmu_of(placement, wanted->gpu, wanted->network);
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = wanted->target.address };
	struct linkmmu_pin pin = {
		.size = sizeof(pin),
		.length = min_u64(wanted->bytes, page_size - wanted->target.address % page_size),
		.address = (uintptr_t)wanted->memory,
	};

	if (wanted->target.translated && linkmmu_get_leaf(mmu, &leaf))
		return error_failed(error, "cannot read a page table for --verify: %s",
				    linkmmu_reason_text(leaf.reason));
	pin.spa = wanted->target.translated ?
			  leaf.spa :
			  placement_spa(placement, wanted->source, wanted->target.address);
	if (linkmmu_pin(mmu, &pin))
		return pin.reason == LINKMMU_ERR_MEMLOCK ?
			       lock_limit_is_shared(placement->pinned_bytes, error) :
			       error_failed(error, "cannot pin memory for --verify: %s",
					    linkmmu_reason_text(pin.reason));
	pin_advance(wanted, pin.length);
	if (!array_append(&placement->pinned, ((struct pinned){ mmu, pin.spa, pin.length })))
		return error_no_memory(error);
	return 0;
}

static int pin_all(struct placement *placement, const struct graph *graph,
		   const struct target *targets, struct error *error)
{
	struct pins pins = {};
	int result = list_pins(&pins, placement, graph, targets) ? 0 : error_no_memory(error);
	uintptr_t pinned_end[NETWORKS] = {};

	array_sort(&pins, compare_pins);
	array_for_each(pin, &pins) {
		uintptr_t start = (uintptr_t)pin->memory, *end = &pinned_end[pin->network];

		/* Several peers may use one frame. */
		pin_advance(pin, min_u64(pin->bytes, *end - min_u64(*end, start)));
		*end = max_u64(*end, (uintptr_t)pin->memory + pin->bytes);
		while (!result && pin->bytes)
			result = pin_page(placement, pin, error);
	}
	array_free(&pins);
	return result;
}

static int release_frames(struct placement *placement, struct error *error)
{
	array_for_each(pinned, &placement->pinned) {
		struct linkmmu_unpin unpin = { sizeof(unpin), .flags = LINKMMU_UNPIN_KEEP,
					       .spa = pinned->spa, .length = pinned->bytes };

		if (linkmmu_unpin(pinned->mmu, &unpin))
			return error_failed(error, "cannot unpin memory for --verify: %s",
					    linkmmu_reason_text(unpin.reason));
	}
	placement->pinned.count = 0;
	for (size_t i = 0; i < count_buffers(placement->graph); i++)
		if (placement->buffers[i].frames)
			pieces_free(&placement->buffers[i]);
	return 0;
}

int frames_provide(struct placement *placement, const struct graph *graph,
		   const struct target *targets, struct error *error)
{
	return release_frames(placement, error)			    ?:
		       back_sparse_buffers(placement, graph, error) ?:
		       pin_all(placement, graph, targets, error);
}
