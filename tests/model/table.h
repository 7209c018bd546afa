/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The page table, as a list of its leaves. */
#ifndef TESTS_MODEL_TABLE_H
#define TESTS_MODEL_TABLE_H

#include "model/basics.h"

struct table {
	ARRAY(struct leaf) leaves;
};

const struct leaf *table_find(const struct table *table, uint64_t npa);

/* The level of the leaf or the empty entry at which a walk for @npa ends. */
int table_last_level(const struct table *table, uint64_t npa);

/* The page at @npa, or what the empty entry there spans. */
struct range table_page(const struct table *table, uint64_t npa);

uint64_t table_pages(const struct table *table);
uint64_t table_mapped_bytes(const struct table *table);

/* Both change nothing if they return a reason. @map must name its page size. */
enum linkmmu_reason table_map(struct table *table, const struct linkmmu_map *map);
enum linkmmu_reason table_unmap(struct table *table, struct range range);

#endif /* TESTS_MODEL_TABLE_H */
