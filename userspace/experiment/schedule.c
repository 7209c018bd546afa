// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Compute holds no resource, so its end is known as soon as its start is, and only graphs go to
 * the fabric. Each is submitted as soon as its start is known, however far off that is.
 *
 * Until a phase starts, its span holds the latest end of those that it waits for, and that of the
 * graphs among all before it, which is when it may be prepared.
 */
#include "experiment/schedule.h"

#include "experiment/active.h"
#include "experiment/solo.h"
#include "util/mix.h"

struct phase_ref {
	struct runner *runner;
	uint32_t phase;
};

ARRAY_STRUCT(phase_list, struct phase_ref);

struct round {
	struct run *run;
	bool is_timed;
	/* The real pass adds to these. */
	struct run_result *result;
	struct latencies *latencies;
	bool overlapped; /* some graph ran beside another */
};

/* Of one pass. */
struct scheduler {
	struct round *round;
	struct run *run;
	enum pass pass;
	struct fabric *fabric; /* once it is needed */
	struct phase_list ready; /* phases that wait for nothing more */
	struct phase_list due; /* those of them that have a graph */
	struct active_list in_flight;
	uint64_t origin_ps;
	uint32_t open_runners; /* that do not loop */
	uint64_t end_ps; /* of those */
	uint64_t ended_tenants; /* a bit for each */
	uint32_t ended_replicas[MAX_TENANTS];
	uint64_t tenant_end_ps[MAX_TENANTS];
	struct error *error;
};

/* In place of a phase: the end of an iteration. */
#define END_OF_ITERATION UINT32_MAX

static int enqueue(struct scheduler *scheduler, struct phase_list *list, struct runner *runner,
		   uint32_t phase)
{
	struct phase_ref ref = { runner, phase };

	return array_append(list, ref) ? 0 : error_no_memory(scheduler->error);
}

static int begin_iteration(struct scheduler *scheduler, struct runner *runner, uint64_t time_ps)
{
	const struct routine *routine = runner_routine(runner);

	runner->origin_ps = runner->last_ps = time_ps;
	runner->open_phases = routine->phases.count;
	runner->sends = false;
	for (uint32_t phase = 0; phase < routine->phases.count; phase++) {
		runner->spans[scheduler->pass][phase] = (struct phase_span){ time_ps, time_ps };
		runner->unmet[phase] = routine->phases.items[phase].end_wait -
				       routine_first_wait(routine, phase);
		if (!runner->unmet[phase] && enqueue(scheduler, &scheduler->ready, runner, phase))
			return -1;
	}
	return routine->phases.count ?
		       0 :
		       enqueue(scheduler, &scheduler->ready, runner, END_OF_ITERATION);
}

/* Begins those that have waited for no more than the tenant @last, or for none if that is 0. */
static int begin_tenants(struct scheduler *scheduler, uint64_t last)
{
	array_for_each(runner, &scheduler->run->runners) {
		uint64_t after = runner->tenant->after, time_ps = scheduler->origin_ps;

		if (after & ~scheduler->ended_tenants || (last && !(after & last)))
			continue;
		for (; after; after &= after - 1)
			time_ps = max_u64(time_ps,
					  scheduler->tenant_end_ps[__builtin_ctzll(after)]);
		if (scheduler->pass == PASS_REAL)
			runner->round.start_ps = time_ps - scheduler->origin_ps;
		if (begin_iteration(scheduler, runner, time_ps))
			return -1;
	}
	return 0;
}

static int end_runner(struct scheduler *scheduler, struct runner *runner)
{
	const struct tenant *tenant = runner->tenant;
	size_t number = tenant - scheduler->run->pod.tenants;
	uint64_t *end_ps = &scheduler->tenant_end_ps[number];

	if (scheduler->pass == PASS_REAL)
		runner->round.end_ps = runner->last_ps - scheduler->origin_ps;
	if (tenant->loops)
		return 0;
	scheduler->open_runners--;
	scheduler->end_ps = max_u64(scheduler->end_ps, runner->last_ps);
	*end_ps = max_u64(*end_ps, runner->last_ps);
	if (++scheduler->ended_replicas[number] < tenant->nr_replicas)
		return 0;
	scheduler->ended_tenants |= 1ULL << number;
	return begin_tenants(scheduler, 1ULL << number);
}

