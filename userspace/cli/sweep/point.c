// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The work on one point. It is done in a child, whose exit frees everything. */
#include <ctype.h>
#include <string.h>

#include "cli/options/backend.h"
#include "cli/output/json.h"
#include "cli/result/result.h"
#include "cli/sweep/sweep.h"
#include "cli/sweep/table.h"
#include "config/rules.h"

/* Large enough for any workload to cut into its shares. */
#define TRIAL_SIZE (1 << 20)

/*
 * How nccl-tests rounds depends on the collective, which a file tells only once it is read.
 * If nothing is left, the workload's size is 0, and it must not be run.
 */
static int init_as_nccl(struct experiment *experiment, struct experiment_spec *spec,
			const struct nccl_type *type, struct error *error)
{
	uint64_t size = spec->request.size;

	spec->request.size = max_u64(size, TRIAL_SIZE);
	if (experiment_init(experiment, spec, error))
		return -1;
	size = nccl_round_size(&experiment->workload, type, size);
	if (size == spec->request.size)
		return 0;
	if (size) {
		experiment_free(experiment);
		spec->request.size = size;
		if (!experiment_init(experiment, spec, error))
			return 0;
		if (size >= TRIAL_SIZE || error->status != STATUS_BAD_INPUT)
			return -1;

		/* It differs from the trial only in being smaller. */
		spec->request.size = TRIAL_SIZE;
		if (experiment_init(experiment, spec, error))
			return -1;
	}
	experiment->workload.size = 0;
	return 0;
}

static bool is_empty(const struct sweep *sweep, const struct experiment *experiment)
{
	return sweep->nccl_type && !experiment->workload.size;
}

static int init_point(const struct sweep *sweep, size_t point, struct experiment *experiment,
		      struct error *error)
{
	struct experiment_spec spec;

	if (grid_spec(&sweep->grid, point, &spec, error) || settings_check(&spec.settings, error))
		return -1;
	spec.options.backend = sweep->backend;
	if (sweep->nccl_type)
		return init_as_nccl(experiment, &spec, sweep->nccl_type, error);
	return experiment_init(experiment, &spec, error);
}

static void send_head(const struct sweep *sweep, size_t point, const struct experiment *experiment,
		      FILE *reply)
{
	struct row row = {
		.is_empty = is_empty(sweep, experiment),
		.is_approximate = experiment->result.is_approximate,
		.gpus = experiment->workload.ranks,
		.outside_changes = experiment->result.counters.outside_changes,
	};

	if (!row.is_empty && exceeds_max_gpus(experiment))
		row.exceeded_max_gpus = experiment->spec.settings.max_gpus;
	snprintf(row.mislabelled, sizeof(row.mislabelled), "%s", experiment->workload.mislabelled);
	if (sweep->nccl_type)
		row.nccl_table = nccl_table_of(&sweep->grid, point, experiment);
	fwrite(&row, offsetof(struct row, text), 1, reply);
}

static int send_fields(const struct sweep *sweep, size_t point, const struct experiment *experiment,
		       json_t *run, enum sweep_format format, FILE *reply, struct error *error)
{
	char *line = NULL;

	run = json_with_inputs(run, &sweep->inputs, &experiment->spec.request);
	if (run && format == FORMAT_JSON)
		line = json_line(run);
	if (!run || (format == FORMAT_JSON && !line))
		return error_no_memory(error);
	send_head(sweep, point, experiment, reply);
	if (line)
		fwrite(line, strlen(line) + 1, 1, reply);
	else
		cells_pack(reply, &sweep->file.columns, run);
	free(line);
	return 0;
}

static void send_table_row(const struct sweep *sweep, size_t point,
			   const struct experiment *experiment, FILE *reply)
{
	send_head(sweep, point, experiment, reply);
	if (sweep->nccl_type) {
		nccl_print_start(reply, &sweep->grid, experiment);
		fputc('\0', reply);
		nccl_print_row(reply, sweep->nccl_type, experiment);
		fputc('\0', reply);
		if (has_steady_state(experiment) && !is_empty(sweep, experiment))
			table_print_states(reply, &sweep->grid, point, experiment);
	} else {
		table_print_row(reply, &sweep->grid, point, experiment, sweep->has_states);
	}
	fputc('\0', reply);
}

static int run(const struct sweep *sweep, struct experiment *experiment, uint32_t workers,
	       atomic_uint *progress, struct error *error)
{
	if (backend_make_room(sweep->backend, experiment_link_mmus(experiment), error))
		return -1;
	if (workers < sweep->workers)
		experiment->spec.options.workers = 0;
	experiment->spec.options.most_workers = workers;
	experiment->spec.options.progress = progress;
	return experiment_run(experiment, error);
}

int point_run(const struct sweep *sweep, size_t point, uint32_t workers,
	      _Atomic unsigned int *progress, FILE *reply, struct error *error)
{
	struct experiment experiment;

	if (init_point(sweep, point, &experiment, error) || inputs_check(&sweep->inputs, error) ||
	    (!is_empty(sweep, &experiment) && run(sweep, &experiment, workers, progress, error)))
		return -1;
	if (sweep->file.format == FORMAT_TABLE)
		send_table_row(sweep, point, &experiment, reply);
	else if (is_empty(sweep, &experiment))
		send_head(sweep, point, &experiment, reply);
	else
		return send_fields(sweep, point, &experiment, result_json(&experiment),
				   sweep->file.format, reply, error);
	return 0;
}

struct description {
	const struct sweep *sweep;
	size_t point;
};

static int describe_work(void *context, FILE *reply, struct error *error)
{
	const struct description *wanted = context;
	struct experiment experiment;

	if (init_point(wanted->sweep, wanted->point, &experiment, error))
		return -1;
	return send_fields(wanted->sweep, wanted->point, &experiment,
			   result_json_request(&experiment), FORMAT_CSV, reply, error);
}

int point_describe(const struct sweep *sweep, size_t point, struct child *child,
		   struct error *error)
{
	struct description wanted = { sweep, point };

	return child_run(child, (struct child_work){ describe_work, &wanted }, error);
}

/* Among the points that have @value on @axis, or among all. The error is the first one's. */
static bool any_builds(const struct sweep *sweep, const struct axis *axis,
		       const struct value *value, struct error *error)
{
	struct error later, *failure = error;

	for (size_t point = 0; point < sweep->grid.nr_points; point++) {
		struct experiment experiment;

		if (axis && grid_value(&sweep->grid, axis, point) != value)
			continue;
		if (!init_point(sweep, point, &experiment, failure)) {
			experiment_free(&experiment);
			return true;
		}
		failure = &later;
	}
	return false;
}

static int check_work(void *context, FILE *reply, struct error *error)
{
	const struct sweep *sweep = context;

	if (!any_builds(sweep, NULL, NULL, error))
		return -1;
	array_for_each(axis, &sweep->grid.axes) {
		if (axis->kind != AXIS_OPTION || axis->option >= WORKLOAD_OPTIONS)
			continue;
		array_for_each(value, &axis->values) {
			if (!isdigit((unsigned char)*value->text) &&
			    !any_builds(sweep, axis, value, error))
				return -1;
		}
	}
	return 0;
}

int points_check(struct sweep *sweep, struct error *error)
{
	struct child child;
	int result = child_run(&child, (struct child_work){ check_work, sweep }, error);

	child_free(&child);
	/* A lack of memory is for the point that meets it to report. */
	return result && error->status == STATUS_BAD_INPUT ? -1 : 0;
}
