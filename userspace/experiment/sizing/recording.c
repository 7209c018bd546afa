// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/recording.h"

#include <string.h>

#include "experiment/sizing/reuse.h"

/* In each state. Later ones are left out, which only makes the estimates rougher. */
#define MOST_VISITS (1 << 21)

static void close_visits(struct recording *recording, enum visit_flags why)
{
	recording->next_flags |= why;
	recording->first_open = recording->visits.count;
}

/* Returns the visit that @burst only makes longer, or NULL. */
static struct visit *continued_visit(const struct recordings *recordings,
				     struct recording *recording, const struct linkmmu_burst *burst)
{
	size_t latest = recording->latest[burst->station];
	struct visit *visit = latest > recording->first_open ?
				      &recording->visits.items[latest - 1] :
				      NULL;

	if (!visit || !recordings->settings.mmu.l1.entries || burst->op == LINKMMU_OP_PREFETCH ||
	    visit->flags & VISIT_PREFETCH || (burst->npa ^ visit->page) >> visit->page_shift ||
	    visit->requests > UINT32_MAX - burst->count)
		return NULL;
	return visit;
}

static bool record_burst(const struct recordings *recordings, struct recording *recording,
			 const struct linkmmu_burst *burst)
{
	uint64_t last_ps = burst->time_ps + (burst->count - 1) * burst->interval_ps;
	uint64_t page_size = page_finder_size(&recordings->finder, recording->gpu, burst->npa);
	bool resumes = burst_resumes(burst, page_size, &recording->sources[burst->source]);
	struct visit *visit;

	/* Less than the flight of a request that another's arrival has set off. */
	if (burst->time_ps > recording->last_ps + fabric_network_ps(&recordings->settings.fabric))
		close_visits(recording, VISIT_AFTER_PAUSE);
	recording->last_ps = max_u64(recording->last_ps, last_ps);
	visit = continued_visit(recordings, recording, burst);
	if (visit) {
		visit->last_ps = last_ps;
		visit->requests += burst->count;
		return true;
	}
	visit = array_push(&recording->visits);
	if (!visit)
		return false;
	*visit = (struct visit){
		.first_ps = burst->time_ps,
		.last_ps = last_ps,
		.page = burst->npa & -page_size,
		.requests = burst->count,
		.interval_ps = min_u64(burst->interval_ps, UINT32_MAX),
		.station = burst->station,
		.turns = resumes ? burst_turns(burst, recordings->network, &recordings->settings) :
				   1,
		.page_shift = __builtin_ctzll(page_size),
		.flags = recording->next_flags | (resumes ? VISIT_RESUMES : 0) |
			 (burst->op == LINKMMU_OP_PREFETCH ? VISIT_PREFETCH : 0) |
			 (burst->flags & LINKMMU_BURST_SKIP_L1 ? VISIT_SKIPS_L1 : 0),
	};
	recording->next_flags = 0;
	recording->latest[burst->station] = recording->visits.count;
	return true;
}

static int record_batch(void *context, const struct observed_batch *batch, struct error *error)
{
	struct recordings *recordings = context;

	for (struct recording *recording = recordings->of;
	     recording < recordings->of + recordings->count; recording++) {
		if (batch->network != recordings->network || batch->gpu != recording->gpu ||
		    recording->visits.count - recording->ends[STATE_FIRST] >= MOST_VISITS)
			continue;
		if (batch->passing_map)
			close_visits(recording, VISIT_AFTER_FLUSH);
		for (size_t i = 0; i < batch->nr_bursts; i++)
			if (!(batch->bursts[i].flags & LINKMMU_BURST_PHYSICAL) &&
			    !record_burst(recordings, recording, &batch->bursts[i]))
				return error_no_memory(error);
	}
	return 0;
}

static int begin_run(void *context, const struct placement *first, struct error *error)
{
	struct recordings *recordings = context;

	recordings->finder = page_finder_of(first, recordings->network);
	return 0;
}

static int end_state(void *context, enum state state, struct error *error)
{
	struct recordings *recordings = context;

	for (struct recording *recording = recordings->of;
	     recording < recordings->of + recordings->count; recording++) {
		recording->ends[state] = recording->visits.count;
		close_visits(recording, VISIT_AFTER_PAUSE);
	}
	return 0;
}

int recordings_init(struct recordings *recordings, const struct usage *usage,
		    const struct settings *settings, enum network network, struct error *error)
{
	*recordings = (struct recordings){
		.observer = { begin_run, record_batch, end_state, recordings },
		.count = usage->nr_busy_gpus,
		.settings = settings_of_network(settings, network),
		.network = network,
	};
	for (uint32_t i = 0; i < recordings->count; i++) {
		struct recording *recording = &recordings->of[i];

		recording->gpu = usage->busy_gpus[i];
		recording->next_flags = VISIT_AFTER_PAUSE;
		recording->latest = calloc(recordings->settings.mmu.stations,
					   sizeof(*recording->latest));
		recording->sources = calloc(POD_MAX_GPUS, sizeof(*recording->sources));
		if (!recording->latest || !recording->sources)
			return error_no_memory(error);
	}
	return 0;
}

/* The most visits that a state takes to reach the last page that is new in it. */
static bool count_to_last_page(const struct recording *recording, size_t *count)
{
	struct reuse seen = {};
	bool fits = true;

	for (size_t i = 0, start = 0; fits && i < recording->visits.count; i++) {
		uint32_t distance;

		if (i == recording->ends[STATE_FIRST])
			start = i;
		fits = reuse_note(&seen, recording->visits.items[i].page / LINKMMU_PAGE_4K, 0, 0,
				  &distance);
		if (fits && distance == REUSE_COLD)
			*count = max_u64(*count, i + 1 - start);
	}
	reuse_free(&seen);
	return fits;
}

static bool shorten(struct recording *recording, size_t visits)
{
	size_t *ends = recording->ends, needed = 0, each, first, steady;

	if (!count_to_last_page(recording, &needed))
		return false;
	/* Twice, so that the last page is used again too. */
	each = max_u64(visits / STATES, 2 * needed);
	first = min_u64(each, ends[STATE_FIRST]);
	steady = min_u64(each, ends[STATE_STEADY] - ends[STATE_FIRST]);
	memmove(&recording->visits.items[first], &recording->visits.items[ends[STATE_FIRST]],
		steady * sizeof(struct visit));
	ends[STATE_FIRST] = first;
	ends[STATE_STEADY] = recording->visits.count = first + steady;
	return true;
}

bool recordings_shorten(struct recordings *recordings, size_t visits)
{
	for (uint32_t i = 0; i < recordings->count; i++)
		if (recordings->of[i].visits.count > visits && !shorten(&recordings->of[i], visits))
			return false;
	return true;
}

void recordings_free(struct recordings *recordings)
{
	for (uint32_t i = 0; i < recordings->count; i++) {
		array_free(&recordings->of[i].visits);
		free(recordings->of[i].latest);
		free(recordings->of[i].sources);
	}
	recordings->count = 0;
}
