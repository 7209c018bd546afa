// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/solo.h"

#include "util/mix.h"

/* Finds what @real takes in @pass, unless that is known. */
static int measure(struct run *run, const struct submission *real, enum pass pass,
		   struct solo_times *times, struct error *error)
{
	struct submission submission = {
		.graph = real->graph,
		.targets = real->targets,
		.ranges = real->ranges,
		.placement = real->placement,
		.seed = real->seed,
		.runs_alone = true,
	};
	struct fabric *fabric;

	/* Link errors fall differently each time. */
	if (times->ps[pass] && !(run->settings->fabric.ber > 0))
		return 0;
	fabric = run_fabric(run, pass, error);
	if (!fabric)
		return -1;
	run_time_translation(run, pass, &submission);
	submission.prepare_ps = submission.start_ps = fabric_now_ps(fabric);
	if (fabric_submit(fabric, &submission, error) || !fabric_wait(fabric, error))
		return -1;
	times->ps[pass] = submission.end_ps - submission.start_ps;
	return 0;
}

/* Of all that decides a submission's time. */
static uint64_t digest_of(const struct submission *submission)
{
	const struct sender *sender = &submission->graph->sender;
	uint64_t digest = splitmix64(sender->launch_ps + sender->has_own_launch,
				     sender->efficiency);

	for (size_t i = 0; i < submission->graph->ops.count; i++) {
		const struct op *op = &submission->graph->ops.items[i];
		uint64_t gpus = (uint64_t)op->from.gpu * POD_MAX_GPUS + op->to.gpu;

		digest = splitmix64(digest ^ op->bytes, gpus << 32 | op->channel);
		digest = splitmix64(digest ^ submission->targets[i].address,
				    op->legs << 8 | op->in_order << 7 | op->protocol << 4 |
					    op->kind);
	}
	array_for_each(edge, &submission->graph->dependencies)
		digest = splitmix64(digest ^ edge->before, edge->after);
	return digest;
}

static struct solo_times *recall(struct run *run, const struct submission *submission)
{
	uint64_t digest = digest_of(submission);
	struct memo *memo;

	for (memo = run->memos; memo < run->memos + RUN_MEMOS; memo++)
		if (memo->digest == digest)
			return &memo->times;
	memo = &run->memos[run->seeds[PASS_REAL] % RUN_MEMOS];
	*memo = (struct memo){ .digest = digest };
	return &memo->times;
}

/* Gangs move a time by more than hits add to it, so a run with hits alone would tell nothing. */
static bool can_time_hits(const struct submission *real)
{
	return !real->graph->sender.has_gangs;
}

int solo_find_times(struct run *run, const struct submission *real, bool varies,
		    struct shape_times *times, struct error *error)
{
	uint64_t time_ps = real->end_ps - real->start_ps, all_hits_ps, ideal_ps;
	struct submission hits = {};
	bool hits_take_time = run_time_translation(run, PASS_ALL_HITS, &hits);
	bool only_hit = real->outcomes[LINKMMU_L1_HIT] == real->trips[TRIPS_TRANSLATED].requests &&
			!real->uses;

	if (real->ideal_end_ps && run->topology.networks == 1) {
		ideal_ps = real->ideal_end_ps - real->start_ps;
		all_hits_ps = ideal_ps + hits.translation_ps[NETWORK_SCALE_UP];
	} else {
		struct solo_times unknown = {}, *known = &times->measured;

		/* A digest does not tell strands apart. */
		if (varies)
			known = real->graph->strands.count ? &unknown : recall(run, real);
		if (measure(run, real, PASS_IDEAL, known, error) ||
		    (!only_hit && hits_take_time && can_time_hits(real) &&
		     measure(run, real, PASS_ALL_HITS, known, error)))
			return -1;
		ideal_ps = known->ps[PASS_IDEAL];
		all_hits_ps = known->ps[PASS_ALL_HITS] ?:
				      ideal_ps + hits.translation_ps[NETWORK_SCALE_UP];
	}
	/* A delay can happen to ease a queue, but a pod without translation could wait too. */
	ideal_ps = min_u64(ideal_ps, time_ps);
	times->latest.ps[PASS_IDEAL] = ideal_ps;
	times->latest.ps[PASS_ALL_HITS] =
		max_u64(only_hit ? time_ps : min_u64(all_hits_ps, time_ps), ideal_ps);
	return 0;
}
