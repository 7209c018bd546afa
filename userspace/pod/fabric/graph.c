// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "pod/fabric/graph.h"

int graph_init(struct graph *graph, const struct schedule *schedule, struct error *error)
{
	const struct dependency *edges = schedule->dependencies.items;
	size_t nr_edges = schedule->dependencies.count, nr_ops = schedule->ops.count;

	if (!nr_edges)
		return 0;
	graph->unmet = calloc(nr_ops, sizeof(*graph->unmet));
	graph->first_dependent = calloc(nr_ops + 1, sizeof(*graph->first_dependent));
	graph->dependents = calloc(nr_edges, sizeof(*graph->dependents));
	graph->deliveries = calloc(nr_ops + 1, sizeof(*graph->deliveries));
	if (!graph->unmet || !graph->first_dependent || !graph->dependents || !graph->deliveries)
		return error_no_memory(error);

	for (size_t i = 0; i < nr_edges; i++) {
		graph->unmet[edges[i].after]++;
		graph->first_dependent[edges[i].before]++;
	}
	/* Each becomes the end of its list, which is then filled backwards. */
	for (size_t op = 1; op <= nr_ops; op++)
		graph->first_dependent[op] += graph->first_dependent[op - 1];
	for (size_t i = 0; i < nr_edges; i++)
		graph->dependents[--graph->first_dependent[edges[i].before]] = edges[i].after;
	return 0;
}

void graph_free(struct graph *graph)
{
	free(graph->unmet);
	free(graph->first_dependent);
	free(graph->dependents);
	free(graph->deliveries);
}
