// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Export and import: from a buffer to a handle, and from that to a peer's virtual address. */
#include <inttypes.h>

#include "pod/internal.h"

/* Far from the first NPAs and SPAs, so that no address passes for another kind. */
#define VA_BASE (1ULL << 46)

#define WINDOW_STEPS                                                              \
	(LINKMMU_REVOKE_UNMAP | LINKMMU_REVOKE_INVALIDATE | LINKMMU_REVOKE_WAIT | \
	 LINKMMU_REVOKE_REUSE)

/* The second word checks the first, so that a damaged handle names no other buffer. */
static struct linkmmu_buffer_handle make_handle(const struct linkmmu_pod *pod, uint32_t buffer)
{
	const uint64_t *key = pod->handle_key.opaque;

	return (struct linkmmu_buffer_handle){ { key[0] ^ buffer,
						 key[1] ^ buffer * 0x9e3779b97f4a7c15 } };
}

int linkmmu_pod_export(struct linkmmu_pod *pod, uint32_t number, uint32_t rights,
		       struct linkmmu_buffer_handle *handle)
{
	struct pod_buffer *buffer;
	int error = pod_find_buffer(pod, number, &buffer);

	if (error)
		return error;
	if (rights & ~LINKMMU_RIGHTS_ALL)
		return pod_fail(-EOPNOTSUPP, "unknown rights %#x", rights & ~LINKMMU_RIGHTS_ALL);
	if (!rights)
		return pod_fail(-EINVAL, "an export needs at least one right");
	if (buffer->revoked)
		return pod_fail(-ENOENT, "buffer %u is revoked", number);
	if (buffer->rights)
		return pod_fail(-EEXIST, "buffer %u is exported already", number);
	buffer->rights = rights;
	*handle = make_handle(pod, number);
	return 0;
}

static int resolve_handle(const struct linkmmu_pod *pod, const struct linkmmu_buffer_handle *handle,
			  uint32_t *number)
{
	struct linkmmu_buffer_handle expected;
	struct pod_buffer *buffer;

	*number = handle->opaque[0] ^ pod->handle_key.opaque[0];
	expected = make_handle(pod, *number);
	if (handle->opaque[0] != expected.opaque[0] || handle->opaque[1] != expected.opaque[1] ||
	    pod_find_buffer(pod, *number, &buffer) || !buffer->rights)
		return pod_fail(-ENOENT, "the handle is not one that this pod exported");
	if (buffer->revoked)
		return pod_fail(-ENOENT, "the handle's buffer, %u, is revoked", *number);
	return 0;
}

/* Fills in the buffer and the length of the VA range that @import asks for. */
static int check_import(const struct linkmmu_pod *pod, const struct linkmmu_import *import,
			struct space_range *range)
{
	int error = pod_check_flags(import->flags, 0, import->reserved);
	const struct pod_buffer *buffer;
	uint64_t bytes;

	error = error ?: pod_check_gpu(pod, import->source);
	error = error ?: resolve_handle(pod, &import->handle, &range->buffer);
	if (error)
		return error;
	buffer = &pod->buffers[range->buffer - 1];
	bytes = pod_round_up(buffer->length, buffer->page_size);

	if (import->source == buffer->owner)
		return pod_fail(-EINVAL, "GPU %u cannot import its own buffer", import->source);
	if ((import->offset | import->va) & (buffer->page_size - 1))
		return pod_fail(-EINVAL, "the offset or the VA is not a multiple of %" PRIu64,
				buffer->page_size);
	if (import->offset >= bytes || import->length > bytes - import->offset)
		return pod_fail(-EINVAL, "the import leaves buffer %u, which has %" PRIu64 " bytes",
				range->buffer, buffer->length);
	range->length = pod_round_up(import->length, buffer->page_size) ?: bytes - import->offset;
	if (import->va > LINKMMU_WHOLE_SPACE - range->length)
		return pod_fail(-EOVERFLOW, "the VA range leaves %u bits", LINKMMU_ADDRESS_BITS);
	return 0;
}