/* A loop that sends nothing would never let the fabric's time pass. */
static bool goes_on(const struct scheduler *scheduler, const struct runner *runner)
{
	if (runner->iterations < runner->tenant->iterations)
		return true;
	return runner->tenant->loops && runner->sends &&
	       (scheduler->open_runners || runner->last_ps < scheduler->end_ps);
}

static int take_traffic(struct scheduler *scheduler, struct runner *runner, bool is_timed)
{
	bool fits = true;

	run_result_add(scheduler->round->result, &runner->traffic);
	if (scheduler->run->pod.is_scenario) {
		if (is_timed)
			run_result_add(&runner->timed_traffic, &runner->traffic);
		fits = latencies_add(scheduler->round->latencies, &runner->latencies) &&
		       (!is_timed || latencies_add(&runner->timed_latencies, &runner->latencies));
		latencies_free(&runner->latencies);
	}
	runner->traffic = (struct run_result){};
	return fits ? 0 : error_no_memory(scheduler->error);
}

static int end_iteration(struct scheduler *scheduler, struct runner *runner)
{
	bool is_timed = scheduler->round->is_timed && runner->iterations >= runner->tenant->warmup;

	runner_count_iteration(runner, scheduler->pass, is_timed);
	if (scheduler->pass == PASS_REAL && take_traffic(scheduler, runner, is_timed))
		return -1;
	runner->iterations++;
	return goes_on(scheduler, runner) ? begin_iteration(scheduler, runner, runner->last_ps) :
					    end_runner(scheduler, runner);
}

static struct phase_span *span_of(const struct scheduler *scheduler, struct phase_ref ref)
{
	return &ref.runner->spans[scheduler->pass][ref.phase];
}

static const struct routine_phase *phase_of(struct phase_ref ref)
{
	return &runner_routine(ref.runner)->phases.items[ref.phase];
}

static int end_phase(struct scheduler *scheduler, struct phase_ref ref, uint64_t end_ps)
{
	struct runner *runner = ref.runner;
	const struct replica *replica = runner->cache.replica;
	struct phase_span *span = span_of(scheduler, ref);
	uint64_t quiet_ps = phase_of(ref)->shape == NO_SHAPE ? span->end_ps : end_ps;

	span->end_ps = end_ps;
	runner->last_ps = max_u64(runner->last_ps, end_ps);
	for (uint32_t i = replica->first_dependent[ref.phase];
	     i < replica->first_dependent[ref.phase + 1]; i++) {
		uint32_t phase = replica->dependents[i];

		span = &runner->spans[scheduler->pass][phase];
		span->start_ps = max_u64(span->start_ps, end_ps);
		span->end_ps = max_u64(span->end_ps, quiet_ps);
		if (!--runner->unmet[phase] && enqueue(scheduler, &scheduler->ready, runner, phase))
			return -1;
	}
	return --runner->open_phases ?
		       0 :
		       enqueue(scheduler, &scheduler->ready, runner, END_OF_ITERATION);
}

static uint64_t compute_ps_of(struct phase_ref ref)
{
	const struct experiment_spec *spec = ref.runner->tenant->spec;
	bool is_replaced = spec->replaces_compute || !runner_routine(ref.runner)->ops;

	return is_replaced && phase_of(ref)->shape != NO_SHAPE ? spec->compute_ps :
								 phase_of(ref)->compute_ps;
}

