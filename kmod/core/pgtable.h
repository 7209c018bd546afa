/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A five-level page table. Between calls no table but the root is empty. The
 * caller serialises access, and has checked that ranges fit and are not empty.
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
	u32 pages;
	u32 max_pages;
};

/* Pages of one size. The address and the length are multiples of it. */
struct lmmu_pages {
	u64 address;
	u64 length;
	unsigned int level;
};

enum linkmmu_reason lmmu_pgtable_init(struct lmmu_pgtable *table, u32 max_pages);
void lmmu_pgtable_destroy(struct lmmu_pgtable *table);

struct lmmu_leaf lmmu_pgtable_lookup(const struct lmmu_pgtable *table, u64 address);

/*
 * Finds the first leaf that overlaps [*address, last] and moves *address to its
 * start. The pte is 0 if there is none.
 */
struct lmmu_leaf lmmu_pgtable_next(const struct lmmu_pgtable *table, u64 *address, u64 last);

/* Checks that the range is free, or with @replace holds only pages of this size. */
enum linkmmu_reason lmmu_pgtable_prepare(struct lmmu_pgtable *table, struct lmmu_pages pages,
					 bool replace);
void lmmu_pgtable_cancel(struct lmmu_pgtable *table, struct lmmu_pages pages);

/* The first page gets @pte, and each after it @step more. */
void lmmu_pgtable_commit(struct lmmu_pgtable *table, struct lmmu_pages pages, u64 pte, u64 step);

/* Checks that the range holds some pages, all of them whole, and adds up their bytes. */
enum linkmmu_reason lmmu_pgtable_measure(const struct lmmu_pgtable *table, u64 address, u64 length,
					 u64 *mapped_bytes);

/* Removes every page that overlaps the range, and the tables that this leaves empty. */
void lmmu_pgtable_unmap(struct lmmu_pgtable *table, u64 address, u64 length);

#endif /* LMMU_PGTABLE_H */
