// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/record.h"

#include <string.h>

#include "util/macros.h"
#include "util/units.h"

/* Viewers round starts and lengths to nanoseconds, which must not make neighbours overlap. */
#define LANE_GAP_PS PS_PER_NS

#define NO_INTERVAL UINT32_MAX

static bool is_recorded(const struct record *record, uint32_t gpu)
{
	return gpu >= record->first_gpu && gpu < record->end_gpu;
}

static int too_many(const struct record *record, struct error *error)
{
	return error_bad_input(
		error, "a timeline holds up to %s transfers and walks, and this run has more; %s",
		format_grouped(RECORD_MAX_INTERVALS).text,
		record->end_gpu - record->first_gpu > 1 ?
			"keep one GPU's with --trace-gpu, or make the run smaller" :
			"use a smaller --size or a larger page_size");
}

/* A sum has one for all its terms. */
static bool has_interval(const struct record *record, const struct graph *graph, uint32_t number)
{
	const struct op *op = &graph->ops.items[number];

	if (!is_recorded(record, op->to.gpu))
		return false;
	return op->kind == OP_SUM ? number == graph_last_leg(graph, number) : op_is_remote(op);
}

int record_submitted(struct record *record, const struct submission *submission,
		     struct error *error)
{
	const struct graph *graph = submission->graph;

	for (size_t i = 0; i < graph->ops.count; i++) {
		const struct op *op = &graph->ops.items[i];
		struct interval interval = {
			.start_ps = UINT64_MAX,
			.bytes = op->bytes,
			.source = op->from.gpu,
			.members = op->legs,
			.op_kind = op->kind,
			.tenant = submission->tenant,
			.translated = submission->targets[i].translated,
		};
		struct interval_place place = { .gpu = NO_INTERVAL };
		struct track *track;

		if (has_interval(record, graph, i)) {
			if (++record->nr_transfers > RECORD_MAX_INTERVALS)
				return too_many(record, error);
			track = &record->tracks[op->to.gpu][INTERVAL_TRANSFER];
			place = (struct interval_place){ op->to.gpu, track->intervals.count };
			if (!array_append(&track->intervals, interval))
				return error_no_memory(error);
		}
		if (!array_append(&record->transfers, place))
			return error_no_memory(error);
	}
	return 0;
}

int record_init(struct record *record, uint32_t first_gpu, uint32_t end_gpu, struct error *error)
{
	*record = (struct record){
		.first_gpu = first_gpu,
		.end_gpu = end_gpu,
		.tracks = calloc(end_gpu + 1, sizeof(*record->tracks)),
	};
	return record->tracks ? 0 : error_no_memory(error);
}

void record_free(struct record *record)
{
	for (uint32_t gpu = 0; record->tracks && gpu < record->end_gpu; gpu++)
		for (int kind = 0; kind < INTERVAL_KINDS; kind++)
			array_free(&record->tracks[gpu][kind].intervals);
	free(record->tracks);
	array_free(&record->transfers);
}

/* @before is the number of requests of its burst that came before the one that walked. */
static int add_walk(struct record *record, const struct observed_batch *batch, uint64_t before,
		    const struct linkmmu_completion *done, struct error *error)
{
	const struct linkmmu_burst *burst = &batch->bursts[done->burst];
	struct interval interval = {
		.start_ps = done->arrival_ps,
		.end_ps = done->done_ps,
		.npa = burst->npa + before * burst->bytes,
		.source = burst->source,
		.station = burst->station,
		.reads = done->reads,
		.in_nic = batch->network == NETWORK_SCALE_OUT,
	};

	if (record->nr_transfers + ++record->nr_walks > RECORD_MAX_INTERVALS)
		return too_many(record, error);
	if (!array_append(&record->tracks[batch->gpu][INTERVAL_WALK].intervals, interval))
		return error_no_memory(error);
	return 0;
}

int record_translated(struct record *record, const struct observed_batch *batch,
		      struct error *error)
{
	uint32_t before = 0;

	if (!is_recorded(record, batch->gpu))
		return 0;
	for (size_t i = 0; i < batch->nr_completions; i++) {
		const struct linkmmu_completion *done = &batch->completions[i];
		const struct linkmmu_burst *burst = &batch->bursts[done->burst];

		if (done->outcome == LINKMMU_WALK && add_walk(record, batch, before, done, error))
			return -1;
		before = (before + done->count) % burst->count;
	}
	return 0;
}

void record_arrived(struct record *record, uint64_t op, uint32_t station, uint64_t left_ps,
		    uint64_t stored_ps)
{
	struct interval_place place = record->transfers.items[op];
	struct interval *interval;

	if (place.gpu == NO_INTERVAL)
		return;
	interval = &record->tracks[place.gpu][INTERVAL_TRANSFER].intervals.items[place.index];
	interval->start_ps = min_u64(interval->start_ps, left_ps);
	interval->end_ps = max_u64(interval->end_ps, stored_ps);
	interval->station = station;
}

/* Leaves no two that differ in doubt, since qsort() need not be stable. */
static int compare_starts(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return compare_u64(a->start_ps, b->start_ps)	   ?:
		       compare_u64(a->source, b->source)   ?:
		       compare_u64(a->npa, b->npa)	   ?:
		       compare_u64(a->station, b->station) ?:
		       compare_u64(a->end_ps, b->end_ps)   ?:
		       compare_u64(a->op_kind, b->op_kind) ?:
							     compare_u64(a->tenant, b->tenant);
}

static int compare_ends(const void *left, const void *right)
{
	const struct interval *const *a = left, *const *b = right;

	return compare_u64((*a)->end_ps, (*b)->end_ps);
}

static void assign_lanes(struct track *track, struct interval **by_end, bool *busy)
{
	size_t count = track->intervals.count;

	array_sort(&track->intervals, compare_starts);
	for (size_t i = 0; i < count; i++)
		by_end[i] = &track->intervals.items[i];
	qsort(by_end, count, sizeof(struct interval *), compare_ends);

	for (size_t i = 0, ended = 0; i < count; i++) {
		struct interval *interval = &track->intervals.items[i];

		while (ended < i && by_end[ended]->end_ps + LANE_GAP_PS <= interval->start_ps)
			busy[by_end[ended++]->lane] = false;
		interval->lane = (bool *)memchr(busy, false, count) - busy;
		busy[interval->lane] = true;
		track->lanes = max_u64(track->lanes, interval->lane + 1);
	}
}

static int lay_out(struct track *track, struct error *error)
{
	struct interval **by_end = calloc(track->intervals.count + 1, sizeof(struct interval *));
	bool *busy = calloc(track->intervals.count + 1, sizeof(*busy));
	int result = by_end && busy ? 0 : error_no_memory(error);

	if (!result && track->intervals.count)
		assign_lanes(track, by_end, busy);
	free(by_end);
	free(busy);
	return result;
}

int record_end(struct record *record, struct error *error)
{
	for (uint32_t gpu = record->first_gpu; gpu < record->end_gpu; gpu++) {
		struct track *tracks = record->tracks[gpu];

		if (lay_out(&tracks[INTERVAL_TRANSFER], error) ||
		    lay_out(&tracks[INTERVAL_WALK], error))
			return -1;
	}
	return 0;
}