static int start_phase(struct scheduler *scheduler, struct phase_ref ref)
{
	struct phase_span *span;
	uint64_t compute_ps;

	if (ref.phase == END_OF_ITERATION)
		return end_iteration(scheduler, ref.runner);
	span = span_of(scheduler, ref);
	compute_ps = compute_ps_of(ref);
	if (compute_ps > LINKMMU_TIME_MAX || span->start_ps + compute_ps > LINKMMU_TIME_MAX)
		return error_failed(scheduler->error, "%s",
				    linkmmu_reason_text(LINKMMU_ERR_TIME_RANGE));
	if (phase_of(ref)->shape == NO_SHAPE)
		return end_phase(scheduler, ref, span->start_ps + compute_ps);
	span->start_ps += compute_ps;
	return enqueue(scheduler, &scheduler->due, ref.runner, ref.phase);
}

static void count_graph(struct scheduler *scheduler, const struct runner *runner)
{
	if (!runner->tenant->loops &&
	    (scheduler->pass == PASS_REAL || scheduler->run->pod.is_scenario))
		run_count_work(scheduler->run);
}

static int submit(struct scheduler *scheduler, struct phase_ref ref, bool is_alone)
{
	struct phase_span *span = span_of(scheduler, ref);
	struct run *run = scheduler->run;
	struct active_graph *active;
	struct submission *submission;

	scheduler->fabric = run_fabric(run, scheduler->pass, scheduler->error);
	active = scheduler->fabric ? active_create(&scheduler->in_flight, ref.runner, ref.phase,
						   scheduler->error) :
				     NULL;
	if (!active)
		return -1;
	submission = &active->submission;
	submission->prepare_ps = span->end_ps;
	submission->start_ps = span->start_ps;
	run_time_translation(run, scheduler->pass, submission);
	submission->seed = splitmix64(run->settings->mmu.seed, run->seeds[scheduler->pass]++);
	submission->runs_alone = is_alone;
	submission->tenant = ref.runner->tenant - run->pod.tenants;
	run->bytes = active->cached->bytes_sent;
	ref.runner->sends |= run->bytes;
	if (scheduler->pass == PASS_REAL) {
		submission->latencies = run->pod.is_scenario ? &ref.runner->latencies :
							       scheduler->round->latencies;
		if (active_prepare(active, &scheduler->in_flight, run, scheduler->error))
			return -1;
	}
	return fabric_submit(scheduler->fabric, submission, scheduler->error);
}

static struct shape_times *times_of(struct phase_ref ref)
{
	return &ref.runner->shape_times[phase_of(ref)->shape];
}

static int start_due(struct scheduler *scheduler)
{
	bool is_alone = scheduler->due.count == 1 && LIST_EMPTY(&scheduler->in_flight);
	struct phase_ref first = scheduler->due.items[0];
	uint64_t solo_ps = times_of(first)->latest.ps[scheduler->pass];
	size_t count = scheduler->due.count;

	scheduler->due.count = 0;
	scheduler->round->overlapped |= !is_alone;
	if (is_alone && solo_ps) {
		first.runner->sends = true;
		scheduler->run->seeds[scheduler->pass]++;
		count_graph(scheduler, first.runner);
		return end_phase(scheduler, first, span_of(scheduler, first)->start_ps + solo_ps);
	}
	for (size_t i = 0; i < count; i++)
		if (submit(scheduler, scheduler->due.items[i], is_alone))
			return -1;
	return 0;
}

static int conclude(struct scheduler *scheduler, struct active_graph *active, struct phase_ref ref)
{
	bool varies = replica_varies(ref.runner->cache.replica, phase_of(ref)->shape);
	const struct submission *submission = &active->submission;
	struct run *run = scheduler->run;

	if (scheduler->pass != PASS_REAL) {
		if (submission->runs_alone && !varies)
			times_of(ref)->latest.ps[scheduler->pass] = submission->end_ps -
								    submission->start_ps;
		return 0;
	}
	if (LIST_FIRST(&scheduler->in_flight) == active && !LIST_NEXT(active, others))
		run_take_link_uses(run, scheduler->round->result);
	if (active_conclude(active, run, scheduler->error))
		return -1;
	/* A scenario's other passes come only after many more iterations. */
	if (!submission->runs_alone || run->options.skips_ideal || run->pod.is_scenario)
		return 0;
	return solo_find_times(run, submission, varies, times_of(ref), scheduler->error);
}

