// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a point's number stands for. */
#include "cli/sweep/grid.h"

#include <stdio.h>
#include <string.h>

#include "cli/options/workload.h"

/* Setting a GPU up takes about as long as sending this much from it. */
#define SETUP_BYTES (256 << 10)

static size_t step_on(const struct axis *axis, size_t point)
{
	return point / axis->stride % axis->values.count;
}

/* An option that none of the workloads takes is passed on, to be refused. */
static bool is_for_others(const struct grid *grid, enum experiment_option option, size_t point)
{
	const struct axis *workloads = grid->axes.items;

	if (option >= WORKLOAD_OPTIONS || !grid->options->nr_operands ||
	    workload_takes(workloads->values.items[step_on(workloads, point)].text, option))
		return false;
	array_for_each(workload, &workloads->values) {
		if (workload_takes(workload->text, option))
			return true;
	}
	return false;
}

const struct value *grid_value(const struct grid *grid, const struct axis *axis, size_t point)
{
	if (axis->kind == AXIS_OPTION && is_for_others(grid, axis->option, point))
		return NULL;
	return &axis->values.items[step_on(axis, point)];
}

bool grid_gives(const struct grid *grid, enum experiment_option option, size_t point)
{
	return grid->options->values[option] && !is_for_others(grid, option, point);
}

bool grid_has(const struct grid *grid, size_t point)
{
	array_for_each(axis, &grid->axes) {
		if (step_on(axis, point) && !grid_value(grid, axis, point))
			return false;
	}
	return true;
}

int grid_plan(const struct grid *grid, size_t point, struct experiment_plan *plan,
	      struct error *error)
{
	struct options options = *grid->options;
	char *workload;

	options.settings = grid->bases.items[0];
	array_for_each(axis, &grid->axes) {
		char *text = axis->values.items[step_on(axis, point)].text;

		if (axis->kind == AXIS_WORKLOAD) {
			workload = text;
			options.operands = &workload;
		} else if (axis->kind == AXIS_PRESET) {
			options.settings = grid->bases.items[step_on(axis, point)];
		} else if (axis->kind == AXIS_OPTION) {
			options.values[axis->option] = text;
		} else if (settings_set(&options.settings, axis->name, text, error)) {
			return -1;
		}
	}
	for (size_t i = 0; i < WORKLOAD_OPTIONS; i++) {
		if (options.values[i] && is_for_others(grid, i, point))
			options.values[i] = NULL;
	}
	return experiment_read_plan(&options, plan, error);
}

/* Every number that a workload takes, be it GPUs, bytes or tokens, multiplies its traffic. */
double grid_cost(const struct grid *grid, size_t point)
{
	double cost = 1, iters = 1, warmup = 0;

	array_for_each(axis, &grid->axes) {
		const struct value *value = grid_value(grid, axis, point);

		if (axis->kind != AXIS_OPTION || !value || !value->number)
			continue;
		if (axis->option == OPTION_ITERS)
			iters = (double)value->number;
		else if (axis->option == OPTION_WARMUP)
			warmup = (double)value->number;
		else if (axis->option == OPTION_SIZE)
			cost *= (double)value->number + SETUP_BYTES;
		else if (axis->option < WORKLOAD_OPTIONS)
			cost *= (double)value->number;
	}
	return cost * (iters + warmup);
}

struct point_name grid_name(const struct grid *grid, size_t point)
{
	struct point_name name = {};

	array_for_each(axis, &grid->axes) {
		const struct value *value = grid_value(grid, axis, point);
		size_t used = strlen(name.text), room = sizeof(name.text) - used;
		const char *space = used ? " " : "";

		if (!value)
			continue;
		if (axis->kind == AXIS_WORKLOAD)
			snprintf(name.text + used, room, "%s", value->text);
		else if (axis->kind == AXIS_KEY)
			snprintf(name.text + used, room, "%s--set %s=%s", space, axis->name,
				 value->text);
		else
			snprintf(name.text + used, room, "%s%s %s", space, axis->name, value->text);
	}
	return name;
}
