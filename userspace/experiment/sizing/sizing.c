// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/sizing/sizing.h"

#include <math.h>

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

static int add_variant(struct sizing *sizing, struct lab *lab, const struct experiment_plan *plan,
		       struct error *error)
{
	uint32_t number = sizing->nr_cases / STATES;
	struct variant *variant = &lab->variants[number];

	variant->plan = *plan;
	watcher_init(&variant->watcher, &variant->plan.settings, lab->network);
	sizing->goal |= sizing->request.states << sizing->nr_cases;
	for (enum state state = 0; state < STATES; state++)
		sizing->cases[sizing->nr_cases++] = (struct sizing_case){
			.layout = plan->settings.layout,
			.route = plan->settings.fabric.route,
			.state = state,
		};
	return settings_check(&plan->settings, error);
}

static int list_cases(struct sizing *sizing, struct lab *lab, struct experiment_plan plan,
		      struct error *error)
{
	plan.iters = max_u64(experiment_iterations(&plan), 2) - 1;
	plan.warmup = 1;
	plan.options.verify = false;
	if (!sizing->request.all_cases)
		return add_variant(sizing, lab, &plan, error);
	for (uint32_t i = 0; i < MAX_VARIANTS; i++) {
		plan.settings.layout = i / ROUTES;
		plan.settings.fabric.route = i % ROUTES;
		if (add_variant(sizing, lab, &plan, error))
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

/* Runs @tried twice in each variant, since turns are not merged for an onlooker. */
static int run_watched(struct sizing *sizing, struct lab *lab, struct tried *tried, bool records,
		       struct error *error)
{
	uint32_t count = sizing->nr_cases / STATES;

	for (uint32_t i = 0; i < count; i++) {
		struct variant *variant = &lab->variants[i];

		lab->tasks[count + i] = task_to_run(&tried->design, i);
		lab->tasks[i] = lab->tasks[count + i];
		lab->tasks[i].onlooker = records ? &variant->tapes.onlooker :
						   &variant->watcher.onlooker;
	}
	if (lab_work(lab, 2 * count, error))
		return -1;
	for (uint32_t i = 0; i < count; i++)
		tried_take(tried, &lab->tasks[count + i]);
	tried->cost = lab_cost(lab, &tried->design);
	return 0;
}

static struct demand take_census(struct sizing *sizing, struct lab *lab)
{
	struct demand demand = {};

	for (uint32_t i = 0; i < sizing->nr_cases; i++) {
		struct watcher *watcher = &lab->variants[i / STATES].watcher;
		const struct census *census = &watcher->of[i % STATES];

		sizing->cases[i].census = *census;
		demand.station_pages = max_u64(demand.station_pages, census->footprint.station);
		demand.gpu_pages = max_u64(demand.gpu_pages, census->footprint.gpu);
		for (unsigned int level = 0; level < LINKMMU_WALK_CACHES; level++)
			demand.tables[level] = max_u64(demand.tables[level], census->tables[level]);
		watcher_free(watcher);
	}
	return demand;
}

/* Returns 1 if some miss has waited, so that it does limit; or 0, or -1. */
static int try_unlimited(struct sizing *sizing, struct lab *lab, struct tried *unlimited,
			 struct error *error)
{
	struct settings settings = lab->variants->plan.settings;
	uint32_t count = sizing->nr_cases / STATES;
	bool has_queued = false;

	design_apply(&unlimited->design, &settings, lab->network);
	if (settings_check(&settings, error))
		return -1;
	for (struct variant *variant = lab->variants; variant < lab->variants + count; variant++) {
		tapes_free(&variant->tapes);
		if (tapes_init(&variant->tapes, &variant->watcher.of[STATE_STEADY],
			       &variant->plan.settings, lab->network, error))
			return -1;
	}
	if (run_watched(sizing, lab, unlimited, true, error))
		return -1;
	for (uint32_t i = 0; i < count; i++)
		has_queued |= unlimited->trials[i].has_queued[lab->network];
	return has_queued;
}

/* Opens the ledger with the unlimited design and the user's own. */
static int prepare(struct sizing *sizing, struct lab *lab, struct error *error)
{
	struct tried own = { design_of(&lab->variants->plan.settings, lab->network),
			     .is_allowed = true };
	struct tried unlimited = { .is_allowed = !sizing->request.held };
	struct demand demand;
	int limits = 1;

	if (run_watched(sizing, lab, &own, false, error))
		return -1;
	advance(sizing, 1);
	demand = take_census(sizing, lab);
	for (uint32_t queue = 1; limits > 0; queue *= QUEUE_GROWTH) {
		unlimited.design = design_unlimited(&own.design, &demand, queue);
		limits = try_unlimited(sizing, lab, &unlimited, error);
	}
	if (limits < 0)
		return lab->is_abandoned ? -1 : error_context(error, "TLBs that hold every page");
	if (!array_append(&sizing->ledger.tried, unlimited) ||
	    !array_append(&sizing->ledger.tried, own))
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
	const struct lab *lab = search->pool.lab;
	uint64_t setup = (uint64_t)STATION_WORK * lab->variants->tapes.settings.mmu.stations;
	uint64_t run = 0, estimate = 1;

	for (const struct variant *variant = lab->variants;
	     variant < lab->variants + sizing->nr_cases / STATES; variant++) {
		run += variant->watcher.of[STATE_STEADY].bursts + gpus * setup;
		for (uint32_t i = 0; i < variant->tapes.count; i++)
			estimate += variant->tapes.of[i].cues.count + setup;
	}
	search->most_runs = sizing->request.runs ?:
						   clamp(LEAST_WORK / max_u64(run, 1), USUAL_RUNS,
							 MOST_SMALL_RUNS);
	search->is_thorough = search->most_runs > USUAL_RUNS;
	search->pool.most_estimates =
		clamp(ESTIMATED_RUNS * run * search->most_runs / USUAL_RUNS / estimate,
		      LEAST_ESTIMATES, MOST_ESTIMATES);
}

static int search_cases(struct sizing *sizing, struct search search, uint32_t cases,
			struct error *error)
{
	int result;

	search.pool.cases = cases;
	search.wants_frontier = cases == sizing->goal;
	result = search_run(&search, error);
	sizing->estimates += search.pool.estimates;
	sizing->runs_planned -= search.most_runs - search.runs;
	return result;
}

static int search_all(struct sizing *sizing, struct lab *lab, uint32_t gpus, struct error *error)
{
	const struct tried *tried = sizing->ledger.tried.items;
	struct space space = space_of(&tried[TRIED_OWN].design, &tried[TRIED_UNLIMITED].design,
				      sizing->request.held);
	uint32_t alone = sizing->request.all_cases ? sizing->nr_cases : 0;
	struct search search = {
		.pool = { .lab = lab, .target = &sizing->ledger.target, .space = &space },
		.ledger = &sizing->ledger,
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
	return (struct frontier_point){ tried, ledger_judge(&sizing->ledger, tried, sizing->goal) };
}

static int conclude(struct sizing *sizing, struct error *error)
{
	const struct ledger *ledger = &sizing->ledger;

	if (!ledger_frontier(ledger, sizing->goal, &sizing->frontier))
		return error_no_memory(error);
	sizing->best = sizing_point(sizing, ledger_best(ledger, sizing->goal));
	/* Of those that cost the same, the frontier has the quickest. */
	array_for_each(point, &sizing->frontier) {
		if (point->verdict.meets_target) {
			sizing->best = *point;
			break;
		}
	}
	sizing->binding = ledger_binding(ledger, sizing->best.tried, sizing->goal);
	return 0;
}

int sizing_find(struct sizing *sizing, const struct experiment *experiment, struct error *error)
{
	struct experiment_plan plan = experiment->plan;
	struct lab *lab = lab_create(experiment, &plan.options, error);
	bool failed;

	if (!lab)
		return -1;
	lab->network = sizing->request.network;
	lab->is_scenario = experiment->pod.is_scenario;
	lab->stop = sizing->request.stop;
	sizing->ledger.target = sizing->request.target;
	sizing->ledger.jobs = experiment->pod.nr_tenants;
	sizing->runs_planned = TRIED_OWN + 1 + (sizing->request.runs ?: USUAL_RUNS);
	advance(sizing, 0);
	failed = list_cases(sizing, lab, plan, error) || prepare(sizing, lab, error) ||
		 search_all(sizing, lab, experiment->pod.gpus, error);
	sizing->is_interrupted = lab->is_abandoned;
	lab_destroy(lab);
	if (failed && !(sizing->is_interrupted && sizing->ledger.tried.count))
		return -1;
	return conclude(sizing, error);
}

void sizing_free(struct sizing *sizing)
{
	array_free(&sizing->ledger.tried);
	array_free(&sizing->frontier);
}

struct score sizing_job_score(const struct sizing *sizing, uint32_t job)
{
	struct score worst = {};

	for (uint32_t cases = sizing->goal; cases; cases &= cases - 1) {
		struct score score = ledger_score(&sizing->ledger, sizing->best.tried,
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
		const uint64_t *curve = sized->census.misses.curves[stream];

		while (curve[points - 1] != curve[CURVE_POINTS - 1])
			points++;
	}
	return points;
}