static int await_graph(struct scheduler *scheduler)
{
	struct submission *submission = fabric_wait(scheduler->fabric, scheduler->error);
	struct active_graph *active;
	uint64_t end_ps;
	struct phase_ref ref;

	if (!submission)
		return -1;
	active = active_of(submission);
	ref = (struct phase_ref){ active->runner, active->phase };
	end_ps = submission->end_ps;
	if (conclude(scheduler, active, ref))
		return -1;
	active_destroy(active);
	count_graph(scheduler, ref.runner);
	return end_phase(scheduler, ref, end_ps);
}

static int run_phases(struct scheduler *scheduler)
{
	for (;;) {
		while (scheduler->ready.count)
			if (start_phase(scheduler,
					scheduler->ready.items[--scheduler->ready.count]))
				return -1;
		if (!scheduler->due.count && LIST_EMPTY(&scheduler->in_flight))
			return 0;
		if (scheduler->due.count ? start_due(scheduler) : await_graph(scheduler))
			return -1;
	}
}

static int run_pass(struct round *round, enum pass pass, uint64_t *time_ps, struct error *error)
{
	struct run *run = round->run;
	struct scheduler scheduler = { round, run, pass, .error = error };
	uint64_t *clock_ps = &run->clock_ps[pass != PASS_REAL];
	int result;

	scheduler.origin_ps = *clock_ps;
	if (pass != PASS_REAL && run->reference)
		scheduler.origin_ps = max_u64(*clock_ps, fabric_now_ps(run->reference));
	array_for_each(runner, &run->runners) {
		runner->iterations = 0;
		scheduler.open_runners += !runner->tenant->loops;
	}
	result = begin_tenants(&scheduler, 0) ?: run_phases(&scheduler);
	*time_ps = run->pod.is_scenario ? scheduler.end_ps - scheduler.origin_ps :
					  run->runners.items->time_ps[pass];
	array_for_each(runner, &run->runners)
		*clock_ps = max_u64(*clock_ps, runner->last_ps);

	/* After a failure the fabric's tasks still point to these. */
	if (result)
		run_abandon_fabrics(run);
	while (!LIST_EMPTY(&scheduler.in_flight))
		active_destroy(LIST_FIRST(&scheduler.in_flight));
	array_free(&scheduler.ready);
	array_free(&scheduler.due);
	return result;
}

static int find_costs(struct round *round, struct error *error)
{
	struct run_result *result = round->result;
	uint64_t all_hits_ps;

	if (run_pass(round, PASS_IDEAL, &result->ideal_time_ps, error))
		return -1;
	/* As in solo.c, for graphs that overlap. */
	result->ideal_time_ps = min_u64(result->ideal_time_ps, result->time_ps);
	/* A scenario would need a whole third run for this. */
	if (round->run->pod.is_scenario)
		return 0;
	if (run_pass(round, PASS_ALL_HITS, &all_hits_ps, error))
		return -1;
	/* Each graph that ran alone has been held to its own real time already. */
	if (round->overlapped)
		all_hits_ps = min_u64(all_hits_ps, result->time_ps);
	result->hit_cost_ps = all_hits_ps - min_u64(all_hits_ps, result->ideal_time_ps);
	return 0;
}

int run_round(struct run *run, bool is_timed, struct latencies *latencies,
	      struct run_result *result, struct error *error)
{
	struct round round = {
		.run = run, .is_timed = is_timed, .result = result, .latencies = latencies
	};

	*result = (struct run_result){};
	if (run_pass(&round, PASS_REAL, &result->time_ps, error) ||
	    run_take_counters(run, result, error) ||
	    (!run->options.skips_ideal && find_costs(&round, error)))
		return -1;
	array_for_each(runner, &run->runners)
		runner->earlier_iterations = runner->sums[PASS_REAL][PERIOD_FIRST].iterations +
					     runner->sums[PASS_REAL][PERIOD_STEADY].iterations;
	return 0;
}
