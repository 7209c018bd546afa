// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/jobs.h"

#include "experiment/schedule.h"

_Static_assert(SCENARIO_MAX_JOBS <= MAX_TENANTS, "each job is a tenant");

static uint32_t count_copies(const struct scenario_job *section)
{
	return section->gpus.count ? section->gpus.count / section->group : 1;
}

static const uint32_t *rank_gpus_of(const struct job_list *jobs, const struct scenario_job *section,
				    uint32_t copy)
{
	return section->gpus.count ? &section->gpus.items[copy * section->group] : jobs->first_gpus;
}

static int build_job(const struct job_list *jobs, struct built_job *job, uint32_t rounds,
		     struct error *error)
{
	struct experiment_spec *spec = &job->spec;
	uint32_t copies = count_copies(job->section);

	job->workloads = calloc(copies, sizeof(*job->workloads));
	job->replicas = calloc(copies, sizeof(*job->replicas));
	if (!job->workloads || !job->replicas)
		return error_no_memory(error);
	spec->request.settings = &spec->settings;
	spec->request.verify = spec->options.verify;
	spec->request.iterations = min_u64((uint64_t)rounds * experiment_iterations(spec),
					   2 * EXPERIMENT_MAX_ITERS);
	for (; job->nr_workloads < copies; job->nr_workloads++) {
		spec->request.rank_gpus = rank_gpus_of(jobs, job->section, job->nr_workloads);
		if (spec->build(&spec->request, &job->workloads[job->nr_workloads], error))
			return -1;
	}
	return 0;
}

static int init_replicas(const struct job_list *jobs, struct built_job *job, uint32_t pod_gpus,
			 struct error *error)
{
	uint32_t group = job->section->gpus.count ? job->section->group : 0;

	for (uint32_t copy = 0; copy < job->nr_workloads; copy++) {
		struct workload *workload = &job->workloads[copy];

		if (group && workload->graph.gpus != group)
			return error_bad_input(error,
					       "the workload is for %u GPUs, and the job has %u",
					       workload->graph.gpus, group);
		if (workload->graph.gpus > pod_gpus)
			return error_bad_input(error,
					       "the workload is for %u GPUs, and --gpus is %u",
					       workload->graph.gpus, pod_gpus);
		if (replica_init(&job->replicas[copy], workload, &job->spec,
				 rank_gpus_of(jobs, job->section, copy), pod_gpus, error))
			return -1;
	}
	return 0;
}

static struct tenant tenant_of(const struct built_job *job)
{
	const struct experiment_spec *spec = &job->spec;

	return (struct tenant){
		.spec = spec,
		.replicas = job->replicas,
		.nr_replicas = job->nr_workloads,
		.after = job->section->after,
		.loops = job->section->loops,
		.iterations = spec->warmup + (job->section->loops ? 1 : spec->iters),
		.warmup = spec->warmup,
	};
}

int jobs_init(struct job_list *jobs, struct scenario *scenario, const struct experiment_spec *spec,
	      struct pod *pod, struct error *error)
{
	uint32_t count = scenario->jobs.count, gpus = scenario->gpus;

	jobs->items = calloc(count, sizeof(*jobs->items));
	jobs->tenants = calloc(count, sizeof(*jobs->tenants));
	jobs->first_gpus = calloc(POD_MAX_GPUS, sizeof(*jobs->first_gpus));
	if (!jobs->items || !jobs->tenants || !jobs->first_gpus)
		return error_no_memory(error);
	for (uint32_t gpu = 0; gpu < POD_MAX_GPUS; gpu++)
		jobs->first_gpus[gpu] = gpu;

	array_for_each(section, &scenario->jobs) {
		struct built_job *job = &jobs->items[jobs->count++];

		job->section = section;
		if (spec->read_job(spec, scenario, section, &job->spec, error) ||
		    build_job(jobs, job, experiment_iterations(spec), error))
			return scenario_blame(scenario, section, section->run_line, error);
		gpus = spec->request.gpus ?: max_u64(gpus, job->workloads->graph.gpus);
	}
	for (uint32_t i = 0; i < count; i++) {
		struct built_job *job = &jobs->items[i];

		if (init_replicas(jobs, job, gpus, error))
			return scenario_blame(scenario, job->section, job->section->run_line,
					      error);
		jobs->tenants[i] = tenant_of(job);
	}
	*pod = (struct pod){ jobs->tenants, count, gpus, .is_scenario = true };
	return 0;
}

