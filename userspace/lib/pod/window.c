// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Windows: the ranges of an owner's NPA space that lead to its buffers. */
#include <inttypes.h>

#include "pod/internal.h"

static struct pod_buffer *buffer_of(struct linkmmu_pod *pod, const struct space_range *window)
{
	return &pod->buffers[window->buffer - 1];
}

static int place_window(struct linkmmu_pod *pod, uint32_t source, struct space_range *window)
{
	uint32_t owner = buffer_of(pod, window)->owner;
	uint64_t floor = source * pod->stride;
	uint64_t bytes = pod->stride ?: LINKMMU_WHOLE_SPACE;
	int error = space_take(&pod->gpus[owner].windows, floor, floor + bytes,
			       buffer_of(pod, window)->page_size, window);

	if (error != -ENOSPC)
		return error ? pod_no_memory() : 0;
	return pod_fail(error,
			"GPU %u needs %" PRIu64
			" more bytes of the NPA space of GPU %u, but %s is %" PRIu64,
			source, window->length, owner, pod->stride ? "the stride" : "all of it",
			bytes);
}

static int map_piece(struct linkmmu_pod *pod, uint32_t gpu, struct linkmmu_map *map)
{
	int error = linkmmu_map(pod->gpus[gpu].mmu, map);
	bool flushes;

	/*
	 * A revoke missed its unmap. A real driver would write over the entry unawares,
	 * and so invalidate only if it does after every map.
	 */
	if (map->reason == LINKMMU_ERR_OVERLAP) {
		error = pod_flushes_on_map(pod, gpu, &flushes);
		if (error)
			return error;
		map->flags |= LINKMMU_MAP_REPLACE | (flushes ? 0 : LINKMMU_MAP_NO_INVALIDATE);
		error = linkmmu_map(pod->gpus[gpu].mmu, map);
	}
	return error ? pod_refused(error, gpu, "map a buffer", map->reason) : 0;
}

static int map_window(struct linkmmu_pod *pod, uint32_t source, uint64_t offset,
		      const struct space_range *window)
{
	const struct pod_buffer *buffer = buffer_of(pod, window);
	uint64_t piece = pod_piece_bytes(buffer, window->length);

	for (uint64_t at = 0; at < window->length; at += piece) {
		bool last = at + piece == window->length;
		struct linkmmu_map map = {
			.size = sizeof(map),
			/* Under flush_on_map, one flush serves the whole window. */
			.flags = LINKMMU_MAP_SPARSE | (last ? 0 : LINKMMU_MAP_NO_INVALIDATE),
			.rights = buffer->rights,
			.source = pod->layout == LINKMMU_LAYOUT_SHARED ? LINKMMU_ANY_SOURCE :
									 source,
			.time_ps = pod->time_ps,
			.npa = window->start + at,
			.spa = pod_buffer_spa(pod, buffer, offset + at),
			.length = piece,
			.page_size = buffer->page_size,
		};
		int error = map_piece(pod, buffer->owner, &map);

		if (error) {
			pod_cancel_window(pod, window);
			return error;
		}
	}
	return 0;
}

/* Finds @window a start, and maps it for @source to its buffer's pages from @offset on. */
int pod_open_window(struct linkmmu_pod *pod, uint32_t source, uint64_t offset,
		    struct space_range *window)
{
	return place_window(pod, source, window) ?: map_window(pod, source, offset, window);
}

int pod_unmap_window(struct linkmmu_pod *pod, const struct space_range *window)
{
	uint32_t owner = buffer_of(pod, window)->owner;
	struct linkmmu_unmap unmap = {
		.size = sizeof(unmap),
		.flags = LINKMMU_MAP_NO_INVALIDATE,
		.time_ps = pod->time_ps,
		.npa = window->start,
		.length = window->length,
	};
	int error = linkmmu_unmap(pod->gpus[owner].mmu, &unmap);

	if (error && unmap.reason != LINKMMU_ERR_UNMAPPED)
		return pod_refused(error, owner, "unmap a buffer", unmap.reason);
	return 0;
}

/* Undoes a window that nothing has used, so that no TLB can hold it. */
void pod_cancel_window(struct linkmmu_pod *pod, const struct space_range *window)
{
	pod_unmap_window(pod, window);
	space_give_back(&pod->gpus[buffer_of(pod, window)->owner].windows, window->start);
}

int pod_make_window_retry(struct linkmmu_pod *pod, const struct space_range *window)
{
	const struct pod_buffer *buffer = buffer_of(pod, window);
	uint64_t piece = pod_piece_bytes(buffer, window->length);

	for (uint64_t at = 0; at < window->length; at += piece) {
		struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = window->start + at };
		struct linkmmu_map map;
		int error;

		if (linkmmu_get_leaf(pod_mmu_of(pod, buffer), &leaf))
			continue;
		map = (struct linkmmu_map){
			.size = sizeof(map),
			.flags = LINKMMU_MAP_SPARSE | LINKMMU_MAP_REPLACE |
				 LINKMMU_MAP_NO_INVALIDATE | LINKMMU_MAP_RETRY,
			.rights = leaf.rights,
			.source = leaf.source,
			.time_ps = pod->time_ps,
			.npa = leaf.npa,
			.spa = leaf.spa,
			.length = piece,
			.page_size = leaf.page_size,
		};
		error = map_piece(pod, buffer->owner, &map);
		if (error)
			return error;
	}
	return 0;
}
