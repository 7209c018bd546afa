// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The fates of prefetches. Each has a record for good, and its lines carry that record's number. */
#include "model/model.h"

void model_begin_prefetch(struct model *model, struct request *request)
{
	list_add(&model->prefetches, (struct prefetch){});
	request->prefetch = model->prefetches.count;
}

void model_end_prefetch(struct model *model, const struct request *request)
{
	model->counters.prefetches++;
	if (!model->prefetches.items[request->prefetch - 1].brought_something)
		model->counters.prefetch_redundant++;
}

static void use(struct model *model, const struct line *line)
{
	struct prefetch *prefetch = &model->prefetches.items[line->prefetch - 1];

	if (prefetch->used)
		return;
	prefetch->used = true;
	if (line->held)
		model->counters.prefetch_useful++;
	else
		model->counters.prefetch_late++;
}

const struct line *model_look_up(struct model *model, struct cache *tlb,
				 const struct request *request, uint64_t time)
{
	const struct line *line = cache_lookup(tlb, request->npa, time);
	struct range byte = { request->npa, 1 };

	if (request->prefetch)
		return line;
	if (!line)
		model->counters.prefetch_victims += cache_forget_displaced(tlb, byte);
	else if (line->prefetch)
		use(model, line);
	return line;
}
