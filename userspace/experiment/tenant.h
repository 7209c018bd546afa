/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Who runs on a pod: the jobs of a scenario, or else one workload. Each is a tenant, and has a
 * replica on each group of its GPUs.
 */
#ifndef EXPERIMENT_TENANT_H
#define EXPERIMENT_TENANT_H

#include "experiment/spec.h"

#define MAX_TENANTS 64

/* A workload on its GPUs, ready to run. */
struct replica {
	struct workload *workload; /* whose graph has been staged and moved to its GPUs */
	const struct experiment_spec *spec;
	const uint32_t *rank_gpus; /* NULL if it has the whole pod */
	struct graph *buffer_sets; /* lay out those after OWN_BUFFERS, and never run */
	/* Those that wait for phase i are dependents[first_dependent[i]] up to those of i + 1. */
	uint32_t *first_dependent;
	uint32_t *dependents;
	bool writes_out; /* no graph of it has strands */
};

struct tenant {
	const struct experiment_spec *spec;
	struct replica *replicas;
	uint32_t nr_replicas;
	uint64_t after; /* a bit for each that must have ended before it starts */
	bool loops; /* until all that do not have ended */
	/* In a round, the least if it loops, and how many of those are not timed. */
	uint32_t iterations;
	uint32_t warmup;
};

struct pod {
	const struct tenant *tenants;
	uint32_t nr_tenants;
	uint32_t gpus;
	bool is_scenario; /* and so its time is that of all tenants, with their compute */
};

/* That a round runs, in the tenants that do not loop. */
uint64_t pod_count_graphs(const struct pod *pod);

/*
 * Takes @workload as its builder has left it. @rank_gpus must outlive @replica.
 * Call replica_free() also after a failure; it leaves the workload.
 */
int replica_init(struct replica *replica, struct workload *workload,
		 const struct experiment_spec *spec, const uint32_t *rank_gpus, uint32_t pod_gpus,
		 struct error *error);
void replica_free(struct replica *replica);

/* For an observer that must see each operation ahead of the run. */
int replica_write_out(struct replica *replica, struct error *error);

/* The graph of @shape, as it runs on the pod. The caller frees it, also after a failure. */
int replica_build(const struct replica *replica, uint32_t iteration, uint32_t shape,
		  struct graph *graph, struct error *error);

static inline const struct routine *replica_routine(const struct replica *replica)
{
	return &replica->workload->routine;
}

static inline const struct graph *replica_buffers(const struct replica *replica, uint32_t set)
{
	return set == OWN_BUFFERS ? &replica->workload->graph : &replica->buffer_sets[set - 1];
}

/* Whether the graph of @shape is another in each iteration. */
static inline bool replica_varies(const struct replica *replica, uint32_t shape)
{
	const struct routine *routine = replica_routine(replica);

	return routine->ops && routine->shapes.items[shape].buffers == OWN_BUFFERS;
}

#define for_each_tenant(tenant, pod)                       \
	for (const struct tenant *tenant = (pod)->tenants; \
	     tenant < (pod)->tenants + (pod)->nr_tenants; tenant++)

#define for_each_replica(replica, tenant)                  \
	for (struct replica *replica = (tenant)->replicas; \
	     replica < (tenant)->replicas + (tenant)->nr_replicas; replica++)

#endif /* EXPERIMENT_TENANT_H */
