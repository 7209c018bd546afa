/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Keeps each distinct run of bytes once, and numbers them from 0. All zeros is an empty table. */
#ifndef UTIL_INTERN_H
#define UTIL_INTERN_H

#include <stdint.h>

#include "util/array.h"

struct interned {
	const void *bytes; /* aligned for any integer, with a NUL after them; they never move */
	uint32_t length;
	uint32_t number;
};

struct intern {
	void *tree;
	ARRAY(struct interned *) entries;
};

/* Returns the number of @bytes, or -1 without memory. A struct must have no padding. */
int intern(struct intern *table, const void *bytes, size_t length);
int intern_text(struct intern *table, const char *text);

/* Returns -1 if they are not in the table. */
int intern_find(const struct intern *table, const void *bytes, size_t length);

void intern_free(struct intern *table);

static inline size_t intern_count(const struct intern *table)
{
	return table->entries.count;
}

static inline const void *interned(const struct intern *table, uint32_t number)
{
	return table->entries.items[number]->bytes;
}

static inline size_t interned_length(const struct intern *table, uint32_t number)
{
	return table->entries.items[number]->length;
}

#endif /* UTIL_INTERN_H */
