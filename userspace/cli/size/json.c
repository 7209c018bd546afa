// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A sizing for programs. Fields may be added, but never renamed or given another meaning. */
#include <math.h>

#include "cli/output/json.h"
#include "cli/size/result.h"
#include "util/macros.h"

static const char *const stream_names[STREAMS] = {
	[STREAM_L1] = "l1",
	[STREAM_L2] = "l2",
	[STREAM_GPU] = "unfiltered",
};

/* As keys, with values that --set accepts. */
static json_t *json_design(const struct sizing *sizing, const struct design *design)
{
	json_t *object = json_object();

	for (enum knob knob = 0; knob < KNOBS; knob++) {
		const struct key *key = knob_key(knob, sizing->request.network);
		bool is_number = key->type == KEY_COUNT && (design->of[knob] || !key->zero_word);

		object = json_with(object, key->name,
				   is_number ? json_count(design->of[knob]) :
					       json_string(design_format_knob(design, knob).text));
	}
	return object;
}

static json_t *json_with_score(json_t *object, struct score score)
{
	object = json_with(object, "slowdown", json_real(1 + score.excess));
	return json_with(object, "p99_ns", json_ns((uint64_t)score.p99_ps));
}

/*
 * Fields of design: A Link MMU that was run. Its figures are the worst over the jobs and cases.
 * @design.KEY: Its keys, with values that --set accepts.
 * @cost_bits: Its cost.
 * @slowdown: The transfers' time over that with the unlimited design.
 * @p99_ns: The p99 of translation.
 * @meets_target: Whether it is good enough.
 */
static json_t *json_point(const struct sizing *sizing, const struct tried *tried)
{
	struct verdict verdict = sizing_point(sizing, tried).verdict;
	json_t *object = json_with(json_object(), "design", json_design(sizing, &tried->design));

	object = json_with(object, "cost_bits", json_count(tried->cost));
	object = json_with_score(object, verdict.score);
	return json_with(object, "meets_target", json_boolean(verdict.meets_target));
}

static json_t *json_pages(struct page_counts pages)
{
	return json_with(json_with(json_object(), "gpu", json_count(pages.gpu)), "station",
			 json_count(pages.station));
}

static json_t *json_causes(const struct miss_counts *misses)
{
	json_t *levels = json_object();

	for (enum stream level = 0; level < TLB_LEVELS; level++) {
		json_t *causes = json_object();

		for (enum miss_cause cause = 0; cause < MISS_CAUSES; cause++)
			causes = json_with(causes, miss_cause_names[cause],
					   json_count(misses->causes[level][cause]));
		levels = json_with(levels, stream_names[level], causes);
	}
	return levels;
}

static json_t *json_curve(const struct miss_counts *misses, unsigned int points)
{
	json_t *curve = json_array();

	for (unsigned int i = 0; i < points; i++) {
		json_t *point = json_with(json_object(), "entries", json_count(BIT(i)));

		for (enum stream stream = 0; stream < STREAMS; stream++)
			point = json_with(point, stream_names[stream],
					  json_count(misses->curves[stream][i]));
		curve = json_with_item(curve, point);
	}
	return curve;
}

static json_t *json_time(const struct tried *tried, size_t number)
{
	return json_ns(tried->trials[number / STATES].of[number % STATES].time_ps);
}

static json_t *json_times(const struct sizing *sizing, size_t number, const struct tried *smallest)
{
	const struct tried *tried = sizing->history.tried.items;
	json_t *times = json_with(json_object(), "own", json_time(&tried[TRIED_OWN], number));

	times = json_with(times, "unlimited", json_time(&tried[TRIED_UNLIMITED], number));
	times = json_with(times, "smallest", json_time(smallest, number));
	return json_with(times, "overall", json_time(sizing->best.tried, number));
}

static json_t *json_case_name(const struct sizing_case *sized)
{
	return json_pack("{ss ss ss}", "layout", case_layout(sized), "route", case_route(sized),
			 "state", state_names[sized->state]);
}

/*
 * Fields of sizing_case: One layout, route and state. Times are means, and misses are sums.
 * @layout, route, state: Which case it is. The state is "first" or "steady".
 * @remote_sources: The GPUs whose requests one Link MMU translates.
 * @working_set_pages.{gpu,station}: The most pages that are between their first and last use at
 *     once, on the GPU or station with the most.
 * @pages_touched.{gpu,station}: All pages that are used, likewise.
 * @requests: Translated requests.
 * @misses.{l1,l2}.{cold,capacity,conflict}: The misses with your settings, by cause.
 * @miss_curve.entries: For each point in a list, the size of a fully associative LRU cache.
 * @miss_curve.{l1,l2,unfiltered}: Its misses as each L1, as the L2, and as a GPU's only TLB.
 * @smallest.KEY: The cheapest design that was run and would do for this case alone. Only
 *     --all-cases searches for it.
 * @time_ns.{own,unlimited,smallest,overall}: The time with your design, the unlimited one, that
 *     one, and the answer.
 */
