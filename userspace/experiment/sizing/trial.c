// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/trial.h"

#include "experiment/fit.h"
#include "experiment/schedule.h"

/* Takes over what the copies of @tenant have counted. The slowest one decides. */
static bool measure_job(struct job_measure *job, struct run *run, const struct tenant *tenant,
			struct latencies *of_run)
{
	struct latencies own = {}, *latencies = run->pod.is_scenario ? &own : of_run;
	bool fits = true;

	array_for_each(runner, &run->runners) {
		struct time_sum *timed = &runner->sums[PASS_REAL][PERIOD_TIMED];

		if (runner->tenant != tenant)
			continue;
		job->transfer_ps = max_u64(job->transfer_ps,
					   runner->timed_transfer_ps / (timed->iterations ?: 1));
		fits &= latencies_add(&own, &runner->timed_latencies);
		latencies_free(&runner->timed_latencies);
		runner->timed_transfer_ps = 0;
		*timed = (struct time_sum){};
	}
	job->p99_ps = histogram_quantile(&latencies->translation, P99);
	latencies_free(&own);
	return fits;
}

static int run_state(struct trial *trial, enum state state, struct run *run, uint32_t rounds,
		     struct error *error)
{
	struct measure *measure = &trial->of[state];
	struct latencies latencies = {};
	int result = 0;

	for (uint32_t i = 0; !result && i < rounds; i++) {
		struct run_result one;

		result = run_round(run, true, &latencies, &one, error);
		measure->time_ps += one.time_ps;
		for (enum network network = 0; network < NETWORKS; network++) {
			const struct linkmmu_counters *counters = &one.counters_of[network];

			trial->has_queued[network] |= counters->l1_mshr_wait_ps ||
						      counters->l2_mshr_wait_ps ||
						      counters->walker_wait_ps;
		}
	}
	measure->time_ps = (measure->time_ps + rounds / 2) / max_u64(rounds, 1);
	for (uint32_t i = 0; !result && i < run->pod.nr_tenants; i++)
		if (!measure_job(&measure->jobs[i], run, &run->pod.tenants[i], &latencies))
			result = error_no_memory(error);
	latencies_free(&latencies);
	return result;
}

static int check_fit(struct experiment *experiment, const struct settings *settings,
		     struct error *error)
{
	struct settings own = experiment->plan.settings;
	int result;

	experiment->plan.settings = *settings;
	result = pod_check_fit(&experiment->plan, &experiment->pod, error);
	experiment->plan.settings = own;
	return result;
}

int trial_run(struct trial *trial, struct experiment *experiment, const struct settings *settings,
	      const struct trial_observer *observer, struct error *error)
{
	const uint32_t rounds[STATES] = { 1, experiment_iterations(&experiment->plan) - 1 };
	struct run_options options = experiment->plan.options;
	int result = 0;
	struct run run;

	*trial = (struct trial){};
	options.skips_ideal = true;
	options.observer = observer ? &observer->fabric : NULL;
	if (check_fit(experiment, settings, error) ||
	    run_open(&run, &experiment->pod, settings, &options, error))
		return -1;
	for (enum state state = 0; !result && state < STATES; state++) {
		result = run_state(trial, state, &run, rounds[state], error);
		if (!result && observer)
			result = observer->state_ended(observer->fabric.context, state, error);
	}
	run_close(&run);
	return result;
}

struct page_finder page_finder_of(const struct placement *first, enum network network)
{
	struct page_finder finder = { NULL, network, placement_page_size(first, network) };

	for (const struct placement *each = first; each; each = placement_next(each))
		if (placement_page_size(each, network) != finder.page_size)
			finder.mixed = first;
	return finder;
}

uint64_t page_finder_size(const struct page_finder *finder, uint32_t gpu, uint64_t npa)
{
	struct linkmmu_leaf leaf = { .size = sizeof(leaf), .npa = npa };

	if (!finder->mixed ||
	    linkmmu_get_leaf(placement_mmu_of(finder->mixed, gpu, finder->network), &leaf))
		return finder->page_size;
	return leaf.page_size;
}
