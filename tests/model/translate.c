// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The timing rules: one request's way through the L1, the L2 and the walker. */
#include <string.h>

#include "model/model.h"

static bool is_on(const struct level *level)
{
	return level->tlb.config.entries;
}

static uint64_t latency_of(const struct level *level)
{
	return is_on(level) ? level->tlb.config.latency_ps : 0;
}

/* Moves *@time on to when the earliest unit is free. The caller stores when it frees that. */
static uint64_t *take_unit(struct units *units, uint64_t *time, __u64 *waited)
{
	uint64_t *earliest = &units->free_at[0];

	for (uint32_t i = 1; i < units->count; i++)
		if (units->free_at[i] < *earliest)
			earliest = &units->free_at[i];
	if (*earliest > *time) {
		*waited += *earliest - *time;
		*time = *earliest;
	}
	return earliest;
}

static uint64_t *take_mshr(struct model *model, struct level *level, uint64_t *time)
{
	struct linkmmu_counters *counters = &model->counters;

	if (!is_on(level))
		return NULL;
	return take_unit(&level->mshrs, time,
			 level == &model->l2 ? &counters->l2_mshr_wait_ps :
					       &counters->l1_mshr_wait_ps);
}

static void end_miss(struct model *model, struct level *level, const struct request *request,
		     uint64_t *mshr, const struct translation *result)
{
	if (!mshr)
		return;
	*mshr = result->done;
	if (result->outcome == LINKMMU_WALK && result->cause)
		return;
	cache_fill(&level->tlb, &result->leaf, result->done, request->prefetch);
	if (request->prefetch)
		model->prefetches.items[request->prefetch - 1].brought_something = true;
}

static enum linkmmu_cause check_rights(const struct leaf *leaf, const struct linkmmu_burst *burst)
{
	unsigned int needed = LINKMMU_RIGHT_ATOMIC;

	if (burst->op == LINKMMU_OP_PREFETCH)
		return LINKMMU_CAUSE_NONE;
	if (leaf->source != LINKMMU_ANY_SOURCE && leaf->source != burst->source)
		return LINKMMU_CAUSE_SOURCE;
	if (burst->op == LINKMMU_OP_READ)
		needed = LINKMMU_RIGHT_READ;
	if (burst->op == LINKMMU_OP_WRITE)
		needed = LINKMMU_RIGHT_WRITE;
	return leaf->rights & needed ? LINKMMU_CAUSE_NONE : LINKMMU_CAUSE_RIGHTS;
}

/* Returns the first level that has to be read. */
static int probe_walk_caches(struct model *model, uint64_t npa, int last_level, uint64_t *time)
{
	bool any_on = false;
	int first_level = 0;

	for (int level = 0; level < LINKMMU_WALK_CACHES; level++) {
		const struct line *line = cache_lookup(&model->walk_caches[level], npa, *time);

		any_on |= model->config.pwc_entries[level] != 0;
		if (!line || !line->held)
			continue;
		model->counters.pwc_hits[level]++;
		if (level < last_level)
			first_level = level + 1;
	}
	if (any_on)
		*time += model->config.pwc_latency_ps;
	return first_level;
}

static struct translation walk(struct model *model, const struct request *request, uint64_t time)
{
	struct translation result = { .outcome = LINKMMU_WALK, .cause = LINKMMU_CAUSE_UNMAPPED };
	uint64_t *walker = take_unit(&model->walkers, &time, &model->counters.walker_wait_ps);
	const struct leaf *leaf = table_find(&model->table, request->npa);
	int last = table_last_level(&model->table, request->npa);

	for (int level = probe_walk_caches(model, request->npa, last, &time); level <= last;
	     level++) {
		struct leaf tag = { .page = entry_span(request->npa, level) };

		time += model->config.read_latency_ps;
		result.reads++;
		if (level < last)
			cache_fill(&model->walk_caches[level], &tag, time, 0);
	}
	*walker = time;
	result.done = time;
	model->counters.walk_reads += result.reads;
	model->counters.prefetch_walks += request->burst->op == LINKMMU_OP_PREFETCH;
	if (leaf) {
		result.leaf = *leaf;
		result.cause = check_rights(leaf, request->burst);
	}
	return result;
}

static struct translation walk_for(struct model *model, struct level *level,
				   const struct request *request, uint64_t time)
{
	uint64_t *mshr = take_mshr(model, level, &time);
	struct translation result = walk(model, request, time);

	end_miss(model, level, request, mshr, &result);
	return result;
}

static struct translation use_line(const struct line *line, const struct request *request,
				   enum linkmmu_outcome outcome, uint64_t looked_up)
{
	return (struct translation){
		.outcome = outcome,
		.done = line->held ? looked_up : max_u64(looked_up, line->due),
		.leaf = line->leaf,
		.cause = check_rights(&line->leaf, request->burst),
	};
}

static struct translation ask_l2(struct model *model, const struct request *request, uint64_t time)
{
	const struct line *line = model_look_up(model, &model->l2.tlb, request, time);
	uint64_t looked_up = time + latency_of(&model->l2);

	if (!line)
		return walk_for(model, &model->l2, request, looked_up);
	model->counters.l2_early_hits += line->held && line->due > time;
	return use_line(line, request, line->held ? LINKMMU_L2_HIT : LINKMMU_L2_PENDING, looked_up);
}

static void prefetch_next_page(struct model *model, struct level *l1, struct range page,
			       uint64_t time)
{
	static const struct linkmmu_burst prefetch = { .op = LINKMMU_OP_PREFETCH };
	struct request request = { .burst = &prefetch, .npa = range_end(page) };
	struct level *target = is_on(&model->l2) ? &model->l2 : l1;

	if (!is_on(target) || request.npa == LINKMMU_WHOLE_SPACE ||
	    cache_find(&target->tlb, request.npa))
		return;
	model_begin_prefetch(model, &request);
	walk_for(model, target, &request, time);
	model_end_prefetch(model, &request);
}

static struct translation miss_l1(struct model *model, struct level *l1,
				  const struct request *request, uint64_t time)
{
	uint64_t *mshr = take_mshr(model, l1, &time);
	struct translation result = ask_l2(model, request, time);

	end_miss(model, l1, request, mshr, &result);
	if (!strcmp(model->config.prefetcher, "next-page") && !result.cause &&
	    request->burst->op != LINKMMU_OP_PREFETCH)
		prefetch_next_page(model, l1, result.leaf.page, time + latency_of(&model->l2));
	return result;
}

struct translation model_translate(struct model *model, const struct request *request)
{
	struct level *l1 = &model->l1[request->burst->station];
	uint64_t looked_up = request->arrival + latency_of(l1);
	const struct line *line;

	if (request->burst->flags & LINKMMU_BURST_SKIP_L1)
		return ask_l2(model, request, request->arrival);
	line = model_look_up(model, &l1->tlb, request, request->arrival);
	if (!line)
		return miss_l1(model, l1, request, looked_up);
	return use_line(line, request, line->held ? LINKMMU_L1_HIT : LINKMMU_L1_PENDING, looked_up);
}
