// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The work on one point. It is done in a child, whose exit frees everything. */
#include <ctype.h>
#include <math.h>

#include "cli/options/file_limit.h"
#include "cli/output/json.h"
#include "cli/result/result.h"
#include "cli/sweep/child.h"
#include "cli/sweep/sweep.h"

/* Large enough for any workload to cut into its shares. */
#define TRIAL_SIZE (1 << 20)

/* How nccl-tests rounds depends on the collective, which a file tells only once it is read. */
static int init_as_nccl(struct experiment *experiment, struct experiment_plan *plan,
			const struct nccl_type *type, bool *is_empty, struct error *error)
{
	uint64_t size = plan->request.size;

	plan->request.size = max_u64(size, TRIAL_SIZE);
	if (experiment_init(experiment, plan, error))
		return -1;
	size = nccl_round_size(&experiment->workload, type, size);
	*is_empty = !size;
	if (*is_empty || size == plan->request.size)
		return 0;
	experiment_free(experiment);
	plan->request.size = size;
	if (!experiment_init(experiment, plan, error))
		return 0;
	if (size >= TRIAL_SIZE || error->status != STATUS_BAD_INPUT)
		return -1;

	/* It differs from the trial only in being smaller. */
	*is_empty = true;
	plan->request.size = TRIAL_SIZE;
	return experiment_init(experiment, plan, error);
}

static int init_point(const struct sweep *sweep, size_t point, struct experiment *experiment,
		      bool *is_empty, struct error *error)
{
	struct experiment_plan plan;

	*is_empty = false;
	if (grid_plan(&sweep->grid, point, &plan, error) || settings_check(&plan.settings, error))
		return -1;
	plan.options.backend = sweep->backend;
	if (sweep->is_nccl)
		return init_as_nccl(experiment, &plan, sweep->nccl_type, is_empty, error);
	return experiment_init(experiment, &plan, error);
}

static json_t *or_no_memory(json_t *row, struct error *error)
{
	if (!row)
		error_set(error, STATUS_FAILED, "out of memory");
	return row;
}

static json_t *describe(const struct sweep *sweep, const struct experiment *experiment,
			bool is_empty, struct error *error)
{
	json_t *row = json_with_inputs(result_json_request(experiment), &sweep->inputs,
				       &experiment->plan.request);

	if (is_empty) {
		json_object_del(row, "config");
		row = json_with(row, "size", json_count(0));
	}
	return or_no_memory(row, error);
}

static json_t *describe_work(void *context, struct error *error)
{
	const struct sweep *sweep = context;
	struct experiment experiment;
	bool is_empty;

	if (init_point(sweep, sweep->point, &experiment, &is_empty, error))
		return NULL;
	return describe(sweep, &experiment, is_empty, error);
}

json_t *point_run(const struct sweep *sweep, const struct sweep_job *job, uint32_t workers,
		  atomic_uint *progress, struct error *error)
{
	struct experiment experiment;
	bool is_empty;

	if (init_point(sweep, job->point, &experiment, &is_empty, error) ||
	    inputs_check(&sweep->inputs, error))
		return NULL;
	if (is_empty)
		return describe(sweep, &experiment, is_empty, error);
	if (sweep->backend == LINKMMU_BACKEND_KERNEL &&
	    raise_file_limit(experiment_link_mmus(&experiment), error))
		return NULL;
	if (workers < sweep->workers)
		experiment.plan.options.workers = 0;
	experiment.plan.options.most_workers = workers;
	experiment.plan.options.progress = progress;
	if (experiment_run(&experiment, error))
		return NULL;
	return or_no_memory(json_with_inputs(result_json(&experiment), &sweep->inputs,
					     &experiment.plan.request),
			    error);
}

/* Among the points that have @value on @axis, or among all. The error is the first one's. */
static bool any_builds(const struct sweep *sweep, const struct axis *axis,
		       const struct value *value, struct error *error)
{
	struct error later, *failure = error;

	for (size_t point = 0; point < sweep->grid.nr_points; point++) {
		struct experiment experiment;
		bool is_empty;

		if (axis && grid_value(&sweep->grid, axis, point) != value)
			continue;
		if (!init_point(sweep, point, &experiment, &is_empty, failure)) {
			experiment_free(&experiment);
			return true;
		}
		failure = &later;
	}
	return false;
}

static json_t *check_work(void *context, struct error *error)
{
	const struct sweep *sweep = context;

	if (!any_builds(sweep, NULL, NULL, error))
		return NULL;
	array_for_each(axis, &sweep->grid.axes) {
		if (axis->kind != AXIS_OPTION || axis->option >= WORKLOAD_OPTIONS)
			continue;
		array_for_each(value, &axis->values) {
			if (!isdigit((unsigned char)*value->text) &&
			    !any_builds(sweep, axis, value, error))
				return NULL;
		}
	}
	return json_true();
}

json_t *point_describe(struct sweep *sweep, size_t point, struct error *error)
{
	sweep->point = point;
	return child_run((struct child_task){ describe_work, sweep }, error);
}

int points_check(struct sweep *sweep, struct error *error)
{
	if (child_run((struct child_task){ check_work, sweep }, error))
		return 0;
	/* A lack of memory is for the point that meets it to report. */
	return error->status == STATUS_BAD_INPUT ? -1 : 0;
}
