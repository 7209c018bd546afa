// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/player.h"

int player_init(struct player *player, const struct tenant *tenant, const struct replica *replica,
		const struct placement_request *pod, struct error *error)
{
	const struct routine *routine = replica_routine(replica);
	size_t steps = routine->steps.count + 1, shapes = routine->shapes.count + 1;
	bool fits;

	*player = (struct player){
		.tenant = tenant,
		.shape_times = calloc(shapes, sizeof(*player->shape_times)),
		.unmet = calloc(steps, sizeof(*player->unmet)),
	};
	fits = player->shape_times && player->unmet;
	for (int pass = 0; pass < PASSES; pass++)
		fits &= !!(player->spans[pass] = calloc(steps, sizeof(struct step_span)));
	for (int period = 0; period < PERIOD_TIMED; period++)
		fits &= !!(player->shape_costs[period] = calloc(shapes, sizeof(struct shape_cost)));
	return fits ? stock_init(&player->stock, replica, *pod, error) : error_no_memory(error);
}

void player_free(struct player *player)
{
	stock_free(&player->stock);
	for (int pass = 0; pass < PASSES; pass++)
		free(player->spans[pass]);
	for (int period = 0; period < PERIOD_TIMED; period++)
		free(player->shape_costs[period]);
	latencies_free(&player->latencies);
	latencies_free(&player->timed_latencies);
	footprint_free(&player->footprint);
	free(player->shape_times);
	free(player->unmet);
}

static enum period period_of(const struct player *player)
{
	return player_iteration(player) ? PERIOD_STEADY : PERIOD_FIRST;
}

int player_count_job(struct player *player, const struct built *built, const struct job *job,
		     struct error *error)
{
	struct shape_cost *cost = &player->shape_costs[period_of(player)][built->shape];
	struct run_result *traffic = &player->traffic;
	uint64_t launched_ps = job_launched_ps(job, &player->tenant->plan->settings);
	uint64_t pages;

	player->transfer_ps += job->end_ps - min_u64(job->end_ps, launched_ps);
	traffic->bytes_sent += built->bytes_sent;
	for (int kind = 0; kind < TRIP_KINDS; kind++) {
		trip_sums_add(&traffic->trips[kind], &job->trips[kind]);
		traffic->requests_sent += job->trips[kind].requests;
	}
	traffic->counters.requests += job->trips[TRIPS_TRANSLATED].requests;
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		traffic->counters.outcomes[outcome] += job->outcomes[outcome];

	cost->walks += job->outcomes[LINKMMU_WALK];
	cost->bytes_sent += built->bytes_sent;
	if (!player_routine(player)->counts_pages)
		return 0;
	if (footprint_add(&player->footprint, built->graph, built->targets,
			  player->tenant->plan->settings.mmu.page_size, &pages, error))
		return -1;
	cost->pages += pages;
	return 0;
}

/* Makes the spans count from the origin, and returns for how long any graph has run. */
static uint64_t count_spans(struct player *player, enum pass pass)
{
	const struct routine *routine = player_routine(player);
	struct shape_cost *costs = player->shape_costs[period_of(player)];
	struct step_span *span = player->spans[pass];
	uint64_t sum_ps = 0, counted_ps = 0;

	array_for_each(step, &routine->steps) {
		uint64_t length_ps = span->end_ps - span->start_ps;
		uint64_t end_ps = span->end_ps - player->origin_ps;

		*span++ = (struct step_span){ end_ps - length_ps, end_ps };
		if (step->shape == NO_SHAPE)
			continue;
		sum_ps += min_u64(length_ps, end_ps - min_u64(end_ps, counted_ps));
		counted_ps = max_u64(counted_ps, end_ps);
		costs[step->shape].time_ps += pass == PASS_REAL ? length_ps : 0;
		costs[step->shape].ideal_time_ps += pass == PASS_IDEAL ? length_ps : 0;
	}
	return sum_ps;
}

static void add_time(struct time_sum *sum, uint64_t ps)
{
	sum->ps += ps;
	sum->iterations++;
}

void player_count_iteration(struct player *player, enum pass pass, bool is_timed)
{
	uint64_t time_ps = count_spans(player, pass);

	if (player_routine(player)->times_compute)
		time_ps = player->last_ps - player->origin_ps;
	player->time_ps[pass] = time_ps;
	add_time(&player->sums[pass][period_of(player)], time_ps);
	if (is_timed)
		add_time(&player->sums[pass][PERIOD_TIMED], time_ps);
	player->timed_transfer_ps += is_timed ? player->transfer_ps : 0;
	player->transfer_ps = 0;
}
