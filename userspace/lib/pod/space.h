/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An address space: which ranges are taken, and for which buffer. All zeros is an empty one. */
#ifndef LIB_POD_SPACE_H
#define LIB_POD_SPACE_H

#include <stddef.h>
#include <stdint.h>

struct space_range {
	uint64_t start;
	uint64_t length;
	uint32_t buffer;
};

struct space {
	struct space_range *ranges; /* by address */
	size_t count;
	size_t room;
	uint64_t taken_bytes;
};

static inline uint64_t pod_round_up(uint64_t bytes, uint64_t power_of_two)
{
	return (bytes + power_of_two - 1) & ~(power_of_two - 1);
}

/*
 * Takes the lowest free range of @range's length in [@floor, @ceiling) and sets its start,
 * which is a multiple of @align, a power of two. Returns 0, -ENOSPC or -ENOMEM.
 */
int space_take(struct space *space, uint64_t floor, uint64_t ceiling, uint64_t align,
	       struct space_range *range);

/* Gives back the range that holds @address, which must be taken. */
void space_give_back(struct space *space, uint64_t address);

/* The range that holds @address, or NULL. */
const struct space_range *space_find(const struct space *space, uint64_t address);

void space_free(struct space *space);

#endif /* LIB_POD_SPACE_H */
