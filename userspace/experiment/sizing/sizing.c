// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/sizing.h"

#include <math.h>

#include "config/rules.h"
#include "experiment/sizing/baseline.h"

const char *const state_names[STATES] = { "first", "steady" };

const char *case_layout(const struct sizing_case *sized)
{
	return key_at(offsetof(struct settings, layout))->words[sized->layout];
}

const char *case_route(const struct sizing_case *sized)
{
	return key_at(offsetof(struct settings, fabric.route))->words[sized->route];
}

const char *sized_job_name(const struct experiment *experiment, uint32_t job)
{
	return experiment->jobs.count ? experiment->jobs.items[job].section->name :
					experiment->spec.workload_name;
}

static int add_variant(struct sizing *sizing, struct evaluator *evaluator,
		       const struct experiment_spec *spec, struct error *error)
{
	evaluator->variants[evaluator->nr_variants++].spec = *spec;
	sizing->goal |= sizing->request.states << sizing->nr_cases;
	for (enum state state = 0; state < STATES; state++)
		sizing->cases[sizing->nr_cases++] = (struct sizing_case){
			.layout = spec->settings.layout,
			.route = spec->settings.fabric.route,
			.state = state,
		};
	return settings_check(&spec->settings, error);
}

static int list_cases(struct sizing *sizing, struct evaluator *evaluator,
		      struct experiment_spec spec, struct error *error)
{
	spec.iters = max_u64(experiment_iterations(&spec), 2) - 1;
	spec.warmup = 1;
	spec.options.verify = false;
	if (!sizing->request.all_cases)
		return add_variant(sizing, evaluator, &spec, error);
	for (uint32_t i = 0; i < MAX_VARIANTS; i++) {
		spec.settings.layout = i / ROUTES;
		spec.settings.fabric.route = i % ROUTES;
		if (add_variant(sizing, evaluator, &spec, error))
			return -1;
	}
	return 0;
}

static void advance(void *context, uint32_t runs, uint32_t runs_left)
{
	struct sizing *sizing = context;

	sizing->runs_done += runs;
	sizing->runs_planned = sizing->runs_done + runs_left +
			       sizing->searches_left * sizing->budget.runs;
	sizing->request.advances(sizing->request.context, sizing);
}

static int run_baselines(struct sizing *sizing, struct evaluator *evaluator,
			 const struct experiment_spec *spec, struct error *error)
{
	struct budget *budget = &sizing->budget;
	struct tried own;

	sizing->searches_left = 1 + (sizing->request.all_cases ? sizing->nr_cases : 0);
	budget->runs = sizing->request.runs ?: USUAL_RUNS;
	advance(sizing, 0, 2);
	if (baseline_run_own(evaluator, &own, error))
		return -1;
	for (uint32_t i = 0; i < sizing->nr_cases; i++)
		sizing->cases[i].usage = evaluator->variants[i / STATES].meter.of[i % STATES];
	*budget = budget_make(spec, &own, sizing->request.runs);
	advance(sizing, 1, 1);

	if (baseline_run_unlimited(evaluator, &own, budget->merged_run_work, &sizing->history,
				   error))
		return -1;
	sizing->history.tried.items[TRIED_UNLIMITED].is_allowed = !sizing->request.held;
	advance(sizing, 1, 0);
	return budget_plan_estimates(budget, evaluator, error);
}

static int search_cases(struct sizing *sizing, struct evaluator *evaluator, uint32_t cases,
			struct error *error)
{
	const struct tried *tried = sizing->history.tried.items;
	struct space space = space_of(&tried[TRIED_OWN].design, &tried[TRIED_UNLIMITED].design,
				      sizing->request.held);
	struct search search = {
		.candidates.evaluator = evaluator,
		.candidates.target = &sizing->history.target,
		.candidates.space = &space,
		.candidates.cases = cases,
		.candidates.budget = &sizing->budget,
		.history = &sizing->history,
		.omissions = &sizing->omissions,
		.wants_frontier = cases == sizing->goal,
		.has_run = advance,
		.context = sizing,
	};
	int result;

	if (tried[TRIED_OWN].trials->has_gangs && evaluator->network == NETWORK_SCALE_UP &&
	    !(space.held & BIT(KNOB_L2_ENTRIES))) {
		space.held |= BIT(KNOB_L2_ENTRIES);
		sizing->omissions.small_l2s = true;
	}
	sizing->searches_left--;
	result = search_run(&search, error);
	sizing->estimates += search.candidates.estimates;
	return result;
}

/* For the goal, and then for each case alone if that is asked for. */
static void search_all(struct sizing *sizing, struct evaluator *evaluator)
{
	int result = search_cases(sizing, evaluator, sizing->goal, &sizing->early_end);

	for (uint32_t i = 0; !result && sizing->searches_left; i++)
		result = search_cases(sizing, evaluator, BIT(i), &sizing->early_end);
	sizing->is_interrupted = result && *sizing->request.stop;
}

struct frontier_point sizing_point(const struct sizing *sizing, const struct tried *tried)
{
	return (struct frontier_point){ tried,
					history_judge(&sizing->history, tried, sizing->goal) };
}

static int conclude(struct sizing *sizing, struct error *error)
{
	const struct history *history = &sizing->history;

	if (!history_frontier(history, sizing->goal, &sizing->frontier))
		return error_no_memory(error);
	sizing->best = sizing_point(sizing, history_best(history, sizing->goal));
	/* Of those that cost the same, the frontier has the quickest. */
	array_for_each(point, &sizing->frontier) {
		if (point->verdict.meets_target) {
			sizing->best = *point;
			break;
		}
	}
	sizing->binding = history_binding(history, sizing->best.tried, sizing->goal);
	return 0;
}

int sizing_find(struct sizing *sizing, const struct experiment *experiment, struct error *error)
{
	struct evaluator *evaluator = evaluator_create(experiment, error);
	bool failed;

	if (!evaluator)
		return -1;
	evaluator->network = sizing->request.network;
	evaluator->stop = sizing->request.stop;
	sizing->history.target = sizing->request.target;
	sizing->history.jobs = experiment->pod.nr_tenants;
	sizing->omissions.slow_cost = UINT64_MAX;
	failed = list_cases(sizing, evaluator, experiment->spec, error) ||
		 run_baselines(sizing, evaluator, &experiment->spec, error);
	if (!failed)
		search_all(sizing, evaluator);
	evaluator_destroy(evaluator);
	return failed ? -1 : conclude(sizing, error);
}

void sizing_free(struct sizing *sizing)
{
	array_free(&sizing->history.tried);
	array_free(&sizing->frontier);
}

struct score sizing_job_score(const struct sizing *sizing, uint32_t job)
{
	struct score worst = {};

	for (uint32_t cases = sizing->goal; cases; cases &= cases - 1) {
		struct score score = history_score(&sizing->history, sizing->best.tried,
						   __builtin_ctz(cases), job);

		worst.excess = fmax(worst.excess, score.excess);
		worst.p99_ps = fmax(worst.p99_ps, score.p99_ps);
	}
	return worst;
}

unsigned int sizing_curve_points(const struct sizing *sizing, enum stream stream)
{
	unsigned int points = 1;

	for_each_case(sized, sizing) {
		const uint64_t *curve = sized->usage.misses.curves[stream];

		while (curve[points - 1] != curve[CURVE_POINTS - 1])
			points++;
	}
	return points;
}
