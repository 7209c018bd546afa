// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The collectives that have a choice of algorithms, and what each must leave in the outputs. */
#include <strings.h>

#include "util/macros.h"
#include "util/suggest.h"
#include "workloads/builtin/algorithms.h"
#include "workloads/nccl/nccl.h"

#define NOT_IN_NCCL (NCCL_AUTO + 1)

/* Sets of collectives. */
#define ALLREDUCE BIT(COLLECTIVE_ALLREDUCE)
#define IN_ROUNDS (ALLREDUCE | BIT(COLLECTIVE_ALLGATHER) | BIT(COLLECTIVE_REDUCESCATTER))
#define BROADCAST BIT(COLLECTIVE_BROADCAST)

static const struct algorithm {
	const char *name;
	unsigned int serves;
	enum nccl_algorithm nccl; /* or NOT_IN_NCCL */
	algorithm_builder *build; /* NULL if only NCCL has it */
} algorithms[] = {
	{ "auto", IN_ROUNDS | BROADCAST, NCCL_AUTO, NULL },
	{ "ring", IN_ROUNDS, NCCL_RING, ring_collective },
	{ "ring", BROADCAST, NCCL_RING, ring_broadcast },
	{ "tree", ALLREDUCE, NCCL_TREE, tree_allreduce },
	{ "direct", IN_ROUNDS, NOT_IN_NCCL, direct_collective },
	{ "switch", ALLREDUCE, NCCL_SWITCH, switch_allreduce },
	{ "switch-tree", ALLREDUCE, NCCL_SWITCH_TREE, NULL },
};

static const struct algorithm *find_algorithm(enum collective_kind kind,
					      const struct workload_request *request,
					      struct error *error)
{
	struct suggestion suggestion = { .typed = request->algo ?: "auto" };
	const char *name = suggestion.typed;

	if (request->settings->runtime != RUNTIME_NCCL && !strcasecmp(name, "auto"))
		name = "ring";
	for (size_t i = 0; i < ARRAY_SIZE(algorithms); i++) {
		if (!(algorithms[i].serves & BIT(kind)))
			continue;
		if (!strcasecmp(name, algorithms[i].name))
			return &algorithms[i];
		suggest_offer(&suggestion, algorithms[i].name);
	}
	suggest_explain(&suggestion, "--algo", error);
	error_prefix(error, "%s", collectives[kind].name);
	return NULL;
}

static int add_operations(enum collective_kind kind, const struct algorithm *algorithm,
			  const struct workload_request *request, struct workload *workload,
			  struct error *error)
{
	if (request->settings->runtime == RUNTIME_NCCL && algorithm->nccl != NOT_IN_NCCL)
		return nccl_collective(kind, algorithm->nccl, request, workload, error);
	if (!algorithm->build)
		return error_bad_input(error, "--algo %s is NCCL's alone; use --set runtime=nccl",
				       algorithm->name);
	workload->algo = algorithm->name;
	return algorithm->build(&collectives[kind], request, workload, error);
}

static void expect_share(const struct collective *collective, uint32_t sender, uint32_t receiver,
			 struct workload *workload)
{
	uint64_t share = workload->size / workload->shares;

	graph_expect(&workload->graph,
		     location_at(receiver, BUFFER_OUTPUT, collective->gathers ? sender * share : 0),
		     location_at(sender, BUFFER_INPUT, collective->scatters ? receiver * share : 0),
		     share);
}

static int build(enum collective_kind kind, const struct workload_request *request,
		 struct workload *workload, struct error *error)
{
	const struct algorithm *algorithm = find_algorithm(kind, request, error);
	const struct collective *collective = &collectives[kind];
	uint32_t gpus = request->gpus;

	if (!algorithm || workload_init(workload, request, collective->name, gpus,
					collective_has_shares(collective) ? gpus : 1, error))
		return -1;
	if (add_operations(kind, algorithm, request, workload, error)) {
		workload_free(workload);
		return -1;
	}

	for (uint32_t receiver = 0; receiver < gpus && request->verify; receiver++)
		for (uint32_t sender = 0; sender < gpus; sender++)
			if (collective_connects(collective, request->root, sender, receiver))
				expect_share(collective, sender, receiver, workload);
	return workload_finish(workload, error);
}

int workload_allreduce(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	return build(COLLECTIVE_ALLREDUCE, request, workload, error);
}

int workload_allgather(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	return build(COLLECTIVE_ALLGATHER, request, workload, error);
}

int workload_reducescatter(const struct workload_request *request, struct workload *workload,
			   struct error *error)
{
	return build(COLLECTIVE_REDUCESCATTER, request, workload, error);
}

int workload_broadcast(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	if (request->root >= request->gpus)
		return error_bad_input(error, "--root: %u is out of range; use 0 to %u",
				       request->root, request->gpus - 1);
	return build(COLLECTIVE_BROADCAST, request, workload, error);
}
