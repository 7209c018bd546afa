// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The collectives that have a choice of algorithms, and what each must leave in the outputs. */
#include <strings.h>

#include "util/macros.h"
#include "util/suggest.h"
#include "workloads/builtin/algorithms.h"

struct algorithm {
	const char *name;
	algorithm_builder *build;
};

struct collective {
	const char *name;
	const struct algorithm *algorithms; /* the default first, and an empty one last */
	bool has_shares; /* one of its buffers is a GPU's equal share of the other */
	/* What @source's input adds to @gpu's output. */
	void (*expect)(const struct workload_request *request, struct workload *workload,
		       uint32_t gpu, uint32_t source);
};

static const struct algorithm allreduce_algorithms[] = {
	{ "ring", ring_allreduce },
	{ "tree", tree_allreduce },
	{ "direct", direct_allreduce },
	{ "switch", switch_allreduce },
	{},
};

static const struct algorithm allgather_algorithms[] = {
	{ "ring", ring_allgather },
	{ "direct", direct_allgather },
	{},
};

static const struct algorithm reducescatter_algorithms[] = {
	{ "ring", ring_reducescatter },
	{ "direct", direct_reducescatter },
	{},
};

static const struct algorithm broadcast_algorithms[] = {
	{ "ring", ring_broadcast },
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

static int build(const struct collective *collective, const struct workload_request *request,
		 struct workload *workload, struct error *error)
{
	const struct algorithm *algorithm = find_algorithm(collective, request->algo, error);
	uint32_t gpus = request->gpus;

	if (!algorithm || workload_init(workload, request, collective->name, gpus,
					collective->has_shares ? gpus : 1, error))
		return -1;
	workload->algo = algorithm->name;
	if (algorithm->build(request, workload, error)) {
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
	static const struct collective allreduce = {
		.name = "allreduce",
		.algorithms = allreduce_algorithms,
		.expect = expect_allreduce,
	};

	return build(&allreduce, request, workload, error);
}

int workload_allgather(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	static const struct collective allgather = {
		.name = "allgather",
		.algorithms = allgather_algorithms,
		.has_shares = true,
		.expect = expect_allgather,
	};

	return build(&allgather, request, workload, error);
}

int workload_reducescatter(const struct workload_request *request, struct workload *workload,
			   struct error *error)
{
	static const struct collective reducescatter = {
		.name = "reducescatter",
		.algorithms = reducescatter_algorithms,
		.has_shares = true,
		.expect = expect_reducescatter,
	};

	return build(&reducescatter, request, workload, error);
}

int workload_broadcast(const struct workload_request *request, struct workload *workload,
		       struct error *error)
{
	static const struct collective broadcast = {
		.name = "broadcast",
		.algorithms = broadcast_algorithms,
		.expect = expect_broadcast,
	};

	if (request->root >= request->gpus)
		return error_bad_input(error, "--root: %u is out of range; use 0 to %u",
				       request->root, request->gpus - 1);
	return build(&broadcast, request, workload, error);
}
