// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/sizing.h"

#include "config/keys.h"
#include "util/macros.h"

/* Times are not quite monotonic, so the largest of the cases' answers may have to grow. */
#define MAX_DOUBLINGS 8

const char *case_layout(const struct sizing_case *sized)
{
	return key_at(offsetof(struct settings, layout))->words[sized->layout];
}

const char *case_route(const struct sizing_case *sized)
{
	return key_at(offsetof(struct settings, fabric.route))->words[sized->route];
}

const char *case_state(const struct sizing_case *sized)
{
	return sized->steady ? "steady" : "first";
}

uint32_t sizing_iterations(const struct experiment_plan *plan)
{
	return max_u64(experiment_iterations(plan), 2);
}

static unsigned int case_index(enum layout layout, enum route route, bool steady)
{
	return (layout * ROUTES + route) * 2 + steady;
}

static int case_failed(const struct sizing_case *sized, struct error *error)
{
	return error_context(error, "with layout=%s and fabric.route=%s", case_layout(sized),
			     case_route(sized));
}

/*
 * A workload may size its buffers by its iterations. So it is built for all of them in the
 * first case too, which is then exactly the start of the steady one.
 * On success, call experiment_free().
 */
static int start_case(struct experiment *experiment, struct experiment_plan plan,
		      const struct sizing_case *sized, struct error *error)
{
	plan.iters = sizing_iterations(&plan) - 1;
	plan.warmup = 1;
	plan.settings.layout = sized->layout;
	plan.settings.fabric.route = sized->route;
	plan.options.verify = false;
	plan.options.skips_ideal = true;
	if (settings_check(&plan.settings, error) || experiment_init(experiment, &plan, error))
		return case_failed(sized, error);
	if (!sized->steady) {
		experiment->plan.warmup = 0;
		experiment->plan.iters = 1;
	}
	return 0;
}

static uint64_t limit_ps(const struct sizing *sizing, const struct sizing_case *sized)
{
	return sized->unlimited_ps +
	       (uint64_t)((double)sized->unlimited_ps * sizing->within_percent / 100);
}

/* The per-source layout tends to need as much as the shared one, or more. */
static struct capacities guess_for(const struct sizing *sizing, const struct sizing_case *sized)
{
	if (sized->layout == LAYOUT_SHARED)
		return (struct capacities){};
	return sizing->cases[case_index(LAYOUT_SHARED, sized->route, sized->steady)].smallest;
}

static void leave_out_first_iteration(const struct sizing *sizing, struct sizing_case *steady)
{
	unsigned int first = case_index(steady->layout, steady->route, false);

	miss_counts_add(&steady->census.misses, &sizing->cases[first].census.misses, -1);
}

static int size_case(const struct sizing *sizing, struct sizing_case *sized,
		     struct experiment *experiment, struct error *error)
{
	if (sizing->starts)
		sizing->starts(sizing->context, sized);
	if (census_take(experiment, &sized->census, error) ||
	    time_with(experiment, capacities_of(&experiment->plan.settings.mmu), &sized->own_ps,
		      error))
		return -1;
	if (sized->steady)
		leave_out_first_iteration(sizing, sized);

	sized->smallest = capacities_unlimited(&experiment->plan.settings.mmu,
					       sized->census.footprint);
	if (time_with(experiment, sized->smallest, &sized->unlimited_ps, error))
		return error_context(error, "TLBs that hold every page");
	sized->smallest_ps = sized->unlimited_ps;
	return search_smallest(experiment, limit_ps(sizing, sized), guess_for(sizing, sized),
			       &sized->smallest, &sized->smallest_ps, error);
}

static int try_overall(const struct sizing *sizing, struct sizing_case *sized,
		       struct experiment *experiment, struct error *error)
{
	return time_with(experiment, sizing->overall, &sized->overall_ps, error);
}

typedef int case_step(const struct sizing *sizing, struct sizing_case *sized,
		      struct experiment *experiment, struct error *error);

static int each_case(struct sizing *sizing, const struct experiment_plan *plan, case_step *step,
		     struct error *error)
{
	for (unsigned int i = 0; i < SIZING_CASES; i++) {
		struct sizing_case *sized = &sizing->cases[i];
		struct experiment experiment;
		int status;

		if (start_case(&experiment, *plan, sized, error))
			return -1;
		status = step(sizing, sized, &experiment, error);
		experiment_free(&experiment);
		if (status)
			return case_failed(sized, error);
	}
	return 0;
}

/* Fully associative if any case needs that. */
static struct capacity largest(const struct sizing *sizing, enum resource resource)
{
	struct capacity most = sizing->cases[0].smallest.of[resource];

	for_each_case(sized, sizing) {
		struct capacity capacity = sized->smallest.of[resource];

		most.count = max_u64(most.count, capacity.count);
		if (capacity.ways == LINKMMU_WAYS_FULL)
			most.ways = LINKMMU_WAYS_FULL;
	}
	return most;
}

static bool overall_is_enough(const struct sizing *sizing)
{
	for_each_case(sized, sizing)
		if (sized->overall_ps > limit_ps(sizing, sized))
			return false;
	return true;
}

static int find_overall(struct sizing *sizing, const struct experiment_plan *plan,
			struct error *error)
{
	for (unsigned int doublings = 0; doublings <= MAX_DOUBLINGS; doublings++) {
		for (enum resource resource = 0; resource < RESOURCES; resource++) {
			sizing->overall.of[resource] = largest(sizing, resource);
			sizing->overall.of[resource].count <<= doublings;
		}
		if (each_case(sizing, plan, try_overall, error))
			return -1;
		if (overall_is_enough(sizing))
			return 0;
	}
	return error_failed(error, "no one Link MMU is quick enough in every case; raise --within");
}

static void list_cases(struct sizing *sizing)
{
	for (enum layout layout = 0; layout < LAYOUTS; layout++)
		for (enum route route = 0; route < ROUTES; route++)
			for (int steady = 0; steady < 2; steady++)
				sizing->cases[case_index(layout, route, steady)] =
					(struct sizing_case){ .layout = layout,
							      .route = route,
							      .steady = steady };
}

int sizing_find(struct sizing *sizing, const struct experiment_plan *plan, struct error *error)
{
	list_cases(sizing);
	if (each_case(sizing, plan, size_case, error))
		return -1;
	if (sizing->starts)
		sizing->starts(sizing->context, NULL);
	return find_overall(sizing, plan, error);
}

unsigned int sizing_curve_points(const struct sizing *sizing, enum stream stream)
{
	unsigned int points = 1;

	for_each_case(sized, sizing) {
		const uint64_t *curve = sized->census.misses.curves[stream];

		while (curve[points - 1] != curve[CURVE_POINTS - 1])
			points++;
	}
	return points;
}
