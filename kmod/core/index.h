/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A hash table that grows. Records hold their keys, and several may have the same. */
#ifndef LMMU_INDEX_H
#define LMMU_INDEX_H

#include "host.h"

struct lmmu_key {
	struct list_head node; /* list_del_init() takes it out of its index */
	u64 value;
};

struct lmmu_index {
	struct list_head *buckets;
	u32 size;
};

/* For lists that may have a million items: it yields. The body may remove @item. */
#define lmmu_list_for_each(item, head, member)                                                 \
	for (struct list_head *item##_at = (head)->next, *item##_next = item##_at->next;       \
	     item##_at != (head) && ((item) = list_entry(item##_at, typeof(*(item)), member)); \
	     item##_at = item##_next, item##_next = item##_at->next, cond_resched())

/* Makes room for @count keys in all. */
enum linkmmu_reason lmmu_index_reserve(struct lmmu_index *index, u32 count);
void lmmu_index_add(struct lmmu_index *index, struct lmmu_key *key, u64 value);

/* The oldest key with @value that is younger than @after, which may be NULL. NULL if none. */
struct lmmu_key *lmmu_index_find(const struct lmmu_index *index, u64 value,
				 const struct lmmu_key *after);

/* Leaves it empty, and the keys to their owners. */
void lmmu_index_clear(struct lmmu_index *index);

#endif /* LMMU_INDEX_H */
