// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/intern.h"

#include <search.h>
#include <string.h>

#include "util/macros.h"

static int compare_entries(const void *left, const void *right)
{
	const struct interned *a = left, *b = right;

	if (a->length != b->length || !a->length)
		return compare_u64(a->length, b->length);
	return memcmp(a->bytes, b->bytes, a->length);
}

int intern_find(const struct intern *table, const void *bytes, size_t length)
{
	struct interned key = { .bytes = bytes, .length = length };
	struct interned **found = tfind(&key, &table->tree, compare_entries);

	return found ? (int)(*found)->number : -1;
}

int intern(struct intern *table, const void *bytes, size_t length)
{
	int number = intern_find(table, bytes, length);
	struct interned *entry;

	if (number >= 0)
		return number;
	if (!array_reserve(&table->entries, table->entries.count + 1))
		return -1;
	entry = calloc(1, sizeof(*entry) + length + 1);
	if (!entry)
		return -1;
	*entry = (struct interned){ entry + 1, length, table->entries.count };
	if (length)
		memcpy(entry + 1, bytes, length);
	if (!tsearch(entry, &table->tree, compare_entries)) {
		free(entry);
		return -1;
	}
	table->entries.items[table->entries.count++] = entry;
	return entry->number;
}

int intern_text(struct intern *table, const char *text)
{
	return intern(table, text, strlen(text));
}

void intern_free(struct intern *table)
{
	tdestroy(table->tree, free);
	array_free(&table->entries);
	*table = (struct intern){};
}
