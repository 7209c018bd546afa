// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/experiment.h"

int experiment_init(struct experiment *experiment, const struct experiment_plan *plan,
		    struct error *error)
{
	*experiment = (struct experiment){ .plan = *plan };
	experiment->plan.request.settings = &experiment->plan.settings;
	experiment->plan.request.verify = plan->options.verify;
	return plan->build(&experiment->plan.request, &experiment->workload, error);
}

void experiment_free(struct experiment *experiment)
{
	workload_free(&experiment->workload);
}

static int run_iterations(struct experiment *experiment, struct run *run, struct error *error)
{
	const struct experiment_plan *plan = &experiment->plan;

	for (uint32_t i = 0; i < experiment_iterations(plan); i++) {
		struct run_result one;

		if (run_collective(run, &experiment->workload.schedule, plan->compute_ps, &one,
				   error))
			return -1;
		run_result_add(i ? &experiment->steady : &experiment->first, &one, &plan->settings);
		if (i >= plan->warmup)
			run_result_add(&experiment->result, &one, &plan->settings);
	}
	return 0;
}

static void average_times(struct run_result *sum, uint32_t iterations)
{
	if (!iterations)
		return;
	sum->time_ps = (sum->time_ps + iterations / 2) / iterations;
	sum->ideal_time_ps = (sum->ideal_time_ps + iterations / 2) / iterations;
}

int experiment_run(struct experiment *experiment, struct error *error)
{
	const struct experiment_plan *plan = &experiment->plan;
	struct run run;
	int status;

	experiment->result = experiment->first = experiment->steady = (struct run_result){};
	if (run_open(&run, &experiment->workload.schedule, &plan->settings, &plan->options, error))
		return -1;
	status = run_iterations(experiment, &run, error) || run_finish(&run, error) ? -1 : 0;
	run_close(&run);
	average_times(&experiment->result, plan->iters);
	average_times(&experiment->steady, experiment_iterations(plan) - 1);
	return status;
}
