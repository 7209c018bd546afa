// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The traces of real jobs. */
#include "fuzz/fuzz.h"
#include "workloads/trace/groups.h"

static int try_trace(workload_builder *build, uint32_t gpus, const char *path, uint64_t *digest,
		     struct error *error)
{
	struct experiment_spec spec = default_experiment(build);

	spec.request.path = path;
	spec.request.gpus = gpus;
	spec.settings.node_gpus = 1;
	spec.settings.trace.buffers = TRACE_BUFFERS_REGISTERED;
	return try_experiment(&spec, digest, error);
}

int fuzz_nccl_log(const char *path, uint64_t *digest, struct error *error)
{
	return try_trace(workload_nccl_log, 0, path, digest, error);
}

int fuzz_kineto(const char *path, uint64_t *digest, struct error *error)
{
	return try_trace(workload_kineto, 0, path, digest, error);
}

/* The number that ends @path is its rank. */
int fuzz_chakra(const char *path, uint64_t *digest, struct error *error)
{
	return try_trace(workload_chakra, 8, path, digest, error);
}

int fuzz_groups(const char *path, uint64_t *digest, struct error *error)
{
	struct group_table table = {};
	int result = group_table_read(&table, path, error);

	for (size_t i = 0; !result && i < table.members.count; i++) {
		struct members members;

		require(group_table_find(&table, interned(&table.names, i), &members));
		require(members.count && members.ranks[members.count - 1] < table.world);
		digest_add(digest, members.count);
	}
	group_table_free(&table);
	return result;
}
