// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The module's page table, with the owner where a Link MMU has the permitted source. */
#include "pod/source_table.h"

#include <stdlib.h>

#include "core/pgtable.h"

struct source_table {
	struct lmmu_pgtable pgtable;
};

struct source_table *source_table_create(void)
{
	struct source_table *table = malloc(sizeof(*table));

	if (!table || lmmu_pgtable_init(&table->pgtable, UINT32_MAX)) {
		free(table);
		return NULL;
	}
	return table;
}

void source_table_destroy(struct source_table *table)
{
	if (table)
		lmmu_pgtable_destroy(&table->pgtable);
	free(table);
}

bool source_table_map(struct source_table *table, uint64_t va, uint64_t length, uint64_t page_size,
		      struct source_entry first)
{
	struct lmmu_pages pages = { va, length, lmmu_page_shift(page_size), .sparse = true };

	if (lmmu_pgtable_prepare(&table->pgtable, pages, false))
		return false;
	lmmu_pgtable_commit(&table->pgtable, pages,
			    lmmu_pte_make(first.address, first.rights, first.owner),
			    lmmu_pte_step(pages.shift));
	return true;
}

void source_table_unmap(struct source_table *table, uint64_t va, uint64_t length)
{
	lmmu_pgtable_unmap(&table->pgtable, va, length);
}

bool source_table_lookup(const struct source_table *table, uint64_t va, struct source_entry *entry)
{
	struct lmmu_leaf leaf = lmmu_pgtable_lookup(&table->pgtable, va);

	*entry = (struct source_entry){
		.address = lmmu_leaf_translate(leaf, va),
		.owner = lmmu_pte_gpu(leaf.pte),
		.rights = lmmu_pte_rights(leaf.pte),
	};
	return leaf.pte;
}
