// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/runner.h"

int runner_init(struct runner *runner, const struct tenant *tenant, const struct replica *replica,
		const struct placement_request *request, struct error *error)
{
	const struct routine *routine = replica_routine(replica);
	size_t phases = routine->phases.count + 1, shapes = routine->shapes.count + 1;
	bool fits;

	*runner = (struct runner){
		.tenant = tenant,
		.shape_times = calloc(shapes, sizeof(*runner->shape_times)),
		.unmet = calloc(phases, sizeof(*runner->unmet)),
	};
	fits = runner->shape_times && runner->unmet;
	for (int pass = 0; pass < PASSES; pass++)
		fits &= !!(runner->spans[pass] = calloc(phases, sizeof(struct phase_span)));
	for (int period = 0; period < PERIOD_TIMED; period++)
		fits &= !!(runner->shape_costs[period] = calloc(shapes, sizeof(struct shape_cost)));
	return fits ? graph_cache_init(&runner->cache, replica, *request, error) :
		      error_no_memory(error);
}

void runner_free(struct runner *runner)
{
	graph_cache_free(&runner->cache);
	for (int pass = 0; pass < PASSES; pass++)
		free(runner->spans[pass]);
	for (int period = 0; period < PERIOD_TIMED; period++)
		free(runner->shape_costs[period]);
	latencies_free(&runner->latencies);
	latencies_free(&runner->timed_latencies);
	footprint_free(&runner->footprint);
	free(runner->shape_times);
	free(runner->unmet);
}

static enum period period_of(const struct runner *runner)
{
	return runner_iteration(runner) ? PERIOD_STEADY : PERIOD_FIRST;
}

int runner_count_graph(struct runner *runner, const struct cached_graph *cached,
		       const struct submission *submission, struct error *error)
{
	struct shape_cost *cost = &runner->shape_costs[period_of(runner)][cached->shape];
	struct run_result *traffic = &runner->traffic;
	uint64_t launched_ps = submission_launched_ps(submission, &runner->tenant->spec->settings);
	uint64_t pages;

	runner->transfer_ps += submission->end_ps - min_u64(submission->end_ps, launched_ps);
	traffic->bytes_sent += cached->bytes_sent;
	for (int kind = 0; kind < TRIP_KINDS; kind++) {
		trip_sums_add(&traffic->trips[kind], &submission->trips[kind]);
		traffic->requests_sent += submission->trips[kind].requests;
	}
	traffic->counters.requests += submission->trips[TRIPS_TRANSLATED].requests;
	for (int outcome = 0; outcome < LINKMMU_OUTCOMES; outcome++)
		traffic->counters.outcomes[outcome] += submission->outcomes[outcome];

	cost->walks += submission->outcomes[LINKMMU_WALK];
	cost->bytes_sent += cached->bytes_sent;
	if (!runner_routine(runner)->counts_pages)
		return 0;
	if (footprint_add(&runner->footprint, cached->graph, cached->targets,
			  &runner->tenant->spec->settings, &pages, error))
		return -1;
	cost->pages += pages;
	return 0;
}

/* Makes the spans count from the origin, and returns for how long any graph has run. */
static uint64_t count_spans(struct runner *runner, enum pass pass)
{
	const struct routine *routine = runner_routine(runner);
	struct shape_cost *costs = runner->shape_costs[period_of(runner)];
	struct phase_span *span = runner->spans[pass];
	uint64_t sum_ps = 0, counted_ps = 0;

	array_for_each(phase, &routine->phases) {
		uint64_t length_ps = span->end_ps - span->start_ps;
		uint64_t end_ps = span->end_ps - runner->origin_ps;

		*span++ = (struct phase_span){ end_ps - length_ps, end_ps };
		if (phase->shape == NO_SHAPE)
			continue;
		sum_ps += min_u64(length_ps, end_ps - min_u64(end_ps, counted_ps));
		counted_ps = max_u64(counted_ps, end_ps);
		costs[phase->shape].time_ps += pass == PASS_REAL ? length_ps : 0;
		costs[phase->shape].ideal_time_ps += pass == PASS_IDEAL ? length_ps : 0;
	}
	return sum_ps;
}

static void add_time(struct time_sum *sum, uint64_t ps)
{
	sum->ps += ps;
	sum->iterations++;
}

void runner_count_iteration(struct runner *runner, enum pass pass, bool is_timed)
{
	uint64_t time_ps = count_spans(runner, pass);

	if (runner_routine(runner)->times_compute)
		time_ps = runner->last_ps - runner->origin_ps;
	runner->time_ps[pass] = time_ps;
	add_time(&runner->sums[pass][period_of(runner)], time_ps);
	if (is_timed)
		add_time(&runner->sums[pass][PERIOD_TIMED], time_ps);
	runner->timed_transfer_ps += is_timed ? runner->transfer_ps : 0;
	runner->transfer_ps = 0;
}
