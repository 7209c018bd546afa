// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/sets.h"

static size_t held_size(u32 entries)
{
	return BITS_TO_LONGS(entries) * sizeof(long);
}

enum linkmmu_reason lmmu_sets_init(struct lmmu_sets *sets, const struct lmmu_sets_config *config)
{
	u32 ways = config->ways == LINKMMU_WAYS_FULL ? config->entries : config->ways;

	*sets = (struct lmmu_sets){
		.config = *config,
		.geometry = { .sets = config->entries / ways, .ways = ways },
	};
	sets->held = kvmalloc(held_size(config->entries) + sets->geometry.sets * sizeof(u32),
			      LMMU_GFP);
	sets->policy_state = kvmalloc(config->policy->state_size(sets->geometry), LMMU_GFP);
	if (!sets->held || !sets->policy_state || lmmu_slots_init(&sets->slots, config->entries))
		return LINKMMU_ERR_NO_MEMORY;
	sets->first_free = (u32 *)&sets->held[BITS_TO_LONGS(config->entries)];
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
	u32 ways = sets->geometry.ways;

	sets->nr_untold = 0;
	memset(sets->held, 0, held_size(sets->slots.count));
	lmmu_slots_unlink_all(&sets->slots);
	for (u32 set = 0; set < sets->geometry.sets; set++) {
		sets->first_free[set] = LMMU_NO_SLOT;
		for (u32 way = ways; way--;) {
			lmmu_slots_release(&sets->slots, set * ways + way, &sets->first_free[set]);
			lmmu_yield_sometimes(set * ways + way);
		}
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

	if (!sets->nr_untold)
		return;
	sort_untold(sets);
	for (u32 i = 0; i < sets->nr_untold; i++) {
		u32 slot = sets->untold[i];

		sets->slots.entries[slot].hit_stamp = 0;
		if (policy->touch)
			policy->touch(sets->policy_state, lmmu_sets_set_of(sets, slot), slot);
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

static void vacate(struct lmmu_sets *sets, u32 set, u32 slot)
{
	if (sets->config.policy->remove)
		sets->config.policy->remove(sets->policy_state, set, slot);
	lmmu_slots_unlink(&sets->slots, slot);
	lmmu_slots_release(&sets->slots, slot, &sets->first_free[set]);
}

void lmmu_sets_remove(struct lmmu_sets *sets, u32 slot)
{
	tell_hits(sets);
	vacate(sets, lmmu_sets_set_of(sets, slot), slot);
	sets->held[BIT_WORD(slot)] &= ~BIT_MASK(slot);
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

	tell_hits(sets);
	if (full) {
		slot = policy->victim(sets->policy_state, set);
		*victim = entries[slot];
		vacate(sets, set, slot);
	} else {
		slot = sets->first_free[set];
		sets->held[BIT_WORD(slot)] |= BIT_MASK(slot);
	}
	sets->first_free[set] = entries[slot].next;

	entries[slot] = *entry;
	entries[slot].hit_stamp = 0;
	lmmu_slots_link(&sets->slots, slot);
	if (policy->insert)
		policy->insert(sets->policy_state, set, slot);
	return full;
}
EXPORT_SYMBOL_IF_KUNIT(lmmu_sets_insert);
