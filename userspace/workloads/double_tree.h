/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Two binary trees over the same members. The leaves of one are the inner places of the other. */
#ifndef WORKLOADS_DOUBLE_TREE_H
#define WORKLOADS_DOUBLE_TREE_H

#include <stdbool.h>
#include <stdint.h>

/* A place's height is its number's lowest set bit. The root, 0, has one child. */
static inline uint32_t tree_parent(uint32_t place, uint32_t places)
{
	uint32_t bit = place & -place, parent = (place ^ bit) | bit << 1;

	return parent < places ? parent : place ^ bit;
}

/* The second tree is the first one mirrored, or for an odd count, shifted by one. */
static inline uint32_t tree_member(uint32_t place, uint32_t places, bool second)
{
	if (!second)
		return place;
	return places % 2 ? (place + 1) % places : places - 1 - place;
}

#endif /* WORKLOADS_DOUBLE_TREE_H */
