// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "model/table.h"

/* The first leaf that overlaps @range, or NULL. */
static const struct leaf *first_in(const struct table *table, struct range range)
{
	for (size_t i = 0; i < table->leaves.count; i++)
		if (range_overlaps(table->leaves.items[i].page, range))
			return &table->leaves.items[i];
	return NULL;
}

const struct leaf *table_find(const struct table *table, uint64_t npa)
{
	return first_in(table, (struct range){ npa, 1 });
}

int table_last_level(const struct table *table, uint64_t npa)
{
	for (int level = 0;; level++) {
		struct range span = entry_span(npa, level);
		const struct leaf *leaf = first_in(table, span);

		if (!leaf || leaf->page.size >= span.size)
			return level;
	}
}

struct range table_page(const struct table *table, uint64_t npa)
{
	const struct leaf *leaf = table_find(table, npa);

	return leaf ? leaf->page : entry_span(npa, table_last_level(table, npa));
}

/* The root, and one below each entry that has smaller leaves, counted at the first of those. */
uint64_t table_pages(const struct table *table)
{
	uint64_t pages = 1;

	for (size_t i = 0; i < table->leaves.count; i++) {
		const struct leaf *leaf = &table->leaves.items[i];

		for (int level = 0; level < LEVELS; level++) {
			struct range span = entry_span(leaf->page.start, level);

			pages += span.size > leaf->page.size && first_in(table, span) == leaf;
		}
	}
	return pages;
}

uint64_t table_mapped_bytes(const struct table *table)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < table->leaves.count; i++)
		bytes += table->leaves.items[i].page.size;
	return bytes;
}

static void remove_leaves(struct table *table, struct range range)
{
	for (size_t i = table->leaves.count; i--;)
		if (range_overlaps(table->leaves.items[i].page, range))
			list_drop(&table->leaves, i);
}

enum linkmmu_reason table_map(struct table *table, const struct linkmmu_map *map)
{
	struct range range = { map->npa, map->length };

	for (size_t i = 0; i < table->leaves.count; i++) {
		struct range page = table->leaves.items[i].page;
		bool replaceable = (map->flags & LINKMMU_MAP_REPLACE) &&
				   page.size == map->page_size;

		if (range_overlaps(page, range) && !replaceable)
			return LINKMMU_ERR_OVERLAP;
	}
	remove_leaves(table, range);
	for (uint64_t offset = 0; offset < map->length; offset += map->page_size) {
		struct leaf leaf = {
			.page = { map->npa + offset, map->page_size },
			.spa = map->spa + offset,
			.rights = map->rights,
			.source = map->source,
		};

		list_add(&table->leaves, leaf);
	}
	return LINKMMU_OK;
}

enum linkmmu_reason table_unmap(struct table *table, struct range range)
{
	if (!first_in(table, range))
		return LINKMMU_ERR_UNMAPPED;
	for (size_t i = 0; i < table->leaves.count; i++) {
		struct range page = table->leaves.items[i].page;

		if (range_overlaps(page, range) && !range_covers(range, page))
			return LINKMMU_ERR_SPLITS_PAGE;
	}
	remove_leaves(table, range);
	return LINKMMU_OK;
}
