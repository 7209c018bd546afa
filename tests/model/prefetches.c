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

void model_note_found(struct model *model, const struct request *request, const struct line *line,
		      uint64_t time)
{
	struct prefetch *prefetch;

	if (request->prefetch || !line->prefetch)
		return;
	prefetch = &model->prefetches.items[line->prefetch - 1];
	if (prefetch->used)
		return;
	prefetch->used = true;
	if (line->due <= time)
		model->counters.prefetch_useful++;
	else
		model->counters.prefetch_late++;
}

void model_note_missed(struct model *model, const struct request *request, struct cache *tlb)
{
	struct range byte = { request->npa, 1 };

	if (!request->prefetch)
		model->counters.prefetch_victims += cache_forget_displaced(tlb, byte);
}
