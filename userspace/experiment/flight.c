// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/flight.h"

#include "memory/verify.h"

struct flight *flight_create(struct flights *flights, struct player *player, uint32_t step,
			     struct error *error)
{
	struct built *built = stock_take(&player->stock, player_iteration(player),
					 player_routine(player)->steps.items[step].shape, error);
	struct flight *flight = built ? calloc(1, sizeof(*flight)) : NULL;

	if (!flight) {
		if (built)
			(void)error_no_memory(error);
		return NULL;
	}
	flight->job.graph = built->graph;
	flight->job.targets = built->targets;
	flight->job.placement = built->placement;
	flight->job.ranges = placement_ranges(built->placement);
	flight->player = player;
	flight->built = built;
	flight->step = step;
	LIST_INSERT_HEAD(flights, flight, others);
	return flight;
}

void flight_destroy(struct flight *flight)
{
	LIST_REMOVE(flight, others);
	stock_return(&flight->player->stock, flight->built);
	cover_free(&flight->memory);
	cover_free(&flight->written);
	free(flight);
}

static int find_memory(struct flight *flight, struct error *error)
{
	if (flight->memory.ranges.count)
		return 0;
	return cover_add(&flight->memory, flight->job.graph, error) ?:
		       cover_add_written(&flight->written, flight->job.graph, error);
}

/* A trace may have two operations at once in one buffer, whose outcome then no rule gives. */
static int find_overlaps(struct flight *flight, const struct flights *flights, struct error *error)
{
	for (struct flight *other = LIST_FIRST(flights); other; other = LIST_NEXT(other, others)) {
		if (other == flight || other->job.placement != flight->job.placement)
			continue;
		if (find_memory(flight, error) || find_memory(other, error))
			return -1;
		if (covers_overlap(&flight->written, &other->memory) ||
		    covers_overlap(&flight->memory, &other->written))
			flight->is_spoilt = other->is_spoilt = true;
	}
	return 0;
}

int flight_prepare(struct flight *flight, const struct flights *flights, const struct run *run,
		   struct error *error)
{
	enum warm warm = flight->player->tenant->plan->options.warm;
	struct page_uses *uses = &flight->built->uses;
	struct job *job = &flight->job;

	if (run->options.verify) {
		if (find_overlaps(flight, flights, error))
			return -1;
		verify_fill(job->placement, job->graph);
	}
	if (warm == WARM_NONE)
		return 0;
	job->uses = uses;
	return uses->first ? 0 :
			     page_uses_init(uses, warm, job->graph, job->targets, &run->topology,
					    &flight->player->tenant->plan->settings, error);
}

static int check_data(struct flight *flight, struct error *error)
{
	const struct job *job = &flight->job;
	struct player *player = flight->player;
	bool is_own = player_routine(player)->shapes.items[flight->built->shape].buffers ==
		      OWN_BUFFERS;
	uint64_t bytes;

	if (flight->is_spoilt || (!is_own && !job->graph->expectations.count)) {
		player->traffic.graphs_unchecked += !!flight->built->bytes_sent;
		return 0;
	}
	if (verify_check(job->placement, job->graph, &bytes, error))
		return -1;
	player->traffic.bytes_verified += bytes;
	return 0;
}

int flight_conclude(struct flight *flight, const struct run *run, struct error *error)
{
	if (run->options.verify && check_data(flight, error))
		return -1;
	return player_count_job(flight->player, flight->built, &flight->job, error);
}
