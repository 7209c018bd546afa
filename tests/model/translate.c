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

/* A miss that is ready for its level's MSHR at @ready. */
struct miss {
	struct level *level;
	uint64_t ready;
	struct booking mshr;
};

struct walk {
	struct booking walker;
	struct line *hits[LINKMMU_WALK_CACHES];
	int first_level;
	int last_level;
	uint64_t done;
};

static void find_mshr(struct miss *miss, uint64_t length, uint64_t until)
{
	miss->mshr = (struct booking){ .start = miss->ready };
	if (is_on(miss->level))
		miss->mshr = units_find(&miss->level->mshrs, miss->ready, length, until);
}

static void end_miss(struct model *model, const struct miss *miss, const struct request *request,
		     const struct translation *result)
{
	struct linkmmu_counters *counters = &model->counters;
	__u64 *waited = miss->level == &model->l2 ? &counters->l2_mshr_wait_ps :
						    &counters->l1_mshr_wait_ps;

	if (!is_on(miss->level))
		return;
	*waited += miss->mshr.start - miss->ready;
	units_book(&miss->level->mshrs, miss->mshr, result->done, model->clocks.file);
	if (result->outcome == LINKMMU_WALK && result->cause)
		return;
	cache_fill(&miss->level->tlb, (struct line){ .leaf = result->leaf,
						     .start = result->start,
						     .due = result->done,
						     .prefetch = request->prefetch });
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

uint64_t model_walk_time(const struct model *model, unsigned int reads)
{
	uint64_t time = reads * model->config.read_latency_ps;

	for (int level = 0; level < LINKMMU_WALK_CACHES; level++)
		if (model->config.pwc_entries[level])
			return time + model->config.pwc_latency_ps;
	return time;
}

static struct walk plan_walk(struct model *model, struct miss *miss, uint64_t npa)
{
	struct walk walk = { .last_level = table_last_level(&model->table, npa) };
	uint64_t cold = model_walk_time(model, walk.last_level + 1), until = 0;

	do {
		find_mshr(miss, cold, until);
		walk.walker = units_find(&model->walkers, miss->mshr.start, cold, 0);
		until = walk.walker.start + cold;
	} while (miss->mshr.gap && miss->mshr.gap->until < until);

	for (int level = 0; level < LINKMMU_WALK_CACHES; level++) {
		struct line *line = cache_lookup(&model->walk_caches[level], npa,
						 walk.walker.start);

		if (!line || line->due > walk.walker.start)
			continue;
		walk.hits[level] = line;
		if (level < walk.last_level)
			walk.first_level = level + 1;
	}
	walk.done = walk.walker.start +
		    model_walk_time(model, walk.last_level - walk.first_level + 1);
	return walk;
}

static struct translation make_walk(struct model *model, const struct miss *miss,
				    const struct walk *walk, const struct request *request)
{
	const struct leaf *leaf = table_find(&model->table, request->npa);
	struct translation result = {
		.outcome = LINKMMU_WALK,
		.start = walk->walker.start,
		.done = walk->done,
		.leaf = leaf ? *leaf : (struct leaf){},
		.cause = leaf ? check_rights(leaf, request->burst) : LINKMMU_CAUSE_UNMAPPED,
	};

	for (int level = 0; level < LINKMMU_WALK_CACHES; level++)
		if (walk->hits[level])
			model->counters.pwc_hits[level] += cache_hit(&model->walk_caches[level],
								     walk->hits[level],
								     result.start);
	for (int level = walk->first_level; level <= walk->last_level; level++) {
		struct line tag = { .leaf.page = entry_span(request->npa, level) };

		tag.due = result.start + model_walk_time(model, ++result.reads);
		if (level < walk->last_level)
			cache_fill(&model->walk_caches[level], tag);
	}
	units_book(&model->walkers, walk->walker, walk->done, model->clocks.file);
	model->counters.walker_wait_ps += result.start - miss->mshr.start;
	model->counters.walk_reads += result.reads;
	model->counters.prefetch_walks += request->burst->op == LINKMMU_OP_PREFETCH;
	end_miss(model, miss, request, &result);
	return result;
}

static struct translation use_line(struct model *model, struct level *level, struct line *line,
				   const struct request *request, uint64_t time)
{
	static const enum linkmmu_outcome outcomes[2][2] = {
		{ LINKMMU_L1_PENDING, LINKMMU_L1_HIT },
		{ LINKMMU_L2_PENDING, LINKMMU_L2_HIT },
	};

	model_note_found(model, request, line, time);
	return (struct translation){
		.outcome = outcomes[level == &model->l2][cache_hit(&level->tlb, line, time)],
		.done = max_u64(time + latency_of(level), line->due),
		.leaf = line->leaf,
		.cause = check_rights(&line->leaf, request->burst),
		.departed = line->gone,
	};
}

static struct translation ask_l2(struct model *model, const struct request *request, uint64_t time)
{
	struct line *line = cache_lookup(&model->l2.tlb, request->npa, time);
	struct miss miss = { .level = &model->l2, .ready = time + latency_of(&model->l2) };
	struct walk own;

	if (line && line->start <= miss.ready)
		return use_line(model, &model->l2, line, request, time);
	own = plan_walk(model, &miss, request->npa);
	if (line && (line->start <= own.walker.start || line->due <= own.done))
		return use_line(model, &model->l2, line, request, time);
	model_note_missed(model, request, &model->l2.tlb);
	return make_walk(model, &miss, &own, request);
}

static void prefetch_next_page(struct model *model, struct level *l1, struct range page,
			       uint64_t time)
{
	static const struct linkmmu_burst prefetch = { .op = LINKMMU_OP_PREFETCH };
	struct request request = { .burst = &prefetch, .npa = range_end(page) };
	struct miss miss = { .level = is_on(&model->l2) ? &model->l2 : l1, .ready = time };
	struct walk walk;

	if (!is_on(miss.level) || request.npa == LINKMMU_WHOLE_SPACE ||
	    cache_find(&miss.level->tlb, request.npa, time))
		return;
	model_begin_prefetch(model, &request);
	walk = plan_walk(model, &miss, request.npa);
	make_walk(model, &miss, &walk, &request);
	model_end_prefetch(model, &request);
}

static struct translation miss_l1(struct model *model, struct level *l1,
				  const struct request *request)
{
	struct miss miss = { .level = l1, .ready = request->arrival + latency_of(l1) };
	struct translation result;

	model_note_missed(model, request, &l1->tlb);
	find_mshr(&miss, 0, 0);
	result = ask_l2(model, request, miss.mshr.start);
	end_miss(model, &miss, request, &result);
	if (!strcmp(model->config.prefetcher, "next-page") && !result.cause &&
	    request->burst->op != LINKMMU_OP_PREFETCH)
		prefetch_next_page(model, l1, result.leaf.page,
				   miss.mshr.start + latency_of(&model->l2));
	return result;
}

struct translation model_translate(struct model *model, const struct request *request)
{
	struct level *l1 = &model->l1[request->burst->station];
	struct line *line;

	if (request->burst->flags & LINKMMU_BURST_SKIP_L1)
		return ask_l2(model, request, request->arrival);
	line = cache_lookup(&l1->tlb, request->npa, request->arrival);
	return line ? use_line(model, l1, line, request, request->arrival) :
		      miss_l1(model, l1, request);
}
