// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The collectives that have a choice of algorithms, and what each must leave in the outputs. */
#include <strings.h>

#include "util/macros.h"
#include "util/suggest.h"
#include "workloads/builtin/algorithms.h"
#include "workloads/nccl/nccl.h"

#define NOT_IN_NCCL (NCCL_AUTO + 1)

struct algorithm {
	const char *name;
	algorithm_builder *build; /* NULL if only NCCL has it */
	enum nccl_algorithm nccl; /* or NOT_IN_NCCL */
};

struct collective {
	const char *name;
	/* First "auto", then the textbook's default, and an empty one last. */
	const struct algorithm *algorithms;
	bool has_shares; /* one of its buffers is a GPU's equal share of the other */
	/* What @source's input adds to @gpu's output. */
	void (*expect)(const struct workload_request *request, struct workload *workload,
		       uint32_t gpu, uint32_t source);
};

static const struct algorithm allreduce_algorithms[] = {
	{ "auto", NULL, NCCL_AUTO },
	{ "ring", ring_allreduce, NCCL_RING },
	{ "tree", tree_allreduce, NCCL_TREE },
	{ "direct", direct_allreduce, NOT_IN_NCCL },
	{ "switch", switch_allreduce, NCCL_SWITCH },
	{ "switch-tree", NULL, NCCL_SWITCH_TREE },
	{},
};

static const struct algorithm allgather_algorithms[] = {
	{ "auto", NULL, NCCL_AUTO },
	{ "ring", ring_allgather, NCCL_RING },
	{ "direct", direct_allgather, NOT_IN_NCCL },
	{},
};

static const struct algorithm reducescatter_algorithms[] = {
	{ "auto", NULL, NCCL_AUTO },
	{ "ring", ring_reducescatter, NCCL_RING },
	{ "direct", direct_reducescatter, NOT_IN_NCCL },
	{},
};

static const struct algorithm broadcast_algorithms[] = {
	{ "auto", NULL, NCCL_AUTO },
	{ "ring", ring_broadcast, NCCL_RING },
	{},
};

static void expect_allreduce(const struct workload_request *request, struct workload *workload,
			     uint32_t gpu, uint32_t source)
{
	graph_expect(&workload->graph, location_at(gpu, BUFFER_OUTPUT, 0),
		     location_at(source, BUFFER_INPUT, 0), workload->size);
}

static void expect_allgather(const struct workload_request *request, struct workload *workload,
			     uint32_t gpu, uint32_t source)
{
	uint64_t share = workload->size / workload->shares;

	graph_expect(&workload->graph, location_at(gpu, BUFFER_OUTPUT, source * share),
		     location_at(source, BUFFER_INPUT, 0), share);
}

static void expect_reducescatter(const struct workload_request *request, struct workload *workload,
				 uint32_t gpu, uint32_t source)
{
	uint64_t share = workload->size / workload->shares;

	graph_expect(&workload->graph, location_at(gpu, BUFFER_OUTPUT, 0),
		     location_at(source, BUFFER_INPUT, gpu * share), share);
}

static void expect_broadcast(const struct workload_request *request, struct workload *workload,
			     uint32_t gpu, uint32_t source)
{
	if (source == request->root)
		expect_allreduce(request, workload, gpu, source);
}

static const struct collective collectives[] = {
	[NCCL_ALLREDUCE] = { "allreduce", allreduce_algorithms, false, expect_allreduce },
	[NCCL_ALLGATHER] = { "allgather", allgather_algorithms, true, expect_allgather },
	[NCCL_REDUCESCATTER] = { "reducescatter", reducescatter_algorithms, true,
				 expect_reducescatter },
	[NCCL_BROADCAST] = { "broadcast", broadcast_algorithms, false, expect_broadcast },
};

static const struct algorithm *find_algorithm(const struct collective *collective, const char *name,
					      struct error *error)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct algorithm *known = collective->algorithms; known->name; known++) {
		if (!name || !strcasecmp(name, known->name))
			return known;
		suggest_offer(&suggestion, known->name);
	}
	suggest_explain(&suggestion, "--algo", error);
	error_prefix(error, "%s", collective->name);
	return NULL;
}

static int add_operations(const struct collective *collective, const struct algorithm *algorithm,
			  const struct workload_request *request, struct workload *workload,
			  struct error *error)
{
	if (request->settings->runtime == RUNTIME_NCCL && algorithm->nccl != NOT_IN_NCCL)
		return nccl_collective(collective - collectives, algorithm->nccl, request, workload,
				       error);
	if (algorithm->nccl == NCCL_AUTO)
		algorithm++;
	if (!algorithm->build)
		return error_bad_input(error, "--algo %s is NCCL's alone; use --set runtime=nccl",
				       algorithm->name);
	workload->algo = algorithm->name;
	return algorithm->build(request, workload, error);
}

static int build(const struct collective *collective, const struct workload_request *request,
		 struct workload *workload, struct error *error)
{
	const struct algorithm *algorithm = find_algorithm(collective, request->algo, error);
	uint32_t gpus = request->gpus;

	if (!algorithm || workload_init(workload, request, collective->name, gpus,
					collective->has_shares ? gpus : 1, error))
		return -1;
	if (add_operations(collective, algorithm, request, workload, error)) {
		workload_free(workload);
		return -1;
	}
	for (uint32_t gpu = 0; gpu < gpus && request->verify; gpu++)
		for (uint32_t source = 0; source < gpus; source++)
			collective->expect(request, workload, gpu, source);
	return workload_finish(workload, error);
}

int workload_allreduce(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	return build(&collectives[NCCL_ALLREDUCE], request, workload, error);
}

int workload_allgather(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	return build(&collectives[NCCL_ALLGATHER], request, workload, error);
}

int workload_reducescatter(const struct workload_request *request, struct workload *workload,
			   struct error *error)
{
	return build(&collectives[NCCL_REDUCESCATTER], request, workload, error);
}

int workload_broadcast(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	if (request->root >= request->gpus)
		return error_bad_input(error, "--root: %u is out of range; use 0 to %u",
				       request->root, request->gpus - 1);
	return build(&collectives[NCCL_BROADCAST], request, workload, error);
}
