// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Ranges here are [first, last], since the last address of a table is easier than its end. */
#include "core/pgtable.h"

static unsigned int slot_of(u64 address, unsigned int level)
{
	return (address >> lmmu_level_shift(level)) & (LMMU_TABLE_ENTRIES - 1);
}

static u64 last_in_entry(u64 address, unsigned int level)
{
	return address | (lmmu_level_size(level) - 1);
}

static bool is_table(u64 pte)
{
	return (pte & LMMU_PTE_KIND) == LMMU_PTE_PRESENT;
}

static bool is_empty(const u64 *entries)
{
	for (unsigned int slot = 0; slot < LMMU_TABLE_ENTRIES; slot++)
		if (entries[slot])
			return false;
	return true;
}

enum linkmmu_reason lmmu_pgtable_init(struct lmmu_pgtable *table, u32 max_pages)
{
	*table = (struct lmmu_pgtable){
		.root = (u64 *)get_zeroed_page(LMMU_GFP),
		.pages = 1,
		.max_pages = max_pages,
	};
	return table->root ? LINKMMU_OK : LINKMMU_ERR_NO_MEMORY;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_init);

void lmmu_pgtable_destroy(struct lmmu_pgtable *table)
{
	if (!table->root)
		return;
	lmmu_pgtable_unmap(table, 0, LINKMMU_WHOLE_SPACE);
	free_page((unsigned long)table->root);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_destroy);

/* Follows tables towards @address, no deeper than *level, which becomes the level reached. */
static u64 *descend(const struct lmmu_pgtable *table, u64 address, unsigned int *level)
{
	unsigned int at = LMMU_ROOT_LEVEL;
	u64 *entry = &table->root[slot_of(address, at)];

	while (at > *level && is_table(*entry)) {
		u64 *entries = lmmu_pte_pointer(*entry);

		entry = &entries[slot_of(address, --at)];
	}
	*level = at;
	return entry;
}

struct lmmu_leaf lmmu_pgtable_lookup(const struct lmmu_pgtable *table, u64 address)
{
	unsigned int level = 0;
	u64 pte = *descend(table, address, &level);

	return (struct lmmu_leaf){ pte, level };
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_lookup);

struct lmmu_leaf lmmu_pgtable_next(const struct lmmu_pgtable *table, u64 *address, u64 last)
{
	for (u64 at = *address; at <= last;) {
		struct lmmu_leaf leaf = lmmu_pgtable_lookup(table, at);

		if (leaf.pte) {
			*address = at & ~(lmmu_level_size(leaf.level) - 1);
			return leaf;
		}
		at = last_in_entry(at, leaf.level) + 1;
	}
	return (struct lmmu_leaf){};
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_next);

enum sweep {
	SWEEP_EMPTY_TABLES,
	SWEEP_LEAVES_TOO
};

static void sweep(struct lmmu_pgtable *table, u64 *entries, unsigned int level, u64 first, u64 last,
		  enum sweep what)
{
	for (u64 at = first; at <= last; at = last_in_entry(at, level) + 1) {
		u64 *entry = &entries[slot_of(at, level)];

		if (is_table(*entry)) {
			u64 *below = lmmu_pte_pointer(*entry);

			sweep(table, below, level - 1, at, min(last, last_in_entry(at, level)),
			      what);
			if (is_empty(below)) {
				*entry = 0;
				free_page((unsigned long)below);
				table->pages--;
			}
			cond_resched();
		} else if (*entry && what == SWEEP_LEAVES_TOO) {
			*entry = 0;
			table->mapped_bytes -= lmmu_level_size(level);
		}
	}
}

void lmmu_pgtable_unmap(struct lmmu_pgtable *table, u64 address, u64 length)
{
	sweep(table, table->root, LMMU_ROOT_LEVEL, address, address + length - 1, SWEEP_LEAVES_TOO);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_unmap);

void lmmu_pgtable_cancel(struct lmmu_pgtable *table, struct lmmu_pages pages)
{
	sweep(table, table->root, LMMU_ROOT_LEVEL, pages.address, pages.address + pages.length - 1,
	      SWEEP_EMPTY_TABLES);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_cancel);

