// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A reader's mistakes often show only in the graph that is built from its file, or in the run. */
#include <string.h>

#include "config/presets.h"
#include "fuzz/fuzz.h"
#include "util/macros.h"

#define SMALL_GPUS 8
#define SMALL_OPS 512
#define SMALL_PHASES 8
#define SMALL_BYTES (128 << 10)

const struct settings *default_settings(void)
{
	static struct settings settings;
	struct error error;

	if (!settings.preset)
		require(!settings_init(&settings, &error));
	return &settings;
}

struct experiment_spec default_experiment(workload_builder *build)
{
	return (struct experiment_spec){
		.build = build,
		.settings = *default_settings(),
		.options = { .backend = LINKMMU_BACKEND_LOCAL, .workers = 1, .verify = true },
		.iters = 1,
	};
}

static bool is_small(const struct workload *workload)
{
	uint64_t bytes = 0, highest = 0;

	if (workload->graph.gpus > SMALL_GPUS || workload->graph.ops.count > SMALL_OPS ||
	    workload->routine.phases.count > SMALL_PHASES || workload->size > SMALL_BYTES)
		return false;
	array_for_each(op, &workload->graph.ops) {
		bytes += op->kind == OP_WAIT ? 0 : op->bytes;
		highest = max_u64(highest, max_u64(op->from.offset, op->to.offset));
	}
	return workload->routine.ops || max_u64(bytes, highest) <= SMALL_BYTES;
}

static void check_run(struct experiment *experiment, uint64_t *digest)
{
	const struct run_result *result = &experiment->result;
	struct error error;

	if (experiment_run(experiment, &error)) {
		/* Only an MSCCL file can describe a collective that gets its result wrong. */
		bool wrong_program = experiment->spec.build == workload_msccl &&
				     strstr(error.message, "verification failed");

		if (error.status != STATUS_BAD_INPUT && !wrong_program)
			finding("the run failed: %s", error.message);
		digest_add_text(digest, error.message);
		return;
	}
	require(!result->counters.faults && !result->counters.stale_uses);
	require(!result->bytes_sent || result->time_ps);
	digest_add(digest, result->time_ps);
	digest_add(digest, result->bytes_verified);
}

int try_experiment(const struct experiment_spec *spec, uint64_t *digest, struct error *error)
{
	struct experiment experiment;

	if (experiment_init(&experiment, spec, error))
		return -1;
	digest_add(digest, experiment.workload.size);
	digest_add(digest, experiment.workload.graph.ops.count);
	if (is_small(&experiment.workload))
		check_run(&experiment, digest);
	experiment_free(&experiment);
	return 0;
}
