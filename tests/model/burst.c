// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The model's bursts: completions, faults and counters, one request after another. */
#include "model/model.h"

static const uint8_t status_of_cause[] = {
	[LINKMMU_CAUSE_NONE] = LINKMMU_STATUS_OKAY,
	[LINKMMU_CAUSE_UNMAPPED] = LINKMMU_STATUS_DECODE_ERROR,
	[LINKMMU_CAUSE_SOURCE] = LINKMMU_STATUS_PROTECTION_VIOLATION,
	[LINKMMU_CAUSE_RIGHTS] = LINKMMU_STATUS_PROTECTION_VIOLATION,
	[LINKMMU_CAUSE_NOT_PINNED] = LINKMMU_STATUS_TARGET_ABORT,
};

static bool is_stale(const struct model *model, const struct leaf *used, uint64_t npa)
{
	const struct leaf *live = table_find(&model->table, npa);

	return !live || !range_equal(live->page, used->page) || live->spa != used->spa ||
	       live->rights != used->rights || live->source != used->source;
}

static void note_use(struct model *model, const struct request *request,
		     const struct translation *result)
{
	bool skips_l1 = request->burst->flags & LINKMMU_BURST_SKIP_L1;

	uses_note(&model->uses, result->leaf.page, result->done);
	if (result->departed ||
	    (!model->config.l2.entries && (!model->config.l1.entries || skips_l1)))
		uses_note_departure(&model->uses, result->leaf.page);
}

static void translate(struct model *model, const struct request *request,
		      struct linkmmu_completion *completion)
{
	struct translation result = model_translate(model, request);

	completion->outcome = result.outcome;
	completion->done_ps = result.done;
	completion->reads = result.reads;
	completion->cause = result.cause;
	if (result.outcome == LINKMMU_WALK && result.cause)
		return;
	note_use(model, request, &result);
	if (!result.cause)
		completion->spa = result.leaf.spa + (request->npa - result.leaf.page.start);
	if (is_stale(model, &result.leaf, request->npa))
		completion->flags = LINKMMU_COMPLETION_STALE;
}

static void queue_fault(struct model *model, const struct request *request,
			const struct linkmmu_completion *completion)
{
	struct linkmmu_fault fault = {
		.sequence = model->counters.faults++,
		.time_ps = request->arrival,
		.npa = request->npa,
		.station = request->burst->station,
		.source = request->burst->source,
		.op = request->burst->op,
		.status = completion->status,
		.cause = completion->cause,
		.flags = completion->flags,
	};

	if (model->faults.count < model->max_faults)
		list_add(&model->faults, fault);
	else
		model->counters.faults_dropped++;
}

static void count(struct model *model, const struct request *request,
		  const struct linkmmu_completion *completion)
{
	struct linkmmu_counters *counters = &model->counters;

	if (request->burst->op == LINKMMU_OP_PREFETCH) {
		model_end_prefetch(model, request);
		return;
	}
	if (completion->cause)
		queue_fault(model, request, completion);
	if (completion->outcome == LINKMMU_UNTRANSLATED) {
		counters->untranslated++;
		return;
	}
	counters->requests++;
	counters->bytes += request->burst->bytes;
	counters->outcomes[completion->outcome]++;
	counters->latency_ps[completion->outcome] += completion->done_ps - request->arrival;
	counters->stale_uses += completion->flags == LINKMMU_COMPLETION_STALE;
}

static struct linkmmu_completion step(struct model *model, const struct linkmmu_burst *burst,
				      uint64_t first_arrival, uint32_t index)
{
	struct request request = {
		.burst = burst,
		.arrival = first_arrival + index * burst->interval_ps,
		.npa = burst->npa + (uint64_t)index * burst->bytes,
	};
	struct linkmmu_completion completion = { .arrival_ps = request.arrival, .count = 1 };

	if (burst->op == LINKMMU_OP_PREFETCH)
		model_begin_prefetch(model, &request);
	if (burst->flags & LINKMMU_BURST_PHYSICAL) {
		completion.outcome = LINKMMU_UNTRANSLATED;
		completion.done_ps = request.arrival;
		completion.spa = request.npa;
	} else {
		translate(model, &request, &completion);
	}
	if (!completion.cause && burst->data && !model_access(model, burst, index, completion.spa))
		completion.cause = LINKMMU_CAUSE_NOT_PINNED;
	completion.status = status_of_cause[completion.cause];
	count(model, &request, &completion);
	return completion;
}

uint64_t clocks_accept(struct clocks *clocks, const struct linkmmu_burst *burst)
{
	uint64_t *station = &clocks->stations[burst->station];

	if (burst->flags & LINKMMU_BURST_NOW)
		clocks->file = max_u64(clocks->file, *station);
	else
		clocks->file = burst->time_ps;
	*station = clocks->file + (burst->count - 1) * burst->interval_ps;
	return clocks->file;
}

static enum linkmmu_reason check(const struct model *model, const struct linkmmu_burst *burst)
{
	struct range page = table_page(&model->table, burst->npa);
	struct range touched = { burst->npa, (uint64_t)burst->count * burst->bytes };

	if (range_end(touched) > LINKMMU_WHOLE_SPACE)
		return LINKMMU_ERR_NPA_RANGE;
	if (!(burst->flags & LINKMMU_BURST_PHYSICAL) && !range_covers(page, touched))
		return LINKMMU_ERR_CROSSES_PAGE;
	if (burst->flags & LINKMMU_BURST_NOW)
		return LINKMMU_OK;
	if (burst->time_ps < model->clocks.file)
		return LINKMMU_ERR_TIME_BACKWARDS;
	if (burst->time_ps < model->clocks.stations[burst->station])
		return LINKMMU_ERR_STATION_BACKWARDS;
	return LINKMMU_OK;
}

enum linkmmu_reason model_burst(struct model *model, const struct linkmmu_burst *burst,
				struct linkmmu_completion *completions)
{
	enum linkmmu_reason reason = check(model, burst);
	uint64_t first_arrival;

	if (reason)
		return reason;
	first_arrival = clocks_accept(&model->clocks, burst);
	for (uint32_t i = 0; i < burst->count; i++)
		completions[i] = step(model, burst, first_arrival, i);
	return LINKMMU_OK;
}