static int take_va(struct linkmmu_pod *pod, const struct linkmmu_import *import,
		   struct space_range *range)
{
	uint64_t ceiling = import->va ? import->va + range->length : LINKMMU_WHOLE_SPACE;
	int error = space_take(&pod->gpus[import->source].imports, import->va ?: VA_BASE, ceiling,
			       pod->buffers[range->buffer - 1].page_size, range);

	if (error != -ENOSPC)
		return error ? pod_no_memory() : 0;
	if (!import->va)
		return pod_fail(error, "GPU %u has no VA space left", import->source);
	return pod_fail(-EEXIST, "GPU %u has an import in the range at VA %#" PRIx64 " already",
			import->source, import->va);
}

static int map_in_node(struct linkmmu_pod *pod, const struct linkmmu_import *import,
		       const struct space_range *range)
{
	const struct pod_buffer *buffer = &pod->buffers[range->buffer - 1];
	struct source_table *table = pod->gpus[import->source].table;
	struct source_entry entry = { .owner = buffer->owner, .rights = buffer->rights };
	uint64_t piece = pod_piece_bytes(buffer, range->length);

	for (uint64_t at = 0; at < range->length; at += piece) {
		entry.address = pod_buffer_spa(pod, buffer, import->offset + at);
		if (!source_table_map(table, range->start + at, piece, buffer->page_size, entry)) {
			source_table_unmap(table, range->start, range->length);
			return pod_no_memory();
		}
	}
	return 0;
}

static int map_across_nodes(struct linkmmu_pod *pod, struct linkmmu_import *import,
			    const struct space_range *range)
{
	struct pod_buffer *buffer = &pod->buffers[range->buffer - 1];
	struct source_entry entry = { .owner = buffer->owner, .rights = buffer->rights };
	struct space_range window = { buffer->shared_window, range->length, range->buffer };
	bool shared = pod->layout == LINKMMU_LAYOUT_SHARED;
	bool is_new = window.start == NO_WINDOW;
	uint64_t window_offset = shared ? 0 : import->offset;
	int error;

	if (shared)
		window.length = pod_round_up(buffer->length, buffer->page_size);
	error = is_new ? pod_open_window(pod, import->source, window_offset, &window) : 0;
	if (error)
		return error;

	entry.address = window.start + import->offset - window_offset;
	if (!source_table_map(pod->gpus[import->source].table, range->start, range->length,
			      buffer->page_size, entry)) {
		if (is_new)
			pod_cancel_window(pod, &window);
		return pod_no_memory();
	}
	if (shared)
		buffer->shared_window = window.start;
	buffer->steps_due |= WINDOW_STEPS;
	import->npa = entry.address;
	return 0;
}

static int add_import(struct linkmmu_pod *pod, struct linkmmu_import *import)
{
	struct space_range range = {};
	int error = check_import(pod, import, &range) ?: take_va(pod, import, &range);
	struct pod_buffer *buffer;

	if (error)
		return error;
	buffer = &pod->buffers[range.buffer - 1];
	import->npa = 0;
	if (pod_same_node(pod, import->source, buffer->owner))
		error = map_in_node(pod, import, &range);
	else
		error = map_across_nodes(pod, import, &range);
	if (error) {
		space_give_back(&pod->gpus[import->source].imports, range.start);
		return error;
	}
	buffer->steps_due |= LINKMMU_REVOKE_WITHDRAW;
	import->va = range.start;
	return 0;
}

int linkmmu_pod_import(struct linkmmu_pod *pod, struct linkmmu_import *given)
{
	struct linkmmu_import import;
	int error = pod_copy_in(&import, given, va) ?: add_import(pod, &import);

	if (!error)
		pod_copy_out(given, &import);
	return error;
}
