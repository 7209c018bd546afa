// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/active.h"

#include "memory/verify.h"

struct active_graph *active_create(struct active_list *in_flight, struct runner *runner,
				   uint32_t phase, struct error *error)
{
	struct cached_graph *cached =
		graph_cache_take(&runner->cache, runner_iteration(runner),
				 runner_routine(runner)->phases.items[phase].shape, error);
	struct active_graph *active = cached ? calloc(1, sizeof(*active)) : NULL;

	if (!active) {
		if (cached)
			(void)error_no_memory(error);
		return NULL;
	}
	active->submission.graph = cached->graph;
	active->submission.targets = cached->targets;
	active->submission.placement = cached->placement;
	active->submission.ranges = placement_ranges(cached->placement);
	active->runner = runner;
	active->cached = cached;
	active->phase = phase;
	LIST_INSERT_HEAD(in_flight, active, others);
	return active;
}

void active_destroy(struct active_graph *active)
{
	LIST_REMOVE(active, others);
	graph_cache_return(&active->runner->cache, active->cached);
	cover_free(&active->memory);
	cover_free(&active->written);
	free(active);
}

static int find_memory(struct active_graph *active, struct error *error)
{
	if (active->memory.ranges.count)
		return 0;
	return cover_add(&active->memory, active->submission.graph, error) ?:
		       cover_add_written(&active->written, active->submission.graph, error);
}

/* A trace may have two operations at once in one buffer, whose outcome then no rule gives. */
static int find_overlaps(struct active_graph *active, const struct active_list *in_flight,
			 struct error *error)
{
	for (struct active_graph *other = LIST_FIRST(in_flight); other;
	     other = LIST_NEXT(other, others)) {
		if (other == active || other->submission.placement != active->submission.placement)
			continue;
		if (find_memory(active, error) || find_memory(other, error))
			return -1;
		if (covers_overlap(&active->written, &other->memory) ||
		    covers_overlap(&active->memory, &other->written))
			active->has_race = other->has_race = true;
	}
	return 0;
}

int active_prepare(struct active_graph *active, const struct active_list *in_flight,
		   const struct run *run, struct error *error)
{
	enum warm warm = active->runner->tenant->spec->options.warm;
	struct page_uses *uses = &active->cached->uses;
	struct submission *submission = &active->submission;

	if (run->options.verify) {
		if (find_overlaps(active, in_flight, error))
			return -1;
		verify_fill(submission->placement, submission->graph);
	}
	if (warm == WARM_NONE)
		return 0;
	submission->uses = uses;
	return uses->first ? 0 :
			     page_uses_init(uses, warm, submission->graph, submission->targets,
					    &run->topology, &active->runner->tenant->spec->settings,
					    error);
}

static int check_data(struct active_graph *active, struct error *error)
{
	const struct submission *submission = &active->submission;
	struct runner *runner = active->runner;
	bool is_own = runner_routine(runner)->shapes.items[active->cached->shape].buffers ==
		      OWN_BUFFERS;
	uint64_t bytes;

	if (active->has_race || (!is_own && !submission->graph->expectations.count)) {
		runner->traffic.graphs_unchecked += !!active->cached->bytes_sent;
		return 0;
	}
	if (verify_check(submission->placement, submission->graph, &bytes, error))
		return -1;
	runner->traffic.bytes_verified += bytes;
	return 0;
}

int active_conclude(struct active_graph *active, const struct run *run, struct error *error)
{
	if (run->options.verify && check_data(active, error))
		return -1;
	active->runner->traffic.is_approximate |= active->submission.graph->sender.has_gangs;
	return runner_count_graph(active->runner, active->cached, &active->submission, error);
}
