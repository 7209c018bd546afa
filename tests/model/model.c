// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The model's life, its configuration and its mappings. */
#include "model/model.h"

#include <string.h>

static const struct range whole_space = { 0, LINKMMU_WHOLE_SPACE };

static void level_init(struct model *model, struct level *level,
		       const struct linkmmu_tlb_config *config, uint64_t seed)
{
	cache_init(&level->tlb, config, seed);
	level->tlb.uses = &model->uses;
	level->tlb.evictions = level == &model->l2 ? &model->counters.l2_evictions :
						     &model->counters.l1_evictions;
	level->mshrs = units_new(config->mshrs,
				 level == &model->l2 ? model_walk_time(model, 1) : NEVER);
}

static void level_free(struct level *level)
{
	cache_free(&level->tlb);
	units_free(&level->mshrs);
}

static void caches_init(struct model *model)
{
	const struct linkmmu_config *config = &model->config;
	uint64_t seed = mix(config->seed);

	for (int i = 0; i < MODEL_STATIONS; i++)
		level_init(model, &model->l1[i], &config->l1, mix(seed + i + 1));
	level_init(model, &model->l2, &config->l2, mix(seed));
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++) {
		struct linkmmu_tlb_config shape = {
			.entries = config->pwc_entries[i],
			.ways = config->pwc_ways,
			.policy = "lru",
		};

		cache_init(&model->walk_caches[i], &shape, 0);
	}
	model->walkers = units_new(config->walkers, model_walk_time(model, 1));
}

static void caches_free(struct model *model)
{
	for (int i = 0; i < MODEL_STATIONS; i++)
		level_free(&model->l1[i]);
	level_free(&model->l2);
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++)
		cache_free(&model->walk_caches[i]);
	units_free(&model->walkers);
}

void model_init(struct model *model, const struct linkmmu_config *config, uint32_t max_faults)
{
	*model = (struct model){
		.config = *config,
		.counters.table_pages = 1,
		.max_faults = max_faults,
	};
	caches_init(model);
}

void model_free(struct model *model)
{
	caches_free(model);
	array_free(&model->table.leaves);
	array_free(&model->uses.list);
	array_free(&model->prefetches);
	array_free(&model->pins);
	array_free(&model->faults);
}

void model_set_config(struct model *model, const struct linkmmu_config *config)
{
	caches_free(model);
	model->config = *config;
	caches_init(model);
	for (uint32_t i = config->stations; i < MODEL_STATIONS; i++)
		model->clocks.stations[i] = 0;
	uses_note_departure(&model->uses, whole_space);
}

void model_reset(struct model *model)
{
	size_t kept = offsetof(struct linkmmu_counters, requests);

	caches_free(model);
	caches_init(model);
	memset((char *)&model->counters + kept, 0, sizeof(model->counters) - kept);
	model->clocks = (struct clocks){};
	model->uses.list.count = 0;
	model->faults.count = 0;
}

static uint64_t time_of(const struct model *model, uint32_t flags, uint64_t time)
{
	return flags & LINKMMU_MAP_NOW ? model->clocks.file : time;
}

static enum linkmmu_reason check_command(const struct model *model, struct range range,
					 uint64_t time)
{
	if (range_end(range) > LINKMMU_WHOLE_SPACE)
		return LINKMMU_ERR_NPA_RANGE;
	return time < model->clocks.file ? LINKMMU_ERR_TIME_BACKWARDS : LINKMMU_OK;
}

static struct time_bounds drop_range(struct model *model, struct range range)
{
	uint64_t now = model->clocks.file;

	for (int i = 0; i < MODEL_STATIONS; i++)
		cache_invalidate(&model->l1[i].tlb, range, now);
	cache_invalidate(&model->l2.tlb, range, now);
	for (int i = 0; i < LINKMMU_WALK_CACHES; i++)
		cache_invalidate(&model->walk_caches[i], range, now);
	model->counters.invalidations++;
	return uses_bounds(&model->uses, range, now + model->config.invalidate_latency_ps);
}

/* @outdated is NULL after a map that replaces nothing. */
static struct time_bounds after_change(struct model *model, uint32_t flags, uint64_t time,
				       const struct range *outdated)
{
	model->clocks.file = time;
	model->counters.table_pages = table_pages(&model->table);
	model->counters.mapped_bytes = table_mapped_bytes(&model->table);
	if (model->config.flags & LINKMMU_CONFIG_FLUSH_ON_MAP)
		outdated = &whole_space;
	if (!outdated || (flags & LINKMMU_MAP_NO_INVALIDATE))
		return (struct time_bounds){ time, time };
	return drop_range(model, *outdated);
}

enum linkmmu_reason model_map(struct model *model, const struct linkmmu_map *map,
			      struct time_bounds *done)
{
	uint64_t time = time_of(model, map->flags, map->time_ps);
	struct range range = { map->npa, map->length };
	struct linkmmu_map sized = *map;
	enum linkmmu_reason reason;

	if (!sized.page_size)
		sized.page_size = model->config.page_size;
	reason = check_command(model, range, time);
	if (!reason)
		reason = table_map(&model->table, &sized);
	if (reason)
		return reason;
	model->counters.maps++;
	*done = after_change(model, map->flags, time,
			     map->flags & LINKMMU_MAP_REPLACE ? &range : NULL);
	return LINKMMU_OK;
}

enum linkmmu_reason model_unmap(struct model *model, struct linkmmu_unmap *unmap,
				struct time_bounds *done)
{
	uint64_t time = time_of(model, unmap->flags, unmap->time_ps);
	struct range range = { unmap->npa, unmap->length };
	enum linkmmu_reason reason;

	reason = check_command(model, range, time);
	if (!reason)
		reason = table_unmap(&model->table, range);
	if (reason)
		return reason;
	model->counters.unmaps++;
	unmap->unmapped_bytes = model->counters.mapped_bytes - table_mapped_bytes(&model->table);
	*done = after_change(model, unmap->flags, time, &range);
	return LINKMMU_OK;
}

enum linkmmu_reason model_invalidate(struct model *model,
				     const struct linkmmu_invalidate *invalidate,
				     struct time_bounds *done)
{
	uint64_t time = time_of(model, invalidate->flags, invalidate->time_ps);
	struct range range = { invalidate->npa, invalidate->length };
	enum linkmmu_reason reason = check_command(model, range, time);

	if (reason)
		return reason;
	model->clocks.file = time;
	*done = drop_range(model, range);
	return LINKMMU_OK;
}
