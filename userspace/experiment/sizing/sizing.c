// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/sizing.h"

#include <math.h>

#include "config/rules.h"
#include "experiment/sizing/search.h"

#define USUAL_RUNS 20
#define LEAST_ESTIMATES 120
#define MOST_ESTIMATES 2000
#define ESTIMATED_RUNS 6 /* all estimates together take about as many bursts as so many runs */

/* A small workload gets as much work as this many bursts, some tenths of a second. */
#define LEAST_WORK 2000000
#define MOST_SMALL_RUNS 128
#define STATION_WORK 50 /* to set one up */

/* The unlimited design's MSHRs and walkers grow by this, until no miss waits for one. */
#define QUEUE_GROWTH 8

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
					experiment->plan.workload_name;
}

static int add_variant(struct sizing *sizing, struct evaluator *evaluator,
		       const struct experiment_plan *plan, struct error *error)
{
	uint32_t number = sizing->nr_cases / STATES;
	struct variant *variant = &evaluator->variants[number];

	variant->plan = *plan;
	usage_meter_init(&variant->meter, &variant->plan.settings, evaluator->network);
	sizing->goal |= sizing->request.states << sizing->nr_cases;
	for (enum state state = 0; state < STATES; state++)
		sizing->cases[sizing->nr_cases++] = (struct sizing_case){
			.layout = plan->settings.layout,
			.route = plan->settings.fabric.route,
			.state = state,
		};
	return settings_check(&plan->settings, error);
}

static int list_cases(struct sizing *sizing, struct evaluator *evaluator,
		      struct experiment_plan plan, struct error *error)
{
	plan.iters = max_u64(experiment_iterations(&plan), 2) - 1;
	plan.warmup = 1;
	plan.options.verify = false;
	if (!sizing->request.all_cases)
		return add_variant(sizing, evaluator, &plan, error);
	for (uint32_t i = 0; i < MAX_VARIANTS; i++) {
		plan.settings.layout = i / ROUTES;
		plan.settings.fabric.route = i % ROUTES;
		if (add_variant(sizing, evaluator, &plan, error))
			return -1;
	}
	return 0;
}

static void advance(void *context, uint32_t runs)
{
	struct sizing *sizing = context;

	sizing->runs_done += runs;
	sizing->request.advances(sizing->request.context, sizing);
}

/* Runs @tried twice in each variant, since turns are not merged for an observer. */
static int run_watched(struct sizing *sizing, struct evaluator *evaluator, struct tried *tried,
		       bool records, struct error *error)
{
	uint32_t count = sizing->nr_cases / STATES;

	for (uint32_t i = 0; i < count; i++) {
		struct variant *variant = &evaluator->variants[i];

		evaluator->tasks[count + i] = task_to_run(&tried->design, i);
		evaluator->tasks[i] = evaluator->tasks[count + i];
		evaluator->tasks[i].observer = records ? &variant->recordings.observer :
							 &variant->meter.observer;
	}
	if (evaluate(evaluator, 2 * count, error))
		return -1;
	for (uint32_t i = 0; i < count; i++)
		tried_take(tried, &evaluator->tasks[count + i]);
	tried->cost = evaluator_cost(evaluator, &tried->design);
	return 0;
}

static struct demand take_usage(struct sizing *sizing, struct evaluator *evaluator)
{
	struct demand demand = {};

	for (uint32_t i = 0; i < sizing->nr_cases; i++) {
		struct usage_meter *meter = &evaluator->variants[i / STATES].meter;
		const struct usage *usage = &meter->of[i % STATES];

		sizing->cases[i].usage = *usage;
		demand.station_pages = max_u64(demand.station_pages, usage->footprint.station);
		demand.gpu_pages = max_u64(demand.gpu_pages, usage->footprint.gpu);
		for (unsigned int level = 0; level < LINKMMU_WALK_CACHES; level++)
			demand.tables[level] = max_u64(demand.tables[level], usage->tables[level]);
		usage_meter_free(meter);
	}
	return demand;
}

/* Returns 1 if some miss has waited, so that it does limit; or 0, or -1. */
static int try_unlimited(struct sizing *sizing, struct evaluator *evaluator,
			 struct tried *unlimited, struct error *error)
{
	struct settings settings = evaluator->variants->plan.settings;
	uint32_t count = sizing->nr_cases / STATES;
	bool has_queued = false;

	design_apply(&unlimited->design, &settings, evaluator->network);
	if (settings_check(&settings, error))
		return -1;
	for (struct variant *variant = evaluator->variants; variant < evaluator->variants + count;
	     variant++) {
		recordings_free(&variant->recordings);
		if (recordings_init(&variant->recordings, &variant->meter.of[STATE_STEADY],
				    &variant->plan.settings, evaluator->network, error))
			return -1;
	}
	if (run_watched(sizing, evaluator, unlimited, true, error))
		return -1;
	for (uint32_t i = 0; i < count; i++)
		has_queued |= unlimited->trials[i].has_queued[evaluator->network];
	return has_queued;
}

