// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/experiment.h"

#include "experiment/fit.h"
#include "graph/staging/staging.h"

#define HOT_LINK_IMBALANCE 1.25

static int stage_workload(struct workload *workload, const struct experiment_plan *plan,
			  struct error *error)
{
	const struct settings *settings = &plan->settings;

	if (workload->phases.count)
		return staging_register(&workload->graph, settings, error);
	/* Rings, parts and streams are laid out by the transfers that use them. */
	if ((settings->staging.mode != STAGING_DIRECT || settings->layout != LAYOUT_SHARED ||
	     plan->options.warm != WARM_NONE) &&
	    workload_write_out(workload, error))
		return -1;
	return staging_apply(&workload->graph, settings, error);
}

int experiment_init(struct experiment *experiment, const struct experiment_plan *plan,
		    struct error *error)
{
	*experiment = (struct experiment){ .plan = *plan };
	experiment->plan.request.settings = &experiment->plan.settings;
	experiment->plan.request.verify = plan->options.verify;
	experiment->plan.request.iterations = experiment_iterations(plan);
	if (plan->build(&experiment->plan.request, &experiment->workload, error))
		return -1;
	if (experiment->workload.phases.count && !plan->replaces_compute)
		experiment->plan.compute_ps = experiment->workload.phases.mean_compute_ps;
	/* A workload that takes no size has rounded none. */
	if (!plan->request.size)
		experiment->plan.request.size = experiment->workload.size;
	if (!stage_workload(&experiment->workload, plan, error))
		return 0;
	workload_free(&experiment->workload);
	return -1;
}

static void forget_results(struct experiment *experiment)
{
	experiment->result = experiment->first = experiment->steady = (struct run_result){};
	free(experiment->first_phases);
	free(experiment->steady_phases);
	experiment->first_phases = experiment->steady_phases = NULL;
	footprint_free(&experiment->footprint);
}

static int start_results(struct experiment *experiment, struct error *error)
{
	uint32_t phases = experiment->workload.phases.count;

	forget_results(experiment);
	if (!phases)
		return 0;
	experiment->first_phases = calloc(phases, sizeof(struct phase_cost));
	experiment->steady_phases = calloc(phases, sizeof(struct phase_cost));
	return experiment->first_phases && experiment->steady_phases ? 0 : error_no_memory(error);
}

void experiment_free(struct experiment *experiment)
{
	forget_results(experiment);
	workload_free(&experiment->workload);
}

/* An experiment while it runs. The latencies go with its results of the same names. */
struct trial {
	struct experiment *experiment;
	struct run run;
	struct latencies iteration; /* the one at hand */
	struct latencies timed;
	struct latencies first;
	struct latencies steady;
};

/* Adds the phase's result to @cost, and to that of its @iteration. */
static int run_phase(struct trial *trial, struct phase *phase, struct phase_cost *cost,
		     struct run_result *iteration, struct error *error)
{
	const struct experiment_plan *plan = &trial->experiment->plan;
	uint64_t compute_ps = plan->replaces_compute ? plan->compute_ps : phase->compute_ps;
	struct run_result one;
	uint64_t pages;

	if (staging_apply_to_phase(&phase->graph, &plan->settings, error) ||
	    run_graph(&trial->run, &phase->graph, compute_ps, &trial->iteration, &one, error) ||
	    footprint_add(&trial->experiment->footprint, &phase->graph, trial->run.targets.items,
			  plan->settings.mmu.page_size, &pages, error))
		return -1;
	cost->pages += pages;
	run_result_add(&cost->result, &one, &plan->settings);
	run_result_add(iteration, &one, &plan->settings);
	return 0;
}

static int run_iteration(struct trial *trial, uint32_t iteration, struct run_result *result,
			 struct error *error)
{
	struct experiment *experiment = trial->experiment;
	struct phase_cost *costs = iteration ? experiment->steady_phases : experiment->first_phases;
	const struct phases *phases = &experiment->workload.phases;

	if (!phases->count)
		return run_graph(&trial->run, &experiment->workload.graph,
				 experiment->plan.compute_ps, &trial->iteration, result, error);

	*result = (struct run_result){};
	for (uint32_t number = 0; number < phases->count; number++) {
		struct phase phase = {};
		bool failed;

		failed = phases->ops->build(phases->state, iteration, number, &phase, error) ||
			 run_phase(trial, &phase, &costs[number], result, error);
		graph_free(&phase.graph);
		if (failed)
			return -1;
	}
	return 0;
}

static int run_iterations(struct trial *trial, struct error *error)
{
	struct experiment *experiment = trial->experiment;
	const struct experiment_plan *plan = &experiment->plan;

	trial->run.graphs = (uint64_t)experiment_iterations(plan) *
			    (experiment->workload.phases.count ?: 1);
	for (uint32_t i = 0; i < experiment_iterations(plan); i++) {
		struct run_result one;

		if (run_iteration(trial, i, &one, error))
			return -1;
		run_result_add(i ? &experiment->steady : &experiment->first, &one, &plan->settings);
		if (i >= plan->warmup)
			run_result_add(&experiment->result, &one, &plan->settings);
		if (!latencies_add(i ? &trial->steady : &trial->first, &trial->iteration) ||
		    (i >= plan->warmup && !latencies_add(&trial->timed, &trial->iteration)))
			return error_no_memory(error);
		latencies_free(&trial->iteration);
	}
	return 0;
}

static void average(uint64_t *sum, uint32_t count)
{
	if (count)
		*sum = (*sum + count / 2) / count;
}

static void average_times(struct run_result *sum, uint32_t iterations)
{
	average(&sum->time_ps, iterations);
	average(&sum->ideal_time_ps, iterations);
	average(&sum->hit_cost_ps, iterations);
	for (int hop = 0; hop < CREDIT_HOPS; hop++)
		average(&sum->credit_wait_ps[hop], iterations);
}

static void conclude(struct run_result *sum, struct latencies *latencies, uint32_t iterations)
{
	average_times(sum, iterations);
	run_result_take_tails(sum, latencies);
	latencies_free(latencies);
}

int experiment_run(struct experiment *experiment, struct error *error)
{
	const struct experiment_plan *plan = &experiment->plan;
	uint32_t steady_iterations = experiment_iterations(plan) - 1;
	struct trial trial = { .experiment = experiment };
	bool failed;

	if (experiment_check_fit(experiment, error) || start_results(experiment, error) ||
	    run_open(&trial.run, &experiment->workload.graph, &plan->settings, &plan->options,
		     error))
		return -1;
	failed = run_iterations(&trial, error) || run_finish(&trial.run, error);
	tiers_summarise(experiment->tiers, &trial.run.topology, trial.run.link_uses);
	run_close(&trial.run);

	latencies_free(&trial.iteration);
	conclude(&experiment->result, &trial.timed, plan->iters);
	conclude(&experiment->first, &trial.first, 1);
	conclude(&experiment->steady, &trial.steady, steady_iterations);
	for (uint32_t i = 0; i < experiment->workload.phases.count; i++)
		average_times(&experiment->steady_phases[i].result, steady_iterations);
	return failed ? -1 : 0;
}

const struct tier_use *experiment_hot_tier(const struct experiment *experiment)
{
	const struct tier_use *hot = experiment->tiers;

	for (const struct tier_use *tier = hot; tier < experiment->tiers + MAX_TIERS; tier++)
		if (tier->most_busy_ps > hot->most_busy_ps)
			hot = tier;
	return tier_imbalance(hot) >= HOT_LINK_IMBALANCE ? hot : NULL;
}
