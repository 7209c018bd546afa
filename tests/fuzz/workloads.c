// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The workloads that come from files. */
#include "fuzz/fuzz.h"
#include "workloads/moe/model.h"

/* From the project's top directory. */
#define ROUTED_MODEL "tests/samples/moe_config.json"

int fuzz_msccl(const char *path, uint64_t *digest, struct error *error)
{
	struct experiment_spec spec = default_experiment(workload_msccl);

	spec.request.path = path;
	spec.request.size = 1024;
	return try_experiment(&spec, digest, error);
}

int fuzz_matrix(const char *path, uint64_t *digest, struct error *error)
{
	struct experiment_spec spec = default_experiment(workload_matrix);

	spec.request.path = path;
	spec.request.scale = 10;
	return try_experiment(&spec, digest, error);
}

static int try_moe(const char *model, const char *routing, uint64_t *digest, struct error *error)
{
	struct experiment_spec spec = default_experiment(workload_moe);

	spec.request.model = model;
	spec.request.routing = routing;
	spec.request.gpus = 2;
	spec.request.tokens = 2;
	spec.settings.moe.dispatch_bytes = spec.settings.moe.gather_bytes = 10;
	return try_experiment(&spec, digest, error);
}

int fuzz_model(const char *path, uint64_t *digest, struct error *error)
{
	struct moe_model model;

	if (model_read(&model, path, error))
		return -1;
	require(model.moe_layers && model.moe_layers <= model.layers && model.hidden);
	require(model.top_groups <= model.groups && model.experts % model.groups == 0);
	require(model.top_k && model.top_k <= model.top_groups * model_group_size(&model));
	digest_add(digest, (uint64_t)model.moe_layers << 32 | model.experts);
	return model.moe_layers * model.experts > 1024 ? 0 : try_moe(path, "zipf", digest, error);
}

int fuzz_routing(const char *path, uint64_t *digest, struct error *error)
{
	return try_moe(ROUTED_MODEL, path, digest, error);
}
