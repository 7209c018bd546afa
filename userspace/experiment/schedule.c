// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Compute holds no resource, so its end is known as soon as its start is, and only graphs go to
 * the fabric. Each is submitted as soon as its start is known, however far off that is.
 *
 * Until a step starts, its span holds the latest end of those that it waits for, and that of the
 * graphs among all before it, which is when it may be prepared.
 */
#include "experiment/schedule.h"

#include "experiment/flight.h"
#include "experiment/solo.h"
#include "util/mix.h"

struct cue {
	struct player *player;
	uint32_t step;
};

ARRAY_STRUCT(cues, struct cue);

struct scheduler {
	struct schedule *schedule;
	struct run *run;
	enum pass pass;
	struct fabric *fabric; /* once it is needed */
	struct cues ready; /* steps that wait for nothing more */
	struct cues due; /* those of them that have a graph */
	struct flights flights;
	uint64_t origin_ps;
	uint32_t open_players; /* that do not loop */
	uint64_t end_ps; /* of those */
	uint64_t ended_tenants; /* a bit for each */
	uint32_t ended_replicas[MAX_TENANTS];
	uint64_t tenant_end_ps[MAX_TENANTS];
	struct error *error;
};

/* In place of a step: the end of an iteration. */
#define LAST_CUE UINT32_MAX

static int add_cue(struct scheduler *scheduler, struct cues *cues, struct player *player,
		   uint32_t step)
{
	struct cue cue = { player, step };

	return array_append(cues, cue) ? 0 : error_no_memory(scheduler->error);
}

static int begin_iteration(struct scheduler *scheduler, struct player *player, uint64_t time_ps)
{
	const struct routine *routine = player_routine(player);

	player->origin_ps = player->last_ps = time_ps;
	player->open_steps = routine->steps.count;
	player->sends = false;
	for (uint32_t step = 0; step < routine->steps.count; step++) {
		player->spans[scheduler->pass][step] = (struct step_span){ time_ps, time_ps };
		player->unmet[step] = routine->steps.items[step].end_wait -
				      routine_first_wait(routine, step);
		if (!player->unmet[step] && add_cue(scheduler, &scheduler->ready, player, step))
			return -1;
	}
	return routine->steps.count ? 0 : add_cue(scheduler, &scheduler->ready, player, LAST_CUE);
}

/* Begins those that have waited for no more than the tenant @last, or for none if that is 0. */
static int begin_tenants(struct scheduler *scheduler, uint64_t last)
{
	array_for_each(player, &scheduler->run->players) {
		uint64_t after = player->tenant->after, time_ps = scheduler->origin_ps;

		if (after & ~scheduler->ended_tenants || (last && !(after & last)))
			continue;
		for (; after; after &= after - 1)
			time_ps = max_u64(time_ps,
					  scheduler->tenant_end_ps[__builtin_ctzll(after)]);
		if (scheduler->pass == PASS_REAL)
			player->round.start_ps = time_ps - scheduler->origin_ps;
		if (begin_iteration(scheduler, player, time_ps))
			return -1;
	}
	return 0;
}

static int end_player(struct scheduler *scheduler, struct player *player)
{
	const struct tenant *tenant = player->tenant;
	size_t number = tenant - scheduler->run->cast.tenants;
	uint64_t *end_ps = &scheduler->tenant_end_ps[number];

	if (scheduler->pass == PASS_REAL)
		player->round.end_ps = player->last_ps - scheduler->origin_ps;
	if (tenant->loops)
		return 0;
	scheduler->open_players--;
	scheduler->end_ps = max_u64(scheduler->end_ps, player->last_ps);
	*end_ps = max_u64(*end_ps, player->last_ps);
	if (++scheduler->ended_replicas[number] < tenant->nr_replicas)
		return 0;
	scheduler->ended_tenants |= 1ULL << number;
	return begin_tenants(scheduler, 1ULL << number);
}

/* A loop that sends nothing would never let the fabric's time pass. */
static bool goes_on(const struct scheduler *scheduler, const struct player *player)
{
	if (player->iterations < player->tenant->iterations)
		return true;
	return player->tenant->loops && player->sends &&
	       (scheduler->open_players || player->last_ps < scheduler->end_ps);
}

