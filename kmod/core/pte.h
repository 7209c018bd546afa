/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The geometry of a page table, and the format of its entries.
 *
 * Levels count from the bottom: an entry at level 0 spans 4 KiB, at 1 2 MiB, at
 * 2 1 GiB, and level 4 is the root. Only levels 0 to 2 hold leaves. A page of a size
 * in between is a run of leaves: 16 of level 0 for 64 KiB, 256 of level 1 for 512 MiB.
 * A size is given by its shift, which is its logarithm.
 *
 *   leaf:   | 62 retry | 61..17 page number | 0 | 15..6 GPU | 5 any GPU | 4..2 rights | 1 | 1 |
 *   table:  | 63..2 where the host keeps the next table                               | 0 | 1 |
 *
 * pgtable.c has a third kind of entry, which never leaves it.
 */
#ifndef LMMU_PTE_H
#define LMMU_PTE_H

#include "host.h"

#define LMMU_LEVELS 5
#define LMMU_ROOT_LEVEL (LMMU_LEVELS - 1)
#define LMMU_PAGE_SHIFT 12
#define LMMU_MAX_PAGE_SHIFT 30
#define LMMU_LEVEL_BITS 9
#define LMMU_TABLE_ENTRIES BIT(LMMU_LEVEL_BITS)

#define LMMU_PTE_PRESENT BIT_ULL(0)
#define LMMU_PTE_LEAF BIT_ULL(1)
#define LMMU_PTE_KIND (LMMU_PTE_PRESENT | LMMU_PTE_LEAF)
#define LMMU_PTE_RIGHTS_SHIFT 2
#define LMMU_PTE_ANY_GPU BIT_ULL(5)
#define LMMU_PTE_GPU_SHIFT 6
#define LMMU_PTE_PAGE_SHIFT 17
#define LMMU_PTE_RETRY BIT_ULL(62)

/* Where a walk ends: at a page, or at an empty entry, whose pte is 0. */
struct lmmu_leaf {
	u64 pte;
	unsigned int shift;
};

static inline unsigned int lmmu_level_shift(unsigned int level)
{
	return LMMU_PAGE_SHIFT + level * LMMU_LEVEL_BITS;
}

static inline u64 lmmu_level_size(unsigned int level)
{
	return BIT_ULL(lmmu_level_shift(level));
}

/* The level that holds the leaves of a page of this size. */
static inline unsigned int lmmu_shift_level(unsigned int shift)
{
	return (shift - LMMU_PAGE_SHIFT) / LMMU_LEVEL_BITS;
}

static inline u64 lmmu_leaf_size(struct lmmu_leaf leaf)
{
	return BIT_ULL(leaf.shift);
}

/* No TLB holds the retry bit, so it makes no entry stale. */
static inline bool lmmu_leaf_equal(struct lmmu_leaf a, struct lmmu_leaf b)
{
	return !((a.pte ^ b.pte) & ~LMMU_PTE_RETRY) && a.shift == b.shift;
}

/* The shift of a page size, or -1 if there are no such pages. */
static inline int lmmu_page_shift(u64 page_size)
{
	if (page_size < BIT(LMMU_PAGE_SHIFT) || page_size > BIT(LMMU_MAX_PAGE_SHIFT))
		return -1;
	return is_power_of_2(page_size) ? (int)__ffs(page_size) : -1;
}

static inline bool lmmu_range_fits(u64 address, u64 length)
{
	return length <= LINKMMU_WHOLE_SPACE && address <= LINKMMU_WHOLE_SPACE - length;
}

/* @gpu is below LINKMMU_SOURCES, or LINKMMU_ANY_SOURCE. */
static inline u64 lmmu_pte_make(u64 address, u16 rights, u16 gpu)
{
	u64 owner = gpu == LINKMMU_ANY_SOURCE ? LMMU_PTE_ANY_GPU : (u64)gpu << LMMU_PTE_GPU_SHIFT;

	return (address >> LMMU_PAGE_SHIFT << LMMU_PTE_PAGE_SHIFT) | owner |
	       ((u64)rights << LMMU_PTE_RIGHTS_SHIFT) | LMMU_PTE_KIND;
}

/* Added to a leaf, this makes it point one page further. */
static inline u64 lmmu_pte_step(unsigned int shift)
{
	return BIT_ULL(LMMU_PTE_PAGE_SHIFT + shift - LMMU_PAGE_SHIFT);
}

static inline u16 lmmu_pte_rights(u64 pte)
{
	return (pte >> LMMU_PTE_RIGHTS_SHIFT) & LINKMMU_RIGHTS_ALL;
}

static inline u16 lmmu_pte_gpu(u64 pte)
{
	if (pte & LMMU_PTE_ANY_GPU)
		return LINKMMU_ANY_SOURCE;
	return (pte >> LMMU_PTE_GPU_SHIFT) & (LINKMMU_SOURCES - 1);
}

static inline bool lmmu_pte_admits(u64 pte, u16 source)
{
	return (pte & LMMU_PTE_ANY_GPU) || lmmu_pte_gpu(pte) == source;
}

static_assert(BIT(LINKMMU_OP_READ) == LINKMMU_RIGHT_READ);
static_assert(BIT(LINKMMU_OP_WRITE) == LINKMMU_RIGHT_WRITE);
static_assert(BIT(LINKMMU_OP_FETCH_ADD) == LINKMMU_RIGHT_ATOMIC);

/* The number of the bit of the right that @op needs. It is no prefetch. */
static inline unsigned int lmmu_right_bit(u8 op)
{
	return op <= LINKMMU_OP_WRITE ? op : LINKMMU_OP_FETCH_ADD;
}

static inline bool lmmu_pte_allows(u64 pte, u8 op)
{
	return pte >> (LMMU_PTE_RIGHTS_SHIFT + lmmu_right_bit(op)) & 1;
}

/* Only for a leaf without the retry bit, as a TLB's are. */
static inline u64 lmmu_entry_translate(struct lmmu_leaf leaf, u64 address)
{
	return (leaf.pte >> LMMU_PTE_PAGE_SHIFT << LMMU_PAGE_SHIFT) |
	       (address & (lmmu_leaf_size(leaf) - 1));
}

static inline u64 lmmu_leaf_translate(struct lmmu_leaf leaf, u64 address)
{
	return lmmu_entry_translate(leaf, address) & (LINKMMU_WHOLE_SPACE - 1);
}

static inline void *lmmu_pte_pointer(u64 pte)
{
	return (void *)(unsigned long)(pte & ~LMMU_PTE_KIND);
}

#endif /* LMMU_PTE_H */