/* Opens the history with the unlimited design and the user's own. */
static int prepare(struct sizing *sizing, struct evaluator *evaluator, struct error *error)
{
	struct tried own = { design_of(&evaluator->variants->plan.settings, evaluator->network),
			     .is_allowed = true };
	struct tried unlimited = { .is_allowed = !sizing->request.held };
	struct demand demand;
	int limits = 1;

	if (run_watched(sizing, evaluator, &own, false, error))
		return -1;
	advance(sizing, 1);
	demand = take_usage(sizing, evaluator);
	for (uint32_t queue = 1; limits > 0; queue *= QUEUE_GROWTH) {
		unlimited.design = design_unlimited(&own.design, &demand, queue);
		limits = try_unlimited(sizing, evaluator, &unlimited, error);
	}
	if (limits < 0)
		return evaluator->is_abandoned ? -1 :
						 error_context(error, "TLBs that hold every page");
	if (!array_append(&sizing->history.tried, unlimited) ||
	    !array_append(&sizing->history.tried, own))
		return error_no_memory(error);
	return 0;
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
	return min_u64(max_u64(value, least), most);
}

/* By counts, and not by the clock, so that the answer is the same on any machine. */
static void allot_work(struct search *search, const struct sizing *sizing, uint32_t gpus)
{
	const struct evaluator *evaluator = search->candidates.evaluator;
	uint64_t setup = (uint64_t)STATION_WORK *
			 evaluator->variants->recordings.settings.mmu.stations;
	uint64_t run = 0, estimate = 1;

	for (const struct variant *variant = evaluator->variants;
	     variant < evaluator->variants + sizing->nr_cases / STATES; variant++) {
		run += variant->meter.of[STATE_STEADY].bursts + gpus * setup;
		for (uint32_t i = 0; i < variant->recordings.count; i++)
			estimate += variant->recordings.of[i].visits.count + setup;
	}
	search->most_runs = sizing->request.runs ?:
						   clamp(LEAST_WORK / max_u64(run, 1), USUAL_RUNS,
							 MOST_SMALL_RUNS);
	search->is_thorough = search->most_runs > USUAL_RUNS;
	search->candidates.most_estimates =
		clamp(ESTIMATED_RUNS * run * search->most_runs / USUAL_RUNS / estimate,
		      LEAST_ESTIMATES, MOST_ESTIMATES);
}

static int search_cases(struct sizing *sizing, struct search search, uint32_t cases,
			struct error *error)
{
	int result;

	search.candidates.cases = cases;
	search.wants_frontier = cases == sizing->goal;
	result = search_run(&search, error);
	sizing->estimates += search.candidates.estimates;
	sizing->runs_planned -= search.most_runs - search.runs;
	return result;
}

static int search_all(struct sizing *sizing, struct evaluator *evaluator, uint32_t gpus,
		      struct error *error)
{
	const struct tried *tried = sizing->history.tried.items;
	struct space space = space_of(&tried[TRIED_OWN].design, &tried[TRIED_UNLIMITED].design,
				      sizing->request.held);
	uint32_t alone = sizing->request.all_cases ? sizing->nr_cases : 0;
	struct search search = {
		.candidates = { .evaluator = evaluator,
				.target = &sizing->history.target,
				.space = &space },
		.history = &sizing->history,
		.has_run = advance,
		.context = sizing,
	};

	allot_work(&search, sizing, gpus);
	sizing->runs_planned = TRIED_OWN + 1 + (1 + alone) * search.most_runs;
	advance(sizing, 1);
	if (search_cases(sizing, search, sizing->goal, error))
		return -1;
	for (uint32_t i = 0; i < alone; i++)
		if (search_cases(sizing, search, BIT(i), error))
			return -1;
	return 0;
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
	struct experiment_plan plan = experiment->plan;
	struct evaluator *evaluator = evaluator_create(experiment, &plan.options, error);
	bool failed;

	if (!evaluator)
		return -1;
	evaluator->network = sizing->request.network;
	evaluator->is_scenario = experiment->pod.is_scenario;
	evaluator->stop = sizing->request.stop;
	sizing->history.target = sizing->request.target;
	sizing->history.jobs = experiment->pod.nr_tenants;
	sizing->runs_planned = TRIED_OWN + 1 + (sizing->request.runs ?: USUAL_RUNS);
	advance(sizing, 0);
	failed = list_cases(sizing, evaluator, plan, error) || prepare(sizing, evaluator, error) ||
		 search_all(sizing, evaluator, experiment->pod.gpus, error);
	sizing->is_interrupted = evaluator->is_abandoned;
	evaluator_destroy(evaluator);
	if (failed && !(sizing->is_interrupted && sizing->history.tried.count))
		return -1;
	return conclude(sizing, error);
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
