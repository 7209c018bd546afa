/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A source GPU's page table: from a virtual address to an owner and an address there. */
#ifndef LIB_POD_SOURCE_TABLE_H
#define LIB_POD_SOURCE_TABLE_H

#include <stdbool.h>
#include <stdint.h>

struct source_table;

struct source_entry {
	uint64_t address;
	uint16_t owner;
	uint16_t rights;
};

/* NULL without memory. */
struct source_table *source_table_create(void);
void source_table_destroy(struct source_table *table);

/* Maps free pages to consecutive addresses. False, with nothing mapped, without memory. */
bool source_table_map(struct source_table *table, uint64_t va, uint64_t length, uint64_t page_size,
		      struct source_entry first);
void source_table_unmap(struct source_table *table, uint64_t va, uint64_t length);

/* False if @va is not mapped. The entry's address is that of the very byte. */
bool source_table_lookup(const struct source_table *table, uint64_t va, struct source_entry *entry);

#endif /* LIB_POD_SOURCE_TABLE_H */
