// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/sets.h"

/* The buckets start out for this many entries, and double as more arrive. */
#define FIRST_EXPECTED 256

static size_t held_size(u32 entries)
{
	return BITS_TO_LONGS(entries) * sizeof(long);
}

enum linkmmu_reason lmmu_sets_init(struct lmmu_sets *sets, const struct lmmu_sets_config *config)
{
	u32 ways = config->ways == LINKMMU_WAYS_FULL ? config->entries : config->ways;
	size_t each_size = config->entries / ways * sizeof(*sets->each);

	*sets = (struct lmmu_sets){
		.config = *config,
		.geometry = { .sets = config->entries / ways, .ways = ways },
	};
	sets->held = kvmalloc(held_size(config->entries) + each_size, LMMU_GFP);
	sets->policy_state = kvmalloc(config->policy->state_size(sets->geometry), LMMU_GFP);
	if (!sets->held || !sets->policy_state || lmmu_slots_init(&sets->slots, config->entries))
		return LINKMMU_ERR_NO_MEMORY;
	sets->each = (struct lmmu_set *)&sets->held[BITS_TO_LONGS(config->entries)];
	lmmu_sets_clear(sets);
	return LINKMMU_OK;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_init);

void lmmu_sets_destroy(struct lmmu_sets *sets)
{
	lmmu_slots_destroy(&sets->slots);
	kvfree(sets->policy_state);
	kvfree(sets->held);
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_destroy);

void lmmu_sets_clear(struct lmmu_sets *sets)
{
	sets->nr_untold = 0;
	sets->nr_held = 0;
	memset(sets->held, 0, held_size(sets->slots.count));
	lmmu_slots_unlink_all(&sets->slots, FIRST_EXPECTED);
	for (u32 set = 0; set < sets->geometry.sets; set++) {
		sets->each[set] = (struct lmmu_set){ .first_free = LMMU_NO_SLOT };
		lmmu_yield_sometimes(set);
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

/* A policy numbers the slots set by set, and not way by way. */
static u32 to_policy(const struct lmmu_sets *sets, u32 slot)
{
	return lmmu_sets_set_of(sets, slot) * sets->geometry.ways + slot / sets->geometry.sets;
}

static u32 from_policy(const struct lmmu_sets *sets, u32 set, u32 number)
{
	return (number - set * sets->geometry.ways) * sets->geometry.sets + set;
}

static void sort_untold(struct lmmu_sets *sets)
{
	const struct lmmu_entry *entries = sets->slots.entries;

	for (u32 i = 1; i < sets->nr_untold; i++) {
		u32 slot = sets->untold[i], at = i;

		for (; at && entries[sets->untold[at - 1]].hit_stamp > entries[slot].hit_stamp;
		     at--)
			sets->untold[at] = sets->untold[at - 1];
		sets->untold[at] = slot;
	}
}

static void tell_hits(struct lmmu_sets *sets)
{
	const struct lmmu_policy *policy = sets->config.policy;

	sort_untold(sets);
	for (u32 i = 0; i < sets->nr_untold; i++) {
		u32 slot = sets->untold[i];

		sets->slots.entries[slot].hit_stamp = 0;
		if (policy->touch)
			policy->touch(sets->policy_state, lmmu_sets_set_of(sets, slot),
				      to_policy(sets, slot));
	}
	sets->nr_untold = 0;
}

void lmmu_sets_note_untold(struct lmmu_sets *sets, struct lmmu_entry *entry)
{
	if (sets->nr_untold == LMMU_MAX_UNTOLD)
		tell_hits(sets);
	sets->untold[sets->nr_untold++] = entry - sets->slots.entries;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_note_untold);

void lmmu_sets_remove(struct lmmu_sets *sets, u32 slot)
{
	const struct lmmu_policy *policy = sets->config.policy;
	u32 set = lmmu_sets_set_of(sets, slot);

	tell_hits(sets);
	if (policy->remove)
		policy->remove(sets->policy_state, set, to_policy(sets, slot));
	lmmu_slots_unlink(&sets->slots, slot);
	lmmu_slots_release(&sets->slots, slot, &sets->each[set].first_free);
	sets->held[BIT_WORD(slot)] &= ~BIT_MASK(slot);
	sets->nr_held--;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_remove);

static void double_buckets(struct lmmu_sets *sets)
{
	u32 steps = 0;

	lmmu_slots_unlink_all(&sets->slots, sets->nr_held + 1);
	for (u32 slot = 0; lmmu_sets_find_held(sets, &slot); slot++) {
		lmmu_slots_link(&sets->slots, slot);
		lmmu_yield_sometimes(steps++);
	}
}

static noinline u32 take_free_slot(struct lmmu_sets *sets, u32 set)
{
	const struct lmmu_policy *policy = sets->config.policy;
	struct lmmu_set *ways = &sets->each[set];
	u32 slot = ways->first_free;

	if (sets->nr_held == lmmu_slots_expected(&sets->slots))
		double_buckets(sets);
	if (slot == LMMU_NO_SLOT)
		slot = ways->used_ways++ * sets->geometry.sets + set;
	else
		ways->first_free = sets->slots.entries[slot].next;
	sets->held[BIT_WORD(slot)] |= BIT_MASK(slot);
	sets->nr_held++;
	if (policy->insert)
		policy->insert(sets->policy_state, set, to_policy(sets, slot));
	return slot;
}

static u32 take_victims_slot(struct lmmu_sets *sets, u32 set)
{
	const struct lmmu_policy *policy = sets->config.policy;
	u32 number;

	if (policy->replace)
		return from_policy(sets, set, policy->replace(sets->policy_state, set));
	number = policy->victim(sets->policy_state, set);
	if (policy->remove)
		policy->remove(sets->policy_state, set, number);
	if (policy->insert)
		policy->insert(sets->policy_state, set, number);
	return from_policy(sets, set, number);
}

bool lmmu_sets_insert(struct lmmu_sets *sets, const struct lmmu_entry *entry,
		      struct lmmu_entry *victim)
{
	struct lmmu_entry *entries = sets->slots.entries;
	u32 set = set_of(sets, entry->tag);
	bool full = sets->each[set].used_ways == sets->geometry.ways &&
		    sets->each[set].first_free == LMMU_NO_SLOT;
	u32 slot;

	if (sets->nr_untold)
		tell_hits(sets);
	if (full) {
		slot = take_victims_slot(sets, set);
		*victim = entries[slot];
		lmmu_slots_unlink(&sets->slots, slot);
	} else {
		slot = take_free_slot(sets, set);
	}
	entries[slot] = *entry;
	entries[slot].hit_stamp = 0;
	lmmu_slots_link(&sets->slots, slot);
	return full;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_insert);
