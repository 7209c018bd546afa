// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/sweep/grid.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/options/experiment.h"
#include "config/file.h"
#include "config/presets.h"
#include "config/rules.h"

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

int grid_spec(const struct grid *grid, size_t point, struct experiment_spec *spec,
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
	return experiment_read_spec(&options, spec, error);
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

/* What an option's row calls its argument says what a list of them holds. */
static const struct unit_kind *unit_of_option(const struct command_option *option)
{
	if (!strcmp(option->argument, "N"))
		return &unit_counts;
	if (!strcmp(option->argument, "SIZE") || !strcmp(option->argument, "X"))
		return &unit_sizes;
	return strcmp(option->argument, "TIME") ? NULL : &unit_times;
}

/* A file's name may hold commas, and no result depends on the workers. */
static bool is_list(enum experiment_option index, const char *text)
{
	const char *argument = experiment_options[index].argument;

	if (EXPERIMENT_INPUTS & BIT(index) && !access(text, F_OK))
		return false;
	return argument && !strstr(argument, "FILE") && !strstr(argument, "DIR") &&
	       index != OPTION_WORKERS;
}

static int add_axis(struct grid *grid, struct axis axis, const char *list,
		    const struct unit_kind *unit, struct error *error)
{
	if (!array_append(&grid->axes, axis))
		return error_no_memory(error);
	if (values_parse(&grid->axes.items[grid->axes.count - 1].values, list, unit, error))
		return error_context(error, "%s", axis.name);
	return 0;
}

static int add_workloads(struct grid *grid, struct error *error)
{
	struct axis axis = { .kind = AXIS_WORKLOAD, .name = "workload" };

	if (!grid->options->nr_operands)
		return 0;
	return add_axis(grid, axis, grid->options->operands[0], NULL, error);
}

static int add_options(struct grid *grid, struct error *error)
{
	for (size_t i = 0; i < EXPERIMENT_OPTIONS; i++) {
		const struct command_option *option = &experiment_options[i];
		struct axis axis = { .kind = AXIS_OPTION, .name = option->name, .option = i };
		const char *list = grid->options->values[i];

		if (list && is_list(i, list) &&
		    add_axis(grid, axis, list, unit_of_option(option), error))
			return -1;
	}
	return 0;
}

/* As for one run, a later --set wins. But nobody means to throw a whole list away. */
static int add_key(struct grid *grid, const char *pair, struct error *error)
{
	const char *list;
	const struct key *key = source_split_pair(pair, &list, error);

	if (!key)
		return -1;
	array_for_each(axis, &grid->axes) {
		if (axis->name == key->name && axis->values.count > 1)
			return error_bad_input(error, "%s is set twice; give it one list",
					       key->name);
	}
	return add_axis(grid, (struct axis){ .kind = AXIS_KEY, .name = key->name }, list,
			unit_of_key(key), error);
}

static int add_keys(struct grid *grid, struct error *error)
{
	array_for_each(source, &grid->options->sources) {
		if (source->kind == SOURCE_SET && add_key(grid, source->argument, error))
			return -1;
	}
	return 0;
}

/* @preset stands for the argument of @list. */
static int add_base(struct grid *grid, const struct setting_source *list, const char *preset,
		    struct error *error)
{
	struct settings *base = array_push(&grid->bases);

	if (!base)
		return error_no_memory(error);
	if (settings_init(base, error))
		return -1;
	array_for_each(source, &grid->options->sources) {
		if (source->kind == SOURCE_PRESET &&
		    settings_read_preset(base, source == list ? preset : source->argument, error))
			return -1;
	}
	array_for_each(source, &grid->options->sources) {
		if (source->kind != SOURCE_CONFIG)
			continue;
		if (grid->bases.count > 1 && check_rereadable("--config", source->argument, error))
			return -1;
		if (settings_read_file(base, source->argument, error))
			return -1;
	}
	return 0;
}

/* Config files are read here, so that editing one does not change a sweep under way. */
static int add_presets(struct grid *grid, struct error *error)
{
	struct axis axis = { .kind = AXIS_PRESET, .name = "--preset" };
	const struct setting_source *last = NULL;

	array_for_each(source, &grid->options->sources) {
		if (source->kind == SOURCE_PRESET)
			last = source;
	}
	if (!last)
		return add_base(grid, NULL, NULL, error);
	if (add_axis(grid, axis, last->argument, NULL, error))
		return -1;
	array_for_each(preset, &grid->axes.items[grid->axes.count - 1].values) {
		if (add_base(grid, last, preset->text, error))
			return -1;
	}
	return 0;
}

static int add_sizes(struct grid *grid, struct values *sizes, struct error *error)
{
	struct axis axis = {
		.kind = AXIS_OPTION,
		.name = experiment_options[OPTION_SIZE].name,
		.option = OPTION_SIZE,
		.values = *sizes,
	};

	if (sizes->count && !array_append(&grid->axes, axis))
		return error_no_memory(error);
	*sizes = (struct values){};
	return 0;
}

static int count_points(struct grid *grid, struct error *error)
{
	double points = 1;

	array_for_each(axis, &grid->axes)
		points *= (double)axis->values.count;
	if (points > MAX_POINTS)
		return error_bad_input(
			error,
			"these lists make %.15g points, and the limit is %u; split the sweep",
			points, MAX_POINTS);
	grid->nr_points = 1;
	for (size_t i = grid->axes.count; i--;) {
		grid->axes.items[i].stride = grid->nr_points;
		grid->nr_points *= grid->axes.items[i].values.count;
	}
	return 0;
}

/* Tries each value with the first of every other list. */
static int check_values(const struct grid *grid, size_t first_point, struct error *error)
{
	struct experiment_spec spec;

	array_for_each(axis, &grid->axes) {
		for (size_t i = 1; axis->kind != AXIS_WORKLOAD && i < axis->values.count; i++) {
			if (grid_spec(grid, first_point + i * axis->stride, &spec, error))
				return -1;
		}
	}
	return grid_spec(grid, first_point, &spec, error);
}

static int check_workloads(const struct grid *grid, struct error *error)
{
	size_t stride = grid->options->nr_operands ? grid->axes.items[0].stride : grid->nr_points;

	for (size_t point = 0; point < grid->nr_points; point += stride) {
		if (check_values(grid, point, error))
			return -1;
	}
	return check_workload_rereadable(grid->options, error);
}

int grid_init(struct grid *grid, const struct options *options, struct values *sizes,
	      struct error *error)
{
	*grid = (struct grid){ .options = options };
	if (add_workloads(grid, error) || add_presets(grid, error) || add_options(grid, error) ||
	    add_keys(grid, error) || add_sizes(grid, sizes, error) || count_points(grid, error))
		return -1;
	return check_workloads(grid, error);
}

void grid_free(struct grid *grid)
{
	array_for_each(axis, &grid->axes)
		values_free(&axis->values);
	array_free(&grid->axes);
	array_free(&grid->bases);
}
