// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output/watched.h"

int watched_init(struct progress *progress, struct experiment *experiment,
		 const struct experiment_plan *plan, struct error *error)
{
	int result;

	progress_start(progress, 0, 0);
	if (!input_is_typed(plan->request.path))
		progress_watch(progress, "building the workload");
	result = experiment_init(experiment, plan, error);
	progress_hide(progress);
	return result;
}

int watched_run(struct progress *progress, struct experiment *experiment, struct error *error)
{
	int result;

	progress_watch(progress, experiment->plan.workload_name);
	experiment->plan.options.progress = &progress->part;
	result = experiment_run(experiment, error);
	experiment->plan.options.progress = NULL;
	progress_hide(progress);
	return result;
}
