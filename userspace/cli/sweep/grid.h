/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The points of a sweep: every combination of one value from each list on the command line. */
#ifndef CLI_SWEEP_GRID_H
#define CLI_SWEEP_GRID_H

#include "cli/options/experiment.h"
#include "cli/sweep/values.h"

#define MAX_POINTS 100000

enum axis_kind {
	AXIS_WORKLOAD,
	AXIS_PRESET,
	AXIS_OPTION,
	AXIS_KEY,
};

struct axis {
	enum axis_kind kind;
	const char *name; /* of the option, with its dashes, or of the key */
	enum experiment_option option; /* AXIS_OPTION */
	struct values values;
	size_t stride; /* between the numbers of points that differ by one step on it */
};

struct grid {
	const struct options *options;

	ARRAY(struct axis) axes; /* the last changes fastest */
	ARRAY(struct settings) bases; /* for each preset, the settings before --set */
	size_t nr_points;
};

struct point_name {
	char text[512];
};

/*
 * Checks every value, though not how they combine. Any @sizes stand for --size, and
 * change fastest; the grid takes them over. Call grid_free() even if it fails.
 */
int grid_init(struct grid *grid, const struct options *options, struct values *sizes,
	      struct error *error);
void grid_free(struct grid *grid);

/* NULL if the point's workload does not take that option. */
const struct value *grid_value(const struct grid *grid, const struct axis *axis, size_t point);

/* Whether the command line gives that option, and the point's workload is to have it. */
bool grid_gives(const struct grid *grid, enum experiment_option option, size_t point);

/* False for a point that differs from an earlier one only in such options. */
bool grid_has(const struct grid *grid, size_t point);

/* Everything but the backend. Whether its settings agree is left to settings_check(). */
int grid_spec(const struct grid *grid, size_t point, struct experiment_spec *spec,
	      struct error *error);

/* Roughly the bytes that the point sends. The same on every machine. */
double grid_cost(const struct grid *grid, size_t point);

/* The arguments that single it out, as 'linkmmu run' takes them. */
struct point_name grid_name(const struct grid *grid, size_t point);

static inline bool axis_is(const struct axis *axis, enum experiment_option option)
{
	return axis->kind == AXIS_OPTION && axis->option == option;
}

#endif /* CLI_SWEEP_GRID_H */
