// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Ranges here are [first, last], since the last address of a table is easier than its end. */
#include "core/pgtable.h"

/*
 * An entry whose pages are not of its level's size: one leaf of a run, or a folded table.
 * It is the leaf of the page at its first address, without LMMU_PTE_PRESENT. Half a page is
 * added to the page number, so that its lowest bit tells the size, as in RISC-V's Svnapot.
 */
#define PTE_SIZED LMMU_PTE_LEAF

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

static u64 make_entry(struct lmmu_leaf leaf, unsigned int level)
{
	if (leaf.shift == lmmu_level_shift(level))
		return leaf.pte;
	return (leaf.pte & ~LMMU_PTE_PRESENT) | lmmu_pte_step(leaf.shift) / 2;
}

/* The page at @address, for an @entry that is no table. */
static struct lmmu_leaf read_entry(u64 entry, unsigned int level, u64 address)
{
	unsigned int shift;
	u64 step, page;

	if (likely((entry & LMMU_PTE_KIND) != PTE_SIZED))
		return (struct lmmu_leaf){ entry, lmmu_level_shift(level) };
	shift = LMMU_PAGE_SHIFT + __ffs64(entry >> (LMMU_PTE_PAGE_SHIFT - 1));
	step = lmmu_pte_step(shift);
	page = (address & (lmmu_level_size(level) - 1)) >> shift;
	return (struct lmmu_leaf){ (entry | LMMU_PTE_PRESENT) - step / 2 + page * step, shift };
}

/* How many tables an @entry that is none stands for. */
static u64 folded_pages(u64 entry, unsigned int level)
{
	unsigned int shift = read_entry(entry, level, 0).shift;
	u64 pages = 0;

	for (; lmmu_level_shift(level) > shift; level--)
		pages = pages * LMMU_TABLE_ENTRIES + 1;
	return pages;
}

/* From the slab, since the host's pages may be sixteen times as large. */
static u64 *alloc_table(void)
{
	return kzalloc(LMMU_TABLE_ENTRIES * sizeof(u64), LMMU_GFP);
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
		.root = alloc_table(),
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
	kfree(table->root);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_destroy);

/* The first entry on the way to @address that is no table. */
static u64 *descend(const struct lmmu_pgtable *table, u64 address, unsigned int *level)
{
	unsigned int at = LMMU_ROOT_LEVEL;
	u64 *entry = &table->root[slot_of(address, at)];

	while (is_table(*entry)) {
		u64 *entries = lmmu_pte_pointer(*entry);

		entry = &entries[slot_of(address, --at)];
	}
	*level = at;
	return entry;
}

struct lmmu_leaf lmmu_pgtable_lookup(const struct lmmu_pgtable *table, u64 address)
{
	unsigned int level;
	u64 entry = *descend(table, address, &level);

	return read_entry(entry, level, address);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_lookup);

struct lmmu_leaf lmmu_pgtable_next(const struct lmmu_pgtable *table, u64 *address, u64 last)
{
	for (u64 at = *address; at <= last;) {
		struct lmmu_leaf leaf = lmmu_pgtable_lookup(table, at);

		at &= -lmmu_leaf_size(leaf);
		if (leaf.pte) {
			*address = at;
			return leaf;
		}
		at += lmmu_leaf_size(leaf);
	}
	return (struct lmmu_leaf){};
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_next);