static int take_traffic(struct scheduler *scheduler, struct player *player, bool is_timed)
{
	bool fits = true;

	run_result_add(scheduler->schedule->result, &player->traffic);
	if (scheduler->run->cast.is_scenario) {
		if (is_timed)
			run_result_add(&player->timed_traffic, &player->traffic);
		fits = latencies_add(scheduler->schedule->latencies, &player->latencies) &&
		       (!is_timed || latencies_add(&player->timed_latencies, &player->latencies));
		latencies_free(&player->latencies);
	}
	player->traffic = (struct run_result){};
	return fits ? 0 : error_no_memory(scheduler->error);
}

static int end_iteration(struct scheduler *scheduler, struct player *player)
{
	bool is_timed = scheduler->schedule->is_timed &&
			player->iterations >= player->tenant->warmup;

	player_count_iteration(player, scheduler->pass, is_timed);
	if (scheduler->pass == PASS_REAL && take_traffic(scheduler, player, is_timed))
		return -1;
	player->iterations++;
	return goes_on(scheduler, player) ? begin_iteration(scheduler, player, player->last_ps) :
					    end_player(scheduler, player);
}

static struct step_span *span_of(const struct scheduler *scheduler, struct cue cue)
{
	return &cue.player->spans[scheduler->pass][cue.step];
}

static const struct routine_step *step_of(struct cue cue)
{
	return &player_routine(cue.player)->steps.items[cue.step];
}

static int end_step(struct scheduler *scheduler, struct cue cue, uint64_t end_ps)
{
	struct player *player = cue.player;
	const struct replica *replica = player->stock.replica;
	struct step_span *span = span_of(scheduler, cue);
	uint64_t quiet_ps = step_of(cue)->shape == NO_SHAPE ? span->end_ps : end_ps;

	span->end_ps = end_ps;
	player->last_ps = max_u64(player->last_ps, end_ps);
	for (uint32_t i = replica->first_dependent[cue.step];
	     i < replica->first_dependent[cue.step + 1]; i++) {
		uint32_t step = replica->dependents[i];

		span = &player->spans[scheduler->pass][step];
		span->start_ps = max_u64(span->start_ps, end_ps);
		span->end_ps = max_u64(span->end_ps, quiet_ps);
		if (!--player->unmet[step] && add_cue(scheduler, &scheduler->ready, player, step))
			return -1;
	}
	return --player->open_steps ? 0 : add_cue(scheduler, &scheduler->ready, player, LAST_CUE);
}

static uint64_t compute_ps_of(struct cue cue)
{
	const struct experiment_plan *plan = cue.player->tenant->plan;
	bool is_replaced = plan->replaces_compute || !player_routine(cue.player)->ops;

	return is_replaced && step_of(cue)->shape != NO_SHAPE ? plan->compute_ps :
								step_of(cue)->compute_ps;
}

static int take_cue(struct scheduler *scheduler, struct cue cue)
{
	struct step_span *span;
	uint64_t compute_ps;

	if (cue.step == LAST_CUE)
		return end_iteration(scheduler, cue.player);
	span = span_of(scheduler, cue);
	compute_ps = compute_ps_of(cue);
	if (compute_ps > LINKMMU_TIME_MAX || span->start_ps + compute_ps > LINKMMU_TIME_MAX)
		return error_failed(scheduler->error, "%s",
				    linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE));
	if (step_of(cue)->shape == NO_SHAPE)
		return end_step(scheduler, cue, span->start_ps + compute_ps);
	span->start_ps += compute_ps;
	return add_cue(scheduler, &scheduler->due, cue.player, cue.step);
}

static void count_graph(struct scheduler *scheduler, const struct player *player)
{
	if (!player->tenant->loops &&
	    (scheduler->pass == PASS_REAL || scheduler->run->cast.is_scenario))
		run_count_work(scheduler->run);
}

static int submit(struct scheduler *scheduler, struct cue cue, bool is_alone)
{
	struct step_span *span = span_of(scheduler, cue);
	struct run *run = scheduler->run;
	struct flight *flight;
	struct job *job;

	scheduler->fabric = run_fabric(run, scheduler->pass, scheduler->error);
	flight = scheduler->fabric ? flight_create(&scheduler->flights, cue.player, cue.step,
						   scheduler->error) :
				     NULL;
	if (!flight)
		return -1;
	job = &flight->job;
	job->prepare_ps = span->end_ps;
	job->start_ps = span->start_ps;
	run_time_translation(run, scheduler->pass, job);
	job->seed = splitmix64(run->settings->mmu.seed, run->seeds[scheduler->pass]++);
	job->runs_alone = is_alone;
	job->tenant = cue.player->tenant - run->cast.tenants;
	run->bytes = flight->built->bytes_sent;
	cue.player->sends |= run->bytes;
	if (scheduler->pass == PASS_REAL) {
		job->latencies = run->cast.is_scenario ? &cue.player->latencies :
							 scheduler->schedule->latencies;
		if (flight_prepare(flight, &scheduler->flights, run, scheduler->error))
			return -1;
	}
	return fabric_submit(scheduler->fabric, job, scheduler->error);
}

