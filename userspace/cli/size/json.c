// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A sizing for programs. Fields may be added, but never renamed or given another meaning. */
#include "cli/output/json.h"
#include "cli/size/result.h"
#include "util/macros.h"

static const char *const stream_names[STREAMS] = {
	[STREAM_L1] = "l1",
	[STREAM_L2] = "l2",
	[STREAM_GPU] = "unfiltered",
};

static json_t *json_ways(struct capacity capacity)
{
	return capacity.ways == LINKMMU_WAYS_FULL ? json_string("full") : json_count(capacity.ways);
}

/* As keys, with values that --set accepts. */
static json_t *json_capacities(struct capacities capacities)
{
	json_t *object = json_object();

	object = json_with(object, "l1.entries", json_count(capacities.of[RESOURCE_L1].count));
	object = json_with(object, "l1.ways", json_ways(capacities.of[RESOURCE_L1]));
	object = json_with(object, "l2.entries", json_count(capacities.of[RESOURCE_L2].count));
	object = json_with(object, "l2.ways", json_ways(capacities.of[RESOURCE_L2]));
	return json_with(object, "walkers", json_count(capacities.of[RESOURCE_WALKERS].count));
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

static json_t *json_times(const struct sizing_case *sized)
{
	json_t *times = json_with(json_object(), "own", json_ns(sized->own_ps));

	times = json_with(times, "unlimited", json_ns(sized->unlimited_ps));
	times = json_with(times, "smallest", json_ns(sized->smallest_ps));
	return json_with(times, "overall", json_ns(sized->overall_ps));
}

static json_t *json_case(const struct sizing_case *sized, unsigned int points)
{
	const struct census *census = &sized->census;
	json_t *object = json_pack("{ss ss ss}", "layout", case_layout(sized), "route",
				   case_route(sized), "state", case_state(sized));

	object = json_with(object, "remote_sources", json_count(census->remote_sources));
	object = json_with(object, "working_set_pages", json_pages(census->working_set));
	object = json_with(object, "pages_touched", json_pages(census->footprint));
	object = json_with(object, "requests", json_count(census->misses.requests));
	object = json_with(object, "misses", json_causes(&census->misses));
	object = json_with(object, "miss_curve", json_curve(&census->misses, points));
	object = json_with(object, "smallest", json_capacities(sized->smallest));
	return json_with(object, "time_ns", json_times(sized));
}

json_t *size_json(const struct sizing *sizing)
{
	json_t *object = json_with(json_object(), "within_percent",
				   json_real(sizing->within_percent));
	json_t *cases = json_array();
	unsigned int points = 0;

	for (enum stream stream = 0; stream < STREAMS; stream++)
		points = max_u64(points, sizing_curve_points(sizing, stream));
	for_each_case(sized, sizing)
		cases = json_with_item(cases, json_case(sized, points));
	object = json_with(object, "overall", json_capacities(sizing->overall));
	return json_with(object, "cases", cases);
}
