// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/baseline.h"

/* Up to here, some hundredths of a second, the miss curves are from single turns, and exact. */
#define MOST_EXACT_WORK 500000

/* The unlimited design's MSHRs and walkers grow by this, until no miss waits for one. */
#define QUEUE_GROWTH 8

/* This and the next give the observer for a new run, or NULL after a failure. */
static const struct trial_observer *start_meter(struct variant *variant, enum network network,
						struct error *error)
{
	usage_meter_free(&variant->meter);
	usage_meter_init(&variant->meter, &variant->spec.settings, network);
	return &variant->meter.observer;
}

static const struct trial_observer *start_recordings(struct variant *variant, enum network network,
						     struct error *error)
{
	recordings_free(&variant->recordings);
	if (recordings_init(&variant->recordings, &variant->meter.of[STATE_STEADY],
			    &variant->spec.settings, network, error))
		return NULL;
	return &variant->recordings.observer;
}

static int run_observed(struct evaluator *evaluator, struct tried *tried,
			const struct trial_observer *(*start)(struct variant *variant,
							      enum network network,
							      struct error *error),
			bool merges, struct error *error)
{
	for (uint32_t i = 0; i < evaluator->nr_variants; i++) {
		evaluator->batch[i] = (struct evaluation){
			.variant = i,
			.design = tried->design,
			.options.observer = start(&evaluator->variants[i], evaluator->network,
						  error),
			.options.keeps_turns = !merges,
		};
		if (!evaluator->batch[i].options.observer)
			return -1;
	}
	if (evaluate_all(evaluator, evaluator->nr_variants, error))
		return -1;
	for (uint32_t i = 0; i < evaluator->nr_variants; i++)
		tried_take(tried, &evaluator->batch[i]);
	tried->cost = evaluator_cost(evaluator, &tried->design);
	return 0;
}

int baseline_run_own(struct evaluator *evaluator, struct tried *own, struct error *error)
{
	struct tried unmerged;
	struct work work;

	*own = (struct tried){ design_of(&evaluator->variants->spec.settings, evaluator->network),
			       .is_allowed = true };
	unmerged = *own;
	if (evaluator_check(evaluator, &own->design, error) ||
	    run_observed(evaluator, own, start_meter, true, error))
		return -1;
	work = tried_work(own);
	if (work_has_merged(work) && work.unmerged <= MOST_EXACT_WORK * evaluator->nr_variants &&
	    run_observed(evaluator, &unmerged, start_meter, false, error))
		return -1;
	for (uint32_t variant = 0; variant < evaluator->nr_variants; variant++)
		usage_meter_free(&evaluator->variants[variant].meter);
	return 0;
}

static struct demand find_demand(struct evaluator *evaluator)
{
	struct demand demand = {};

	for (uint32_t variant = 0; variant < evaluator->nr_variants; variant++) {
		const struct usage *usage = &evaluator->variants[variant].meter.of[STATE_STEADY];

		demand.station_pages = max_u64(demand.station_pages, usage->footprint.station);
		demand.gpu_pages = max_u64(demand.gpu_pages, usage->footprint.gpu);
		for (unsigned int level = 0; level < LINKMMU_WALK_CACHES; level++)
			demand.tables[level] = max_u64(demand.tables[level], usage->tables[level]);
	}
	return demand;
}

static bool has_queued(const struct tried *tried, enum network network)
{
	for (uint32_t i = 0; i < MAX_VARIANTS; i++)
		if (tried->trials[i].has_queued[network])
			return true;
	return false;
}

int baseline_run_unlimited(struct evaluator *evaluator, const struct tried *own, bool merges,
			   struct history *history, struct error *error)
{
	struct demand demand = find_demand(evaluator);
	struct tried unlimited = {};
	uint32_t queue = 1;

	do {
		unlimited.design = design_unlimited(&own->design, &demand, queue);
		queue *= QUEUE_GROWTH;
		if (evaluator_check(evaluator, &unlimited.design, error) ||
		    run_observed(evaluator, &unlimited, start_recordings, true, error))
			return error_context(error, "TLBs that hold every page");
	} while (has_queued(&unlimited, evaluator->network));

	history->unmerged = unlimited;
	if (!merges && work_has_merged(tried_work(&unlimited)) &&
	    run_observed(evaluator, &history->unmerged, start_recordings, false, error))
		return -1;
	if (!array_reserve(&history->tried, TRIED_OWN + 1))
		return error_no_memory(error);
	history->tried.items[TRIED_UNLIMITED] = unlimited;
	history->tried.items[TRIED_OWN] = *own;
	history->tried.count = TRIED_OWN + 1;
	return 0;
}