u64 lmmu_pgtable_span(const struct lmmu_pgtable *table, u64 address)
{
	unsigned int level;
	u64 entry = *descend(table, address, &level);

	return max(lmmu_level_size(level), lmmu_leaf_size(read_entry(entry, level, address)));
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_span);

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
				kfree(below);
				table->pages--;
			}
			cond_resched();
		} else if (*entry && what == SWEEP_LEAVES_TOO) {
			if (level)
				table->folded_pages -= folded_pages(*entry, level);
			table->mapped_bytes -= lmmu_level_size(level);
			*entry = 0;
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

/* Turns an @entry that is empty or folded into a table that says the same. */
static enum linkmmu_reason add_table(struct lmmu_pgtable *table, u64 *entry, unsigned int level)
{
	u64 *below;

	if (table->pages >= table->max_pages)
		return LINKMMU_ERR_MAX_TABLE_PAGES;
	below = alloc_table();
	if (!below)
		return LINKMMU_ERR_NO_MEMORY;
	if (*entry) {
		for (unsigned int slot = 0; slot < LMMU_TABLE_ENTRIES; slot++) {
			u64 offset = slot * lmmu_level_size(level - 1);

			below[slot] = make_entry(read_entry(*entry, level, offset), level - 1);
		}
		table->folded_pages--;
	}
	*entry = (unsigned long)below | LMMU_PTE_PRESENT;
	table->pages++;
	return LINKMMU_OK;
}

/* Unfolds tables until @address is the first of its entry. */
static enum linkmmu_reason cut_at(struct lmmu_pgtable *table, u64 address)
{
	enum linkmmu_reason reason = LINKMMU_OK;

	while (!reason && address < LINKMMU_WHOLE_SPACE) {
		unsigned int level;
		u64 *entry = descend(table, address, &level);

		if (IS_ALIGNED(address, lmmu_level_size(level)) || !folded_pages(*entry, level))
			break;
		reason = add_table(table, entry, level);
	}
	return reason;
}

enum linkmmu_reason lmmu_pgtable_isolate(struct lmmu_pgtable *table, u64 address, u64 length)
{
	return cut_at(table, address) ?: cut_at(table, address + length);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_isolate);

static bool is_in_the_way(u64 entry, unsigned int level, unsigned int shift, bool replace)
{
	return entry && (!replace || is_table(entry) || read_entry(entry, level, 0).shift != shift);
}

static enum linkmmu_reason prepare(struct lmmu_pgtable *table, u64 *entries, unsigned int level,
				   u64 first, u64 last, const struct lmmu_pages *pages,
				   bool replace)
{
	if (level == lmmu_shift_level(pages->shift)) {
		for (unsigned int slot = slot_of(first, level); slot <= slot_of(last, level);
		     slot++)
			if (is_in_the_way(entries[slot], level, pages->shift, replace))
				return LINKMMU_ERR_OVERLAP;
		return LINKMMU_OK;
	}
	for (u64 at = first; at <= last; at = last_in_entry(at, level) + 1) {
		u64 until = min(last, last_in_entry(at, level));
		u64 *entry = &entries[slot_of(at, level)];
		enum linkmmu_reason reason;

		if (!is_table(*entry)) {
			if (is_in_the_way(*entry, level, pages->shift, replace))
				return LINKMMU_ERR_OVERLAP;
			if (until - at + 1 == lmmu_level_size(level) && (pages->sparse || *entry))
				continue;
			reason = add_table(table, entry, level);
			if (reason)
				return reason;
		}
		reason = prepare(table, lmmu_pte_pointer(*entry), level - 1, at, until, pages,
				 replace);
		if (reason)
			return reason;
		if (lmmu_pgtable_is_killed(table))
			return LINKMMU_ERR_KILLED;
		cond_resched();
	}
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_pgtable_prepare(struct lmmu_pgtable *table, struct lmmu_pages pages,
					 bool replace)
{
	unsigned int level = LMMU_ROOT_LEVEL, leaf_level = lmmu_shift_level(pages.shift);
	u64 last = pages.address + pages.length - 1, *entries = table->root;
	enum linkmmu_reason reason;

	/* What can never fit is refused before it has taken any memory. */
	if (!pages.sparse && pages.length >> lmmu_level_shift(leaf_level + 1) > table->max_pages)
		return LINKMMU_ERR_MAX_TABLE_PAGES;

	/* Most maps are short, and go to a table that is there. */
	for (; level > leaf_level && last <= last_in_entry(pages.address, level); level--) {
		if (!is_table(entries[slot_of(last, level)]))
			break;
		entries = lmmu_pte_pointer(entries[slot_of(last, level)]);
	}
	reason = prepare(table, entries, level, pages.address, last, &pages, replace);
	if (reason)
		lmmu_pgtable_cancel(table, pages);
	return reason;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_prepare);

void lmmu_pgtable_commit(struct lmmu_pgtable *table, struct lmmu_pages pages, u64 pte, u64 step)
{
	for (u64 offset = 0; offset < pages.length;) {
		unsigned int level;
		u64 *entry = descend(table, pages.address + offset, &level);
		u64 table_end = last_in_entry(pages.address + offset, level + 1) + 1;
		u64 first = make_entry((struct lmmu_leaf){ pte, pages.shift }, level);
		u64 end = min(pages.length, table_end - pages.address), added = 0;

		for (; offset < end && !is_table(*entry); offset += lmmu_level_size(level)) {
			added += !*entry;
			*entry++ = first + (offset >> pages.shift) * step;
		}
		table->mapped_bytes += added * lmmu_level_size(level);
		table->folded_pages += added * folded_pages(first, level);
		cond_resched();
	}
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_commit);

static bool splits_page(const struct lmmu_pgtable *table, u64 address)
{
	struct lmmu_leaf leaf = lmmu_pgtable_lookup(table, address % LINKMMU_WHOLE_SPACE);

	return leaf.pte && !IS_ALIGNED(address, lmmu_leaf_size(leaf));
}

static enum linkmmu_reason measure(const struct lmmu_pgtable *table, const u64 *entries,
				   unsigned int level, u64 first, u64 last, u64 *mapped_bytes)
{
	for (u64 at = first; at <= last; at = last_in_entry(at, level) + 1) {
		u64 pte = entries[slot_of(at, level)];
		u64 until = min(last, last_in_entry(at, level));

		if (is_table(pte)) {
			enum linkmmu_reason reason = measure(table, lmmu_pte_pointer(pte),
							     level - 1, at, until, mapped_bytes);

			if (reason)
				return reason;
			if (lmmu_pgtable_is_killed(table))
				return LINKMMU_ERR_KILLED;
			cond_resched();
		} else if (pte) {
			*mapped_bytes += until - at + 1;
		}
	}
	return LINKMMU_OK;
}

enum linkmmu_reason lmmu_pgtable_measure(const struct lmmu_pgtable *table, u64 address, u64 length,
					 u64 *mapped_bytes)
{
	enum linkmmu_reason reason;
	u64 bytes = 0;

	reason = measure(table, table->root, LMMU_ROOT_LEVEL, address, address + length - 1,
			 &bytes);
	if (reason)
		return reason;
	if (splits_page(table, address) || splits_page(table, address + length))
		return LINKMMU_ERR_SPLITS_PAGE;
	*mapped_bytes = bytes;
	return bytes ? LINKMMU_OK : LINKMMU_ERR_UNMAPPED;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_pgtable_measure);