/* Finds the entry for @address at @level, adding the tables above it that are missing. */
static enum linkmmu_reason reach(struct lmmu_pgtable *table, u64 address, unsigned int level,
				 u64 **entry)
{
	for (;;) {
		unsigned int reached = level;
		unsigned long below;

		*entry = descend(table, address, &reached);
		if (reached == level)
			return LINKMMU_OK;
		if (**entry)
			return LINKMMU_ERR_OVERLAP;
		if (table->pages >= table->max_pages)
			return LINKMMU_ERR_MAX_TABLE_PAGES;
		below = get_zeroed_page(LMMU_GFP);
		if (!below)
			return LINKMMU_ERR_NO_MEMORY;
		**entry = below | LMMU_PTE_PRESENT;
		table->pages++;
	}
}

/* Takes the pages that share a table with the first from @pages, and returns how many. */
static unsigned int take_one_table(struct lmmu_pages *pages)
{
	u64 to_table_end = last_in_entry(pages->address, pages->level + 1) + 1 - pages->address;
	u64 length = min(pages->length, to_table_end);

	pages->address += length;
	pages->length -= length;
	return length >> lmmu_level_shift(pages->level);
}

static enum linkmmu_reason prepare_tables(struct lmmu_pgtable *table, struct lmmu_pages pages,
					  bool replace)
{
	while (pages.length) {
		enum linkmmu_reason reason;
		u64 *entry;

		reason = reach(table, pages.address, pages.level, &entry);
		if (reason)
			return reason;
		for (unsigned int count = take_one_table(&pages); count; count--, entry++)
			if (is_table(*entry) || (*entry && !replace))
				return LINKMMU_ERR_OVERLAP;
		if (fatal_signal_pending(current))
			return LINKMMU_ERR_KILLED;
		cond_resched();
	}
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_pgtable_prepare(struct lmmu_pgtable *table, struct lmmu_pages pages,
					 bool replace)
{
	enum linkmmu_reason reason;

	/* What can never fit is refused before it has taken any memory. */
	if (pages.length >> lmmu_level_shift(pages.level + 1) > table->max_pages)
		return LINKMMU_ERR_MAX_TABLE_PAGES;
	reason = prepare_tables(table, pages, replace);
	if (reason)
		lmmu_pgtable_cancel(table, pages);
	return reason;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_prepare);

void lmmu_pgtable_commit(struct lmmu_pgtable *table, struct lmmu_pages pages, u64 pte, u64 step)
{
	while (pages.length) {
		u64 *entry = descend(table, pages.address, &pages.level);

		for (unsigned int count = take_one_table(&pages); count; count--, entry++) {
			if (!*entry)
				table->mapped_bytes += lmmu_level_size(pages.level);
			*entry = pte;
			pte += step;
		}
		cond_resched();
	}
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_commit);

static enum linkmmu_reason measure(const u64 *entries, unsigned int level, u64 first, u64 last,
				   u64 *mapped_bytes)
{
	for (u64 at = first; at <= last; at = last_in_entry(at, level) + 1) {
		u64 pte = entries[slot_of(at, level)];
		u64 until = min(last, last_in_entry(at, level));

		if (is_table(pte)) {
			enum linkmmu_reason reason = measure(lmmu_pte_pointer(pte), level - 1, at,
							     until, mapped_bytes);

			if (reason)
				return reason;
			if (fatal_signal_pending(current))
				return LINKMMU_ERR_KILLED;
			cond_resched();
		} else if (pte) {
			if (until - at + 1 != lmmu_level_size(level))
				return LINKMMU_ERR_SPLITS_PAGE;
			*mapped_bytes += lmmu_level_size(level);
		}
	}
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_pgtable_measure(const struct lmmu_pgtable *table, u64 address, u64 length,
					 u64 *mapped_bytes)
{
	enum linkmmu_reason reason;
	u64 bytes = 0;

	reason = measure(table->root, LMMU_ROOT_LEVEL, address, address + length - 1, &bytes);
	if (reason)
		return reason;
	*mapped_bytes = bytes;
	return bytes ? LINKMMU_OK : LINKMMU_ERR_UNMAPPED;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_measure);