void jobs_free(struct job_list *jobs)
{
	for (uint32_t i = 0; i < jobs->count; i++) {
		struct built_job *job = &jobs->items[i];

		for (uint32_t copy = 0; copy < job->nr_workloads; copy++) {
			replica_free(&job->replicas[copy]);
			workload_free(&job->workloads[copy]);
		}
		free(job->replicas);
		free(job->workloads);
	}
	free(jobs->items);
	free(jobs->tenants);
	free(jobs->first_gpus);
}

static uint64_t mean_ps(struct time_sum sum)
{
	return sum.iterations ? (sum.ps + sum.iterations / 2) / sum.iterations : 0;
}

static void take_times(struct job_time times[PERIODS], const struct runner *runner)
{
	for (enum period period = 0; period < PERIODS; period++) {
		struct time_sum real = runner->sums[PASS_REAL][period];
		struct time_sum ideal = runner->sums[PASS_IDEAL][period];
		struct job_time *time = &times[period];

		/* A loop may have had time for a second iteration in only one of the passes. */
		if (real.iterations && !ideal.iterations)
			ideal = runner->sums[PASS_IDEAL][PERIOD_FIRST];
		time->ps = max_u64(time->ps, mean_ps(real));
		time->ideal_ps = max_u64(time->ideal_ps, min_u64(mean_ps(ideal), mean_ps(real)));
		time->iterations = max_u64(time->iterations, real.iterations);
	}
}

static bool take_result(struct job_result *result, const struct tenant *tenant, struct run *run)
{
	struct latencies latencies = {};
	bool fits = true;

	*result = (struct job_result){ .span.start_ps = UINT64_MAX };
	array_for_each(runner, &run->runners) {
		if (runner->tenant != tenant)
			continue;
		take_times(result->together, runner);
		run_result_add(&result->timed, &runner->timed_traffic);
		fits &= latencies_add(&latencies, &runner->timed_latencies);
		result->span.start_ps = min_u64(result->span.start_ps, runner->round.start_ps);
		result->span.end_ps = max_u64(result->span.end_ps, runner->round.end_ps);
	}
	result->timed.time_ps = result->together[PERIOD_TIMED].ps;
	result->timed.ideal_time_ps = result->together[PERIOD_TIMED].ideal_ps;
	run_result_take_tails(&result->timed, &latencies);
	latencies_free(&latencies);
	return fits;
}

int jobs_take_results(struct job_list *jobs, struct run *run, struct error *error)
{
	for (uint32_t i = 0; i < jobs->count; i++)
		if (!take_result(&jobs->items[i].result, &jobs->tenants[i], run))
			return error_no_memory(error);
	return 0;
}

static int run_alone(struct job_result *result, struct tenant tenant, uint32_t gpus,
		     const struct experiment_spec *spec, struct run_work *work, struct error *error)
{
	uint32_t laps = result->together[PERIOD_TIMED].iterations / spec->iters;
	uint32_t rounds = experiment_iterations(spec);
	struct run_options options = spec->options;
	struct pod pod = { &tenant, 1, gpus, .is_scenario = true };
	struct latencies latencies = {};
	struct run_result ignored;
	bool failed = false;
	struct run run;

	if (tenant.loops)
		tenant.iterations = tenant.warmup + laps;
	tenant.after = 0;
	tenant.loops = false;
	options.observer = NULL;
	options.verify = false;
	if (run_open(&run, &pod, &spec->settings, &options, error))
		return -1;
	run.work = *work;
	for (uint32_t round = 0; !failed && round < rounds; round++)
		failed = run_round(&run, round >= spec->warmup, &latencies, &ignored, error);
	array_for_each(runner, &run.runners)
		take_times(result->alone, runner);
	*work = run.work;
	latencies_free(&latencies);
	run_close(&run);
	return failed ? -1 : 0;
}

int jobs_run_alone(struct job_list *jobs, const struct pod *pod, const struct experiment_spec *spec,
		   struct run_work work, struct error *error)
{
	for (uint32_t i = 0; i < jobs->count; i++) {
		struct built_job *job = &jobs->items[i];

		if (run_alone(&job->result, jobs->tenants[i], pod->gpus, spec, &work, error))
			return error_context(error, "[%s] alone", job->section->name);
	}
	return 0;
}
