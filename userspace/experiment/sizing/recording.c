// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/recording.h"

/* In each state. Later ones are left out, which only makes the estimates rougher. */
#define MOST_VISITS (1 << 21)

static void interrupt(struct recording *recording, enum visit_flags why)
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
	uint64_t last_ps = burst->time_ps + (burst->count - 1) * burst->interval_ps, page_size;
	struct visit *visit;

	/* Less than the flight of a request that another's arrival has set off. */
	if (burst->time_ps > recording->last_ps + fabric_network_ps(&recordings->settings.fabric))
		interrupt(recording, VISIT_AFTER_PAUSE);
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
	page_size = page_finder_size(&recordings->finder, recording->gpu, burst->npa);
	*visit = (struct visit){
		.first_ps = burst->time_ps,
		.last_ps = last_ps,
		.page = burst->npa & -page_size,
		.requests = burst->count,
		.interval_ps = min_u64(burst->interval_ps, UINT32_MAX),
		.station = burst->station,
		.page_shift = __builtin_ctzll(page_size),
		.flags = recording->next_flags |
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
			interrupt(recording, VISIT_AFTER_FLUSH);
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
		interrupt(recording, VISIT_AFTER_PAUSE);
	}
	return 0;
}

int recordings_init(struct recordings *recordings, const struct usage *usage,
		    const struct settings *settings, enum network network, struct error *error)
{
	*recordings = (struct recordings){
		.observer.fabric = { .context = recordings,
				     .sees_nics = true,
				     .begin = begin_run,
				     .translated = record_batch },
		.observer.state_ended = end_state,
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
		if (!recording->latest)
			return error_no_memory(error);
	}
	return 0;
}

void recordings_free(struct recordings *recordings)
{
	for (uint32_t i = 0; i < recordings->count; i++) {
		array_free(&recordings->of[i].visits);
		free(recordings->of[i].latest);
	}
	recordings->count = 0;
}
