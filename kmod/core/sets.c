// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/sets.h"

enum linkmmu_reason lmmu_sets_init(struct lmmu_sets *sets, const struct lmmu_sets_config *config)
{
	u32 ways = config->ways == LINKMMU_WAYS_FULL ? config->entries : config->ways;

	*sets = (struct lmmu_sets){
		.config = *config,
		.geometry = { .sets = config->entries / ways, .ways = ways },
	};
	sets->first_free = kvmalloc_array(sets->geometry.sets, sizeof(u32), GFP_KERNEL_ACCOUNT);
	sets->policy_state = kvmalloc(config->policy->state_size(sets->geometry),
				      GFP_KERNEL_ACCOUNT);
	if (!sets->first_free || !sets->policy_state ||
	    lmmu_slots_init(&sets->slots, config->entries))
		return LINKMMU_ERR_NO_MEMORY;
	lmmu_sets_clear(sets);
	return LINKMMU_OK;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_init);

void lmmu_sets_destroy(struct lmmu_sets *sets)
{
	lmmu_slots_destroy(&sets->slots);
	kvfree(sets->first_free);
	kvfree(sets->policy_state);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_destroy);

void lmmu_sets_clear(struct lmmu_sets *sets)
{
	u32 ways = sets->geometry.ways;

	sets->last_hit_tag = 0;
	lmmu_slots_unlink_all(&sets->slots);
	for (u32 set = 0; set < sets->geometry.sets; set++) {
		sets->first_free[set] = LMMU_NO_SLOT;
		for (u32 way = ways; way--;)
			lmmu_slots_release(&sets->slots, set * ways + way, &sets->first_free[set]);
	}
	sets->config.policy->init(sets->policy_state, sets->geometry, sets->config.seed);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_clear);

static u32 set_of(const struct lmmu_sets *sets, u64 tag)
{
	u64 number = lmmu_tag_page(tag);
	u32 set;

	if (sets->config.index == LINKMMU_INDEX_HASH)
		number = lmmu_mix(number);
	if (is_power_of_2(sets->geometry.sets))
		return number & (sets->geometry.sets - 1);
	div_u64_rem(number, sets->geometry.sets, &set);
	return set;
}

void lmmu_sets_remove(struct lmmu_sets *sets, u32 slot)
{
	u32 set = sets->slots.entries[slot].set;

	sets->last_hit_tag = 0;
	if (sets->config.policy->remove)
		sets->config.policy->remove(sets->policy_state, set, slot);
	lmmu_slots_unlink(&sets->slots, slot);
	lmmu_slots_release(&sets->slots, slot, &sets->first_free[set]);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_remove);

bool lmmu_sets_insert(struct lmmu_sets *sets, const struct lmmu_entry *entry,
		      struct lmmu_entry *victim)
{
	const struct lmmu_policy *policy = sets->config.policy;
	struct lmmu_entry *entries = sets->slots.entries;
	u32 set = set_of(sets, entry->tag);
	bool full = sets->first_free[set] == LMMU_NO_SLOT;
	u32 slot;

	if (full) {
		slot = policy->victim(sets->policy_state, set);
		*victim = entries[slot];
		lmmu_sets_remove(sets, slot);
	}
	slot = sets->first_free[set];
	sets->first_free[set] = entries[slot].next;

	sets->last_hit_tag = 0;
	entries[slot] = *entry;
	entries[slot].set = set;
	lmmu_slots_link(&sets->slots, slot);
	if (policy->insert)
		policy->insert(sets->policy_state, set, slot);
	return full;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_insert);
