// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/tape.h"

/* In each state. Later ones are left out, which only makes the estimates rougher. */
#define MOST_CUES (1 << 21)

static void interrupt(struct tape *tape, enum cue_flags why)
{
	tape->next_flags |= why;
	tape->first_open = tape->cues.count;
}

/* Returns the cue that @burst only makes longer, or NULL. */
static struct cue *continued_cue(const struct tapes *tapes, struct tape *tape,
				 const struct linkmmu_burst *burst)
{
	size_t latest = tape->latest[burst->station];
	struct cue *cue = latest > tape->first_open ? &tape->cues.items[latest - 1] : NULL;

	if (!cue || !tapes->settings.mmu.l1.entries || burst->op == LINKMMU_OP_PREFETCH ||
	    cue->flags & CUE_PREFETCH || (burst->npa ^ cue->page) >> cue->page_shift ||
	    cue->requests > UINT32_MAX - burst->count)
		return NULL;
	return cue;
}

static bool record_burst(const struct tapes *tapes, struct tape *tape,
			 const struct linkmmu_burst *burst)
{
	uint64_t last_ps = burst->time_ps + (burst->count - 1) * burst->interval_ps, page_size;
	struct cue *cue;

	/* Less than the flight of a request that another's arrival has set off. */
	if (burst->time_ps > tape->last_ps + fabric_network_ps(&tapes->settings.fabric))
		interrupt(tape, CUE_AFTER_PAUSE);
	tape->last_ps = max_u64(tape->last_ps, last_ps);
	cue = continued_cue(tapes, tape, burst);
	if (cue) {
		cue->last_ps = last_ps;
		cue->requests += burst->count;
		return true;
	}
	cue = array_push(&tape->cues);
	if (!cue)
		return false;
	page_size = page_finder_size(&tapes->finder, tape->gpu, burst->npa);
	*cue = (struct cue){
		.first_ps = burst->time_ps,
		.last_ps = last_ps,
		.page = burst->npa & -page_size,
		.requests = burst->count,
		.interval_ps = min_u64(burst->interval_ps, UINT32_MAX),
		.station = burst->station,
		.page_shift = __builtin_ctzll(page_size),
		.flags = tape->next_flags | (burst->op == LINKMMU_OP_PREFETCH ? CUE_PREFETCH : 0) |
			 (burst->flags & LINKMMU_BURST_SKIP_L1 ? CUE_SKIPS_L1 : 0),
	};
	tape->next_flags = 0;
	tape->latest[burst->station] = tape->cues.count;
	return true;
}

static int record_batch(void *context, const struct observed_batch *batch, struct error *error)
{
	struct tapes *tapes = context;

	for (struct tape *tape = tapes->of; tape < tapes->of + tapes->count; tape++) {
		if (batch->network != tapes->network || batch->gpu != tape->gpu ||
		    tape->cues.count - tape->ends[STATE_FIRST] >= MOST_CUES)
			continue;
		if (batch->passing_map)
			interrupt(tape, CUE_AFTER_FLUSH);
		for (size_t i = 0; i < batch->nr_bursts; i++)
			if (!(batch->bursts[i].flags & LINKMMU_BURST_PHYSICAL) &&
			    !record_burst(tapes, tape, &batch->bursts[i]))
				return error_no_memory(error);
	}
	return 0;
}

static int begin_run(void *context, const struct placement *first, struct error *error)
{
	struct tapes *tapes = context;

	tapes->finder = page_finder_of(first, tapes->network);
	return 0;
}

static int end_state(void *context, enum state state, struct error *error)
{
	struct tapes *tapes = context;

	for (struct tape *tape = tapes->of; tape < tapes->of + tapes->count; tape++) {
		tape->ends[state] = tape->cues.count;
		interrupt(tape, CUE_AFTER_PAUSE);
	}
	return 0;
}

int tapes_init(struct tapes *tapes, const struct census *census, const struct settings *settings,
	       enum network network, struct error *error)
{
	*tapes = (struct tapes){
		.onlooker.observer = { .context = tapes,
				       .sees_nics = true,
				       .begin = begin_run,
				       .translated = record_batch },
		.onlooker.state_ended = end_state,
		.count = census->nr_busy_gpus,
		.settings = settings_of_network(settings, network),
		.network = network,
	};
	for (uint32_t i = 0; i < tapes->count; i++) {
		struct tape *tape = &tapes->of[i];

		tape->gpu = census->busy_gpus[i];
		tape->next_flags = CUE_AFTER_PAUSE;
		tape->latest = calloc(tapes->settings.mmu.stations, sizeof(*tape->latest));
		if (!tape->latest)
			return error_no_memory(error);
	}
	return 0;
}

void tapes_free(struct tapes *tapes)
{
	for (uint32_t i = 0; i < tapes->count; i++) {
		array_free(&tapes->of[i].cues);
		free(tapes->of[i].latest);
	}
	tapes->count = 0;
}
