// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/index.h"
#include "core/plugin.h"
#include "core/yield.h"

#define FIRST_SIZE 8

static struct list_head *bucket_of(const struct lmmu_index *index, u64 value)
{
	return &index->buckets[lmmu_mix(value) & (index->size - 1)];
}

enum linkmmu_reason lmmu_index_reserve(struct lmmu_index *index, u32 count)
{
	struct lmmu_index grown;
	struct lmmu_key *key;

	if (count <= index->size)
		return LINKMMU_OK;
	grown.size = max_t(u32, BIT(order_base_2(count)), FIRST_SIZE);
	grown.buckets = kvmalloc_array(grown.size, sizeof(*grown.buckets), LMMU_GFP);
	if (!grown.buckets)
		return LINKMMU_ERR_NO_MEMORY;
	for (u32 i = 0; i < grown.size; i++) {
		INIT_LIST_HEAD(&grown.buckets[i]);
		lmmu_yield_sometimes(i);
	}
	for (u32 i = 0; i < index->size; i++) {
		lmmu_list_for_each(key, &index->buckets[i], node)
			lmmu_index_add(&grown, key, key->value);
		lmmu_yield_sometimes(i);
	}
	kvfree(index->buckets);
	*index = grown;
	return LINKMMU_OK;
}

void lmmu_index_add(struct lmmu_index *index, struct lmmu_key *key, u64 value)
{
	key->value = value;
	list_add_tail(&key->node, bucket_of(index, value));
}

struct lmmu_key *lmmu_index_find(const struct lmmu_index *index, u64 value,
				 const struct lmmu_key *after)
{
	const struct list_head *bucket;
	u32 steps = 0;

	if (!index->size)
		return NULL;
	bucket = bucket_of(index, value);
	for (struct list_head *at = after ? after->node.next : bucket->next; at != bucket;
	     at = at->next) {
		struct lmmu_key *key = list_entry(at, struct lmmu_key, node);

		if (key->value == value)
			return key;
		lmmu_yield_sometimes(++steps);
	}
	return NULL;
}

void lmmu_index_clear(struct lmmu_index *index)
{
	kvfree(index->buckets);
	*index = (struct lmmu_index){};
}