static json_t *json_case(const struct sizing *sizing, size_t number, unsigned int points)
{
	const struct tried *smallest = history_best(&sizing->history, BIT(number));
	const struct usage *usage = &sizing->cases[number].usage;
	json_t *object = json_case_name(&sizing->cases[number]);

	object = json_with(object, "remote_sources", json_count(usage->remote_sources));
	object = json_with(object, "working_set_pages", json_pages(usage->working_set));
	object = json_with(object, "pages_touched", json_pages(usage->footprint));
	object = json_with(object, "requests", json_count(usage->misses.requests));
	object = json_with(object, "misses", json_causes(&usage->misses));
	object = json_with(object, "miss_curve", json_curve(&usage->misses, points));
	object = json_with(object, "smallest", json_design(sizing, &smallest->design));
	return json_with(object, "time_ns", json_times(sizing, number, smallest));
}

static json_t *json_cases(const struct sizing *sizing)
{
	json_t *cases = json_array();
	unsigned int points = 0;

	for (enum stream stream = 0; stream < STREAMS; stream++)
		points = max_u64(points, sizing_curve_points(sizing, stream));
	for (size_t i = 0; i < sizing->nr_cases; i++)
		cases = json_with_item(cases, json_case(sizing, i, points));
	return cases;
}

static json_t *json_request(const struct sizing_request *request)
{
	json_t *object = json_pack("{ss}", "kind", network_mmu_names[request->network]);
	json_t *held = json_array(), *states = json_array();
	const struct target_bounds *target = &request->target;
	double thousandths = round(100 * THOUSANDTHS * target->within);

	for (enum knob knob = 0; knob < KNOBS; knob++) {
		const struct key *key = knob_key(knob, request->network);

		if (request->held & BIT(knob) &&
		    (!knob || key != knob_key(knob - 1, request->network)))
			held = json_with_item(held, json_string(key->name));
	}
	for (enum state state = 0; state < STATES; state++)
		if (request->states & BIT(state))
			states = json_with_item(states, json_string(state_names[state]));
	object = json_with(object, "within_percent",
			   target->within < 0 ? json_null() : json_real(thousandths / THOUSANDTHS));
	object = json_with(object, "p99_bound_ns",
			   target->p99_ps ? json_ns(target->p99_ps) : json_null());
	return json_with(json_with(object, "states", states), "held", held);
}

static json_t *json_jobs(const struct experiment *experiment, const struct sizing *sizing)
{
	json_t *jobs = json_array();

	for (uint32_t i = 0; i < sizing->history.jobs; i++) {
		json_t *job = json_with(json_object(), "name",
					json_text(sized_job_name(experiment, i)));

		jobs = json_with_item(jobs, json_with_score(job, sizing_job_score(sizing, i)));
	}
	return jobs;
}

/*
 * Fields of sizing: The answer of size.
 * @within_percent, p99_bound_ns: The targets; null if not in force.
 * @kind, states, held: Whose Link MMUs were sized, a list of the states, and a list of the keys
 *     that were held.
 * @overall.KEY: The answer, with values that --set accepts.
 * @recommended, own, unlimited -> design: The answer, your settings, and the unlimited design.
 * @frontier -> design: A list of the designs that no other beats, the cheapest first.
 * @binds.{job,layout,route,state}: What fails in the nearest cheaper design.
 * @jobs.{name,slowdown,p99_ns}: For each job in a list, how it fares with the answer.
 * @runs, estimates: How many designs were run, and how many estimated.
 * @interrupted: Whether Ctrl-C ended the search.
 * @cases -> sizing_case: A list of two, or of eight with --all-cases.
 */
json_t *size_json(const struct experiment *experiment, const struct sizing *sizing)
{
	json_t *object = json_request(&sizing->request), *frontier = json_array();
	const struct tried *tried = sizing->history.tried.items;
	const struct verdict *binding = &sizing->binding;

	array_for_each(point, &sizing->frontier)
		frontier = json_with_item(frontier, json_point(sizing, point->tried));
	object = json_with(object, "interrupted", json_boolean(sizing->is_interrupted));
	object = json_with(object, "runs", json_count(sizing->runs_done));
	object = json_with(object, "estimates", json_count(sizing->estimates));
	object = json_with(object, "overall", json_design(sizing, &sizing->best.tried->design));
	object = json_with(object, "recommended", json_point(sizing, sizing->best.tried));
	object = json_with(object, "binds",
			   json_with(json_case_name(&sizing->cases[binding->worst_case]), "job",
				     json_text(sized_job_name(experiment, binding->worst_job))));
	object = json_with(object, "jobs", json_jobs(experiment, sizing));
	object = json_with(object, "own", json_point(sizing, &tried[TRIED_OWN]));
	object = json_with(object, "unlimited", json_point(sizing, &tried[TRIED_UNLIMITED]));
	object = json_with(object, "frontier", frontier);
	return json_with(object, "cases", json_cases(sizing));
}
