// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/experiment.h"

#include "config/affinity.h"
#include "experiment/fit.h"
#include "experiment/schedule.h"

/* The real one and the ideal one, of all jobs together and of each alone. */
#define SCENARIO_PASSES 4

#define HOT_LINK_IMBALANCE 1.25

/* Before the phases that have a graph. */
static uint64_t mean_compute_ps(const struct routine *routine)
{
	__uint128_t sum_ps = 0;
	uint64_t count = 0;

	array_for_each(phase, &routine->phases) {
		sum_ps += phase->shape == NO_SHAPE ? 0 : phase->compute_ps;
		count += phase->shape != NO_SHAPE;
	}
	return sum_ps / max_u64(count, 1);
}

static int add_tenants(struct experiment *experiment, struct error *error)
{
	struct scenario *scenario = workload_as_scenario(&experiment->workload);
	const uint32_t *rank_gpus = experiment->spec.request.rank_gpus;
	uint32_t gpus;

	if (scenario && rank_gpus)
		return error_bad_input(error, "ranks: a scenario gives each job its own gpus");
	if (scenario) {
		if (jobs_init(&experiment->jobs, scenario, &experiment->spec, &experiment->pod,
			      error))
			return -1;
		experiment->workload.graph.gpus = experiment->workload.ranks = experiment->pod.gpus;
		return 0;
	}
	if (affinity_size_pod(&experiment->spec.settings, experiment->workload.ranks, &gpus, error))
		return -1;
	experiment->tenant = (struct tenant){
		.spec = &experiment->spec,
		.replicas = &experiment->replica,
		.nr_replicas = 1,
		.iterations = 1,
	};
	experiment->pod = (struct pod){ &experiment->tenant, 1, gpus, false };
	return replica_init(&experiment->replica, &experiment->workload, &experiment->spec,
			    rank_gpus, gpus, error);
}

int experiment_init(struct experiment *experiment, const struct experiment_spec *spec,
		    struct error *error)
{
	*experiment = (struct experiment){ .spec = *spec };
	experiment->spec.request.settings = &experiment->spec.settings;
	experiment->spec.request.rank_gpus = NULL;
	experiment->spec.request.verify = spec->options.verify;
	experiment->spec.request.iterations = experiment_iterations(spec);
	if (!affinity_is_packed(&spec->settings.affinity))
		experiment->spec.request.rank_gpus = experiment->rank_gpus;
	if (affinity_assign(&spec->settings, experiment->rank_gpus, error) ||
	    spec->build(&experiment->spec.request, &experiment->workload, error))
		return -1;
	if (experiment->workload.routine.ops && !spec->replaces_compute)
		experiment->spec.compute_ps = mean_compute_ps(&experiment->workload.routine);
	/* A workload that takes no size has rounded none. */
	if (!spec->request.size)
		experiment->spec.request.size = experiment->workload.size;
	if (!add_tenants(experiment, error))
		return 0;
	experiment_free(experiment);
	return -1;
}

int experiment_write_out(struct experiment *experiment, struct error *error)
{
	for_each_tenant(tenant, &experiment->pod)
		for_each_replica(replica, tenant)
			if (replica_write_out(replica, error))
				return -1;
	return 0;
}

static void forget_results(struct experiment *experiment)
{
	experiment->result = experiment->first = experiment->steady = (struct run_result){};
	free(experiment->first_shapes);
	free(experiment->steady_shapes);
	experiment->first_shapes = experiment->steady_shapes = NULL;
	free(experiment->last_phases.real);
	free(experiment->last_phases.ideal);
	experiment->last_phases = (struct phase_spans){};
	footprint_free(&experiment->footprint);
	evictions_free(&experiment->evictions);
}

void experiment_free(struct experiment *experiment)
{
	forget_results(experiment);
	jobs_free(&experiment->jobs);
	replica_free(&experiment->replica);
	workload_free(&experiment->workload);
}

/* An experiment while it runs. The latencies go with its results of the same names. */
struct running {
	struct experiment *experiment;
	struct run run;
	struct latencies iteration; /* the one at hand */
	struct latencies timed;
	struct latencies first;
	struct latencies steady;
};

