// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A scenario's file, the words of its jobs, and a run of those that are small. */
#include "cli/options/experiment.h"
#include "fuzz/fuzz.h"

#define SMALL_GPUS 8
#define SMALL_JOBS 4
#define SMALL_BYTES (16 << 10)
#define SMALL_ITERATIONS 3

/* Any words are read, but only the default settings and a small collective are run. */
static int read_small_job(const struct experiment_spec *whole, const struct scenario *scenario,
			  struct scenario_job *job, struct experiment_spec *spec,
			  struct error *error)
{
	if (job_read_spec(whole, scenario, job, spec, error))
		return -1;
	if (job->files.count || spec->build == workload_random)
		spec->build = workload_alltoall;
	spec->settings = whole->settings;
	spec->request.gpus = job->gpus.count ? job->group : 2;
	spec->request.size = min_u64(spec->request.size ?: SMALL_BYTES, SMALL_BYTES);
	spec->compute_ps = min_u64(spec->compute_ps, 1000 * PS_PER_NS);
	spec->iters = min_u64(spec->iters, SMALL_ITERATIONS);
	spec->warmup = min_u64(spec->warmup, 1);
	return 0;
}

static void check_job(const struct scenario *scenario, const struct scenario_job *job,
		      uint64_t *digest)
{
	bool is_taken[POD_MAX_GPUS] = {};

	require(*job->name && job->words.count);
	require(!job->gpus.count || (job->group > 1 && job->gpus.count % job->group == 0));
	digest_add_text(digest, job->name);
	digest_add(digest, job->after << 1 | job->loops);
	array_for_each(word, &job->words)
		digest_add_text(digest, *word);
	array_for_each(gpu, &job->gpus) {
		require(*gpu < scenario->gpus && !is_taken[*gpu]);
		is_taken[*gpu] = true;
		digest_add(digest, *gpu);
	}
}

static void check_order(const struct job_list *jobs)
{
	for (const struct built_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
		require(job->result.timed.time_ps && job->result.alone[PERIOD_TIMED].ps);
		for (uint32_t other = 0; other < jobs->count; other++)
			require(!(job->section->after >> other & 1) ||
				jobs->items[other].result.span.end_ps <= job->result.span.start_ps);
	}
}

static int run_small(const char *path, uint64_t *digest, struct error *error)
{
	struct experiment_spec spec = default_experiment(workload_scenario);
	struct experiment experiment;

	spec.request.path = path;
	spec.read_job = read_small_job;
	if (experiment_init(&experiment, &spec, error))
		return -1;
	if (experiment_run(&experiment, error))
		finding("the run failed: %s", error->message);
	check_order(&experiment.jobs);
	digest_add(digest, experiment.result.time_ps);
	experiment_free(&experiment);
	return 0;
}

int fuzz_scenario(const char *path, uint64_t *digest, struct error *error)
{
	struct scenario scenario;
	int result = scenario_read(&scenario, path, 0, error);
	bool is_small = scenario.gpus <= SMALL_GPUS && scenario.jobs.count <= SMALL_JOBS;

	for (size_t i = 0; !result && i < scenario.jobs.count; i++)
		check_job(&scenario, &scenario.jobs.items[i], digest);
	scenario_free(&scenario);
	return !result && is_small ? run_small(path, digest, error) : result;
}
