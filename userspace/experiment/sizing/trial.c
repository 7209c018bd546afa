// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/trial.h"

#include "experiment/schedule.h"
#include "experiment/sizing/bursts.h"

/* Fitted to CPU times, with a burst that hits its L1 as 1. */
#define WORK_PER_PACKET 4
#define WORK_PER_OP 8

static const uint8_t work_per_outcome[LINKMMU_OUTCOMES] = {
	[LINKMMU_L2_HIT] = 2,
	[LINKMMU_L2_PENDING] = 2,
	[LINKMMU_WALK] = 5,
};

/* Observes the fabric, whose workers may count at once. */
struct work_counter {
	const struct trial_options *options;
	const struct settings *settings;

	atomic_ullong done;
	atomic_ullong merged_away;
	bool has_gangs;
};

static int begin_run(void *context, const struct placement *first, struct error *error)
{
	const struct trial_observer *observer = ((struct work_counter *)context)->options->observer;

	return observer ? observer->begin(observer->context, first, error) : 0;
}

static int count_ops(void *context, const struct submission *submission, struct error *error)
{
	struct work_counter *counter = context;

	counter->done += WORK_PER_OP * submission->graph->ops.count;
	counter->has_gangs |= submission->graph->sender.has_gangs;
	return 0;
}

static void count_work(struct work_counter *counter, const struct observed_batch *batch)
{
	uint64_t done = 0, merged_away = 0;

	for (size_t i = 0; i < batch->nr_bursts; i++) {
		const struct linkmmu_burst *burst = &batch->bursts[i];
		bool is_stripe = i && burst->time_ps == burst[-1].time_ps &&
				 burst->source == burst[-1].source;
		uint64_t work = 1 + (is_stripe ? 0 : WORK_PER_PACKET);

		done += work;
		merged_away += work * (burst_turns(burst, batch->network, counter->settings) - 1);
	}
	for (size_t i = 0; i < batch->nr_completions; i++)
		if (batch->completions[i].outcome != LINKMMU_UNTRANSLATED)
			done += work_per_outcome[batch->completions[i].outcome];
	counter->done += done;
	counter->merged_away += merged_away;
}

static int observe_batch(void *context, const struct observed_batch *batch, struct error *error)
{
	struct work_counter *counter = context;
	const struct trial_options *options = counter->options;
	const struct trial_observer *observer = options->observer;

	count_work(counter, batch);
	if (*options->stop || (options->most_work && counter->done > options->most_work))
		return error_failed(error, "interrupted");
	return observer ? observer->translated(observer->context, batch, error) : 0;
}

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

static int run_states(struct trial *trial, const struct experiment *experiment,
		      const struct run_options *options, const struct trial_observer *observer,
		      struct error *error)
{
	const uint32_t rounds[STATES] = { 1, experiment_iterations(&experiment->spec) - 1 };
	int result = 0;
	struct run run;

	if (run_open(&run, &experiment->pod, &experiment->spec.settings, options, error))
		return -1;
	for (enum state state = 0; !result && state < STATES; state++) {
		result = run_state(trial, state, &run, rounds[state], error);
		if (!result && observer)
			result = observer->state_ended(observer->context, state, error);
	}
	run_close(&run);
	return result;
}

int trial_run(struct trial *trial, const struct experiment *experiment,
	      const struct trial_options *options, struct error *error)
{
	const struct settings *settings = &experiment->spec.settings;
	struct work_counter counter = {
		.options = options,
		.settings = settings,
		.done = (uint64_t)WORK_PER_STATION * experiment->pod.gpus * settings->mmu.stations,
	};
	struct observer observer = {
		.context = &counter,
		.sees_nics = true,
		.allows_merging = !options->keeps_turns,
		.begin = begin_run,
		.submitted = count_ops,
		.translated = observe_batch,
	};
	struct run_options run_options = experiment->spec.options;
	int result;

	run_options.skips_ideal = true;
	run_options.observer = &observer;
	run_options.workers = run_options.workers ? options->cpus : 0;
	run_options.most_workers = options->cpus;
	*trial = (struct trial){};
	result = run_states(trial, experiment, &run_options, options->observer, error);
	trial->has_gangs = counter.has_gangs;
	trial->work = (struct work){ counter.done, counter.done + counter.merged_away };
	return result;
}
