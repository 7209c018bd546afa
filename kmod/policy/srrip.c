// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Static re-reference interval prediction (Jaleel et al., ISCA 2010), with two
 * bits and hit priority: an entry arrives with age 2, a hit makes that 0, and the
 * victim has age 3. If none has, all grow older until one does. Among equals, the
 * one that has gone longest without a hit or an arrival goes first.
 *
 * Each set has a queue for each age. Ageing renames the queues and moves no entry.
 */
#include "policy/queues.h"

#define AGES 4
#define AGE_AFTER_HIT 0
#define AGE_ON_ARRIVAL 2
#define AGE_OF_VICTIM 3

/* Both point into the state, behind this struct. */
struct srrip_state {
	struct lmmu_queues *queues;
	u8 *agings;
};

static size_t queues_size(struct lmmu_geometry geometry)
{
	return lmmu_queues_size(geometry.sets * geometry.ways, geometry.sets * AGES);
}

static size_t srrip_state_size(struct lmmu_geometry geometry)
{
	return sizeof(struct srrip_state) + queues_size(geometry) + geometry.sets;
}

static void srrip_init(void *state, struct lmmu_geometry geometry, u64 seed)
{
	struct srrip_state *srrip = state;

	srrip->queues = (void *)(srrip + 1);
	srrip->agings = (u8 *)srrip->queues + queues_size(geometry);
	lmmu_queues_init(srrip->queues, geometry.sets * geometry.ways, geometry.sets * AGES);
	memset(srrip->agings, 0, geometry.sets);
}

static u32 queue_of(const struct srrip_state *srrip, u32 set, u32 age)
{
	return set * AGES + (age - srrip->agings[set]) % AGES;
}

static void srrip_insert(void *state, u32 set, u32 slot)
{
	struct srrip_state *srrip = state;

	lmmu_queues_append(srrip->queues, queue_of(srrip, set, AGE_ON_ARRIVAL), slot);
}

static void srrip_touch(void *state, u32 set, u32 slot)
{
	struct srrip_state *srrip = state;

	lmmu_queues_remove(srrip->queues, slot);
	lmmu_queues_append(srrip->queues, queue_of(srrip, set, AGE_AFTER_HIT), slot);
}

static void srrip_remove(void *state, u32 set, u32 slot)
{
	struct srrip_state *srrip = state;

	lmmu_queues_remove(srrip->queues, slot);
}

static u32 srrip_victim(void *state, u32 set)
{
	struct srrip_state *srrip = state;

	while (lmmu_queues_empty(srrip->queues, queue_of(srrip, set, AGE_OF_VICTIM)))
		srrip->agings[set]++;
	return lmmu_queues_oldest(srrip->queues, queue_of(srrip, set, AGE_OF_VICTIM));
}

const struct lmmu_policy lmmu_policy_srrip = {
	.name = "srrip",
	.state_size = srrip_state_size,
	.init = srrip_init,
	.insert = srrip_insert,
	.touch = srrip_touch,
	.remove = srrip_remove,
	.victim = srrip_victim,
};
