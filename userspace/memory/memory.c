// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A GPU's access to its own buffers. */
#include <string.h>

#include "memory/state.h"
#include "util/macros.h"

uint64_t placement_buffer_bytes(const struct placement *placement, uint32_t gpu, enum buffer buffer)
{
	return pieces_end(&placement->buffers[buffer_index(gpu, buffer)]);
}

static int compare_offset_to_piece(const void *key, const void *item)
{
	const uint64_t *offset = key;
	const struct piece *piece = item;

	return (*offset >= piece->end) - (*offset < piece->offset);
}

uint8_t *placement_memory(const struct placement *placement, struct location at, uint64_t *bytes)
{
	const struct pieces *pieces = &placement->buffers[buffer_index(at.gpu, at.buffer)];
	uint64_t offset = at.offset;
	const struct piece *piece = bsearch(&offset, pieces->row.items, pieces->row.count,
					    sizeof(*piece), compare_offset_to_piece);

	*bytes = min_u64(*bytes, piece->end - offset);
	return piece->memory ? piece->memory + (offset - piece->offset) : NULL;
}

void placement_read(const struct placement *placement, struct location from, void *to,
		    uint64_t bytes)
{
	for (uint64_t done = 0, step; done < bytes; done += step, from.offset += step) {
		const uint8_t *memory;

		step = bytes - done;
		memory = placement_memory(placement, from, &step);
		memcpy((uint8_t *)to + done, memory, step);
	}
}

void placement_write(const struct placement *placement, struct location to, const void *from,
		     uint64_t bytes)
{
	for (uint64_t done = 0, step; done < bytes; done += step, to.offset += step) {
		uint8_t *memory;

		step = bytes - done;
		memory = placement_memory(placement, to, &step);
		memcpy(memory, (const uint8_t *)from + done, step);
	}
}