static struct shape_times *times_of(struct cue cue)
{
	return &cue.player->shape_times[step_of(cue)->shape];
}

static int start_due(struct scheduler *scheduler)
{
	bool is_alone = scheduler->due.count == 1 && LIST_EMPTY(&scheduler->flights);
	struct cue first = scheduler->due.items[0];
	uint64_t solo_ps = times_of(first)->latest.ps[scheduler->pass];
	size_t count = scheduler->due.count;

	scheduler->due.count = 0;
	scheduler->schedule->overlapped |= !is_alone;
	if (is_alone && solo_ps) {
		first.player->sends = true;
		scheduler->run->seeds[scheduler->pass]++;
		count_graph(scheduler, first.player);
		return end_step(scheduler, first, span_of(scheduler, first)->start_ps + solo_ps);
	}
	for (size_t i = 0; i < count; i++)
		if (submit(scheduler, scheduler->due.items[i], is_alone))
			return -1;
	return 0;
}

static int conclude(struct scheduler *scheduler, struct flight *flight, struct cue cue)
{
	bool varies = replica_varies(cue.player->stock.replica, step_of(cue)->shape);
	const struct job *job = &flight->job;
	struct run *run = scheduler->run;

	if (scheduler->pass != PASS_REAL) {
		if (job->runs_alone && !varies)
			times_of(cue)->latest.ps[scheduler->pass] = job->end_ps - job->start_ps;
		return 0;
	}
	if (LIST_FIRST(&scheduler->flights) == flight && !LIST_NEXT(flight, others))
		run_take_link_uses(run, scheduler->schedule->result);
	if (flight_conclude(flight, run, scheduler->error))
		return -1;
	/* A scenario's other passes come only after many more iterations. */
	if (!job->runs_alone || run->options.skips_ideal || run->cast.is_scenario)
		return 0;
	return solo_find_times(run, job, varies, times_of(cue), scheduler->error);
}

static int await_flight(struct scheduler *scheduler)
{
	struct job *job = fabric_wait(scheduler->fabric, scheduler->error);
	struct flight *flight;
	uint64_t end_ps;
	struct cue cue;

	if (!job)
		return -1;
	flight = flight_of(job);
	cue = (struct cue){ flight->player, flight->step };
	end_ps = job->end_ps;
	if (conclude(scheduler, flight, cue))
		return -1;
	flight_destroy(flight);
	count_graph(scheduler, cue.player);
	return end_step(scheduler, cue, end_ps);
}

static int run_steps(struct scheduler *scheduler)
{
	for (;;) {
		while (scheduler->ready.count)
			if (take_cue(scheduler, scheduler->ready.items[--scheduler->ready.count]))
				return -1;
		if (!scheduler->due.count && LIST_EMPTY(&scheduler->flights))
			return 0;
		if (scheduler->due.count ? start_due(scheduler) : await_flight(scheduler))
			return -1;
	}
}

int schedule_pass(struct schedule *schedule, struct error *error)
{
	struct run *run = schedule->run;
	struct scheduler scheduler = { schedule, run, schedule->pass, .error = error };
	uint64_t *clock_ps = &run->clock_ps[schedule->pass != PASS_REAL];
	int result;

	scheduler.origin_ps = *clock_ps;
	if (schedule->pass != PASS_REAL && run->reference)
		scheduler.origin_ps = max_u64(*clock_ps, fabric_now_ps(run->reference));
	array_for_each(player, &run->players) {
		player->iterations = 0;
		scheduler.open_players += !player->tenant->loops;
	}
	result = begin_tenants(&scheduler, 0) ?: run_steps(&scheduler);
	schedule->time_ps = scheduler.end_ps - scheduler.origin_ps;
	array_for_each(player, &run->players)
		*clock_ps = max_u64(*clock_ps, player->last_ps);

	/* After a failure the fabric's tasks still point to these. */
	if (result)
		run_abandon_fabrics(run);
	while (!LIST_EMPTY(&scheduler.flights))
		flight_destroy(LIST_FIRST(&scheduler.flights));
	array_free(&scheduler.ready);
	array_free(&scheduler.due);
	return result;
}
