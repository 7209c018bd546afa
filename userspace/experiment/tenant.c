// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "experiment/tenant.h"

#include "graph/cover.h"
#include "graph/move.h"
#include "graph/staging/staging.h"

static int map_ranks(const struct replica *replica, struct graph *graph, uint32_t pod_gpus,
		     struct error *error)
{
	if (replica->rank_gpus)
		graph_map_ranks(graph, replica->rank_gpus, pod_gpus);
	return graph_finish(graph, error);
}

static struct rank_map rank_map_of(const struct replica *replica)
{
	return (struct rank_map){ &replica->spec->settings, replica->rank_gpus };
}

int replica_build(const struct replica *replica, uint32_t iteration, uint32_t shape,
		  struct graph *graph, struct error *error)
{
	const struct routine *routine = replica_routine(replica);

	if (routine->ops->build(routine->state, iteration, shape, graph, error))
		return -1;
	if ((replica->writes_out || staging_applies(graph, rank_map_of(replica))) &&
	    (workload_check_transfers(replica->workload, graph->strands.transfers, error) ||
	     graph_write_out(graph, error)))
		return -1;
	return staging_apply_registered(graph, rank_map_of(replica), error) ?:
		       map_ranks(replica, graph, replica->workload->graph.gpus, error);
}

int replica_write_out(struct replica *replica, struct error *error)
{
	replica->writes_out = true;
	return workload_write_out(replica->workload, error);
}

static int stage_own_graph(struct replica *replica, struct error *error)
{
	const struct settings *settings = &replica->spec->settings;
	struct workload *workload = replica->workload;

	/* Rings, parts and streams are laid out by the transfers that use them. */
	if ((staging_applies(&workload->graph, rank_map_of(replica)) ||
	     (settings->layout != LAYOUT_SHARED && !workload->graph.strands.laps) ||
	     replica->spec->options.warm != WARM_NONE) &&
	    replica_write_out(replica, error))
		return -1;
	if (!workload->routine.ops)
		return staging_apply(&workload->graph, rank_map_of(replica), error);
	return workload->graph.ops.count ?
		       staging_register(&workload->graph, rank_map_of(replica), error) :
		       0;
}

static int cover_shapes(const struct replica *replica, struct cover *covers, struct error *error)
{
	const struct routine *routine = replica_routine(replica);
	int result = 0;

	for (uint32_t shape = 0; !result && shape < routine->shapes.count; shape++) {
		uint32_t set = routine->shapes.items[shape].buffers;
		struct graph graph = {};

		if (set == OWN_BUFFERS)
			continue;
		result = replica_build(replica, 0, shape, &graph, error) ?:
				 cover_add(&covers[set - 1], &graph, error);
		graph_free(&graph);
	}
	return result;
}

static int lay_out_buffer_sets(struct replica *replica, struct error *error)
{
	uint32_t sets = replica_routine(replica)->buffer_sets;
	struct cover *covers = calloc(sets + 1, sizeof(*covers));
	int result;

	replica->buffer_sets = calloc(sets + 1, sizeof(*replica->buffer_sets));
	result = covers && replica->buffer_sets ? cover_shapes(replica, covers, error) :
						  error_no_memory(error);
	for (uint32_t set = 0; covers && set < sets; set++) {
		if (!result)
			result = cover_to_graph(&covers[set], replica->workload->graph.gpus,
						&replica->buffer_sets[set], error);
		cover_free(&covers[set]);
	}
	free(covers);
	return result;
}

static int index_dependents(struct replica *replica, struct error *error)
{
	const struct routine *routine = replica_routine(replica);
	uint32_t *first = calloc(routine->phases.count + 1, sizeof(*first));

	replica->first_dependent = first;
	replica->dependents = calloc(routine->waits.count + 1, sizeof(*replica->dependents));
	if (!first || !replica->dependents)
		return error_no_memory(error);

	array_for_each(earlier, &routine->waits)
		first[*earlier]++;
	/* Each becomes the end of its list, which is then filled backwards. */
	for (size_t phase = 1; phase <= routine->phases.count; phase++)
		first[phase] += first[phase - 1];
	for (uint32_t phase = routine->phases.count; phase--;)
		for (uint32_t wait = routine_first_wait(routine, phase);
		     wait < routine->phases.items[phase].end_wait; wait++)
			replica->dependents[--first[routine->waits.items[wait]]] = phase;
	return 0;
}

int replica_init(struct replica *replica, struct workload *workload,
		 const struct experiment_spec *spec, const uint32_t *rank_gpus, uint32_t pod_gpus,
		 struct error *error)
{
	struct routine *routine = &workload->routine;

	*replica = (struct replica){ .workload = workload, .spec = spec, .rank_gpus = rank_gpus };
	if (!routine->ops)
		routine_append(routine, 0, routine_add_shape(routine, OWN_BUFFERS));
	if (routine_finish(routine, error) || stage_own_graph(replica, error) ||
	    map_ranks(replica, &workload->graph, pod_gpus, error))
		return -1;
	return lay_out_buffer_sets(replica, error) ?: index_dependents(replica, error);
}

void replica_free(struct replica *replica)
{
	for (uint32_t set = 0; replica->buffer_sets && set < replica_routine(replica)->buffer_sets;
	     set++)
		graph_free(&replica->buffer_sets[set]);
	free(replica->buffer_sets);
	free(replica->first_dependent);
	free(replica->dependents);
}

uint64_t pod_count_graphs(const struct pod *pod)
{
	uint64_t count = 0;

	for_each_tenant(tenant, pod)
		for_each_replica(replica, tenant)
			array_for_each(phase, &replica_routine(replica)->phases)
				if (phase->shape != NO_SHAPE && !tenant->loops)
					count += tenant->iterations;
	return count;
}
