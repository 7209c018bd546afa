/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A five-level page table. Between calls no table but the root is empty. The
 * caller serialises access, and has checked that ranges fit and are not empty.
 *
 * A sparse map leaves the tables that it would fill whole *folded*: the entry above
 * stands for them. No lookup can tell, and a table is made when a change cuts through it.
 *
 * A map is two steps, so that its caller can fail in between:
 * lmmu_pgtable_prepare(), then lmmu_pgtable_commit() or lmmu_pgtable_cancel().
 */
#ifndef LMMU_PGTABLE_H
#define LMMU_PGTABLE_H

#include "core/pte.h"

struct lmmu_pgtable {
	u64 *root;
	u64 mapped_bytes;
	u64 folded_pages; /* that hardware would need besides */
	u32 pages;
	u32 max_pages;
	bool unkillable; /* a driver's teardown must also work in a task that is dying */
};

/* Pages of one size. The address and the length are multiples of it. */
struct lmmu_pages {
	u64 address;
	u64 length;
	unsigned int shift;
	bool sparse;
};

static inline bool lmmu_pgtable_is_killed(const struct lmmu_pgtable *table)
{
	return !table->unkillable && fatal_signal_pending(current);
}

enum linkmmu_reason lmmu_pgtable_init(struct lmmu_pgtable *table, u32 max_pages);
void lmmu_pgtable_destroy(struct lmmu_pgtable *table);

struct lmmu_leaf lmmu_pgtable_lookup(const struct lmmu_pgtable *table, u64 address);

/*
 * Finds the first page that overlaps [*address, last] and moves *address to its
 * start. The pte is 0 if there is none.
 */
struct lmmu_leaf lmmu_pgtable_next(const struct lmmu_pgtable *table, u64 *address, u64 last);

/*
 * The size of the aligned range around a mapped @address that is one page or one folded
 * table. Its pages lead to consecutive addresses, and can be far too many to visit.
 */
u64 lmmu_pgtable_span(const struct lmmu_pgtable *table, u64 address);

/* Checks that the range is free, or with @replace holds only pages of this size. */
enum linkmmu_reason lmmu_pgtable_prepare(struct lmmu_pgtable *table, struct lmmu_pages pages,
					 bool replace);
void lmmu_pgtable_cancel(struct lmmu_pgtable *table, struct lmmu_pages pages);

/* The first page gets @pte, and each after it @step more. */
void lmmu_pgtable_commit(struct lmmu_pgtable *table, struct lmmu_pages pages, u64 pte, u64 step);

/* Checks that the range holds some pages, all of them whole, and adds up their bytes. */
enum linkmmu_reason lmmu_pgtable_measure(const struct lmmu_pgtable *table, u64 address, u64 length,
					 u64 *mapped_bytes);

/* Makes the folded tables that the ends of the range cut through. */
enum linkmmu_reason lmmu_pgtable_isolate(struct lmmu_pgtable *table, u64 address, u64 length);

/*
 * Removes the pages in the range, and the tables that this leaves empty. The range is
 * the whole space, or that of a map, or has been measured and isolated.
 */
void lmmu_pgtable_unmap(struct lmmu_pgtable *table, u64 address, u64 length);

#endif /* LMMU_PGTABLE_H */