static int run_iterations(struct running *running, struct error *error)
{
	struct experiment *experiment = running->experiment;
	const struct experiment_spec *spec = &experiment->spec;
	struct evictions *evictions = &experiment->evictions;
	uint32_t iterations = experiment_iterations(spec);

	running->run.work.all = iterations * pod_count_graphs(&experiment->pod) *
				(experiment->pod.is_scenario ? SCENARIO_PASSES : 1);
	if (experiment->pod.is_scenario && evictions_init(evictions, &running->run, error))
		return -1;
	for (uint32_t i = 0; i < iterations; i++) {
		struct run_result one;

		if (i == spec->warmup && evictions_read(evictions, &running->run, error))
			return -1;
		if (run_round(&running->run, i >= spec->warmup, &running->iteration, &one, error))
			return -1;
		run_result_add(i ? &experiment->steady : &experiment->first, &one);
		if (i >= spec->warmup)
			run_result_add(&experiment->result, &one);
		if (!latencies_add(i ? &running->steady : &running->first, &running->iteration) ||
		    (i >= spec->warmup && !latencies_add(&running->timed, &running->iteration)))
			return error_no_memory(error);
		latencies_free(&running->iteration);
	}
	if (evictions_read(evictions, &running->run, error))
		return -1;
	evictions_rank(evictions);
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

/* Takes them over from @runner. */
static void take_phases(struct experiment *experiment, struct runner *runner)
{
	uint32_t steady_iterations = experiment_iterations(&experiment->spec) - 1;

	experiment->first_shapes = runner->shape_costs[PERIOD_FIRST];
	experiment->steady_shapes = runner->shape_costs[PERIOD_STEADY];
	experiment->last_phases = (struct phase_spans){ runner->spans[PASS_REAL],
							runner->spans[PASS_IDEAL] };
	experiment->footprint = runner->footprint;
	for (size_t shape = 0; shape < runner_routine(runner)->shapes.count; shape++) {
		average(&experiment->steady_shapes[shape].time_ps, steady_iterations);
		average(&experiment->steady_shapes[shape].ideal_time_ps, steady_iterations);
	}
	runner->shape_costs[PERIOD_FIRST] = runner->shape_costs[PERIOD_STEADY] = NULL;
	runner->spans[PASS_REAL] = runner->spans[PASS_IDEAL] = NULL;
	runner->footprint = (struct footprint){};
}

int experiment_run(struct experiment *experiment, struct error *error)
{
	const struct experiment_spec *spec = &experiment->spec;
	uint32_t steady_iterations = experiment_iterations(spec) - 1;
	struct running running = { .experiment = experiment };
	bool failed;

	forget_results(experiment);
	if (pod_check_fit(&experiment->spec, &experiment->pod, error) ||
	    run_open(&running.run, &experiment->pod, &spec->settings, &spec->options, error))
		return -1;
	failed = run_iterations(&running, error) || run_finish(&running.run, error) ||
		 jobs_take_results(&experiment->jobs, &running.run, error);
	tiers_summarise(experiment->tiers, &running.run.topology, running.run.link_uses);
	take_phases(experiment, running.run.runners.items);
	run_close(&running.run);
	if (!failed && !spec->options.skips_ideal)
		failed = jobs_run_alone(&experiment->jobs, &experiment->pod, spec, running.run.work,
					error);

	latencies_free(&running.iteration);
	conclude(&experiment->result, &running.timed, spec->iters);
	conclude(&experiment->first, &running.first, 1);
	conclude(&experiment->steady, &running.steady, steady_iterations);
	return failed ? -1 : 0;
}

double experiment_imbalance(const struct experiment *experiment, const struct tier_use *tier)
{
	double used = (double)experiment->workload.ranks / experiment->pod.gpus;

	return used * (double)tier->most_busy_ps / (double)max_u64(tier->mean_busy_ps, 1);
}

const struct tier_use *experiment_hot_tier(const struct experiment *experiment)
{
	const struct tier_use *hot = experiment->tiers;

	for (const struct tier_use *tier = hot; tier < experiment->tiers + TIER_TO_SPINE; tier++)
		if (tier->most_busy_ps > hot->most_busy_ps)
			hot = tier;
	return experiment_imbalance(experiment, hot) >= HOT_LINK_IMBALANCE ? hot : NULL;
}
