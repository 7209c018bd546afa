// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "support/bare.h"

int bare_open(struct bare_run *bare, const struct graph *graph, const struct experiment_spec *spec,
	      struct error *error)
{
	struct pod pod = { &bare->tenant, 1, graph->gpus, false };
	struct routine *routine = &bare->workload.routine;

	*bare = (struct bare_run){
		.workload.graph = *graph,
		.replica = { &bare->workload, spec, .first_dependent = bare->first_dependent },
		.tenant = { spec, &bare->replica, 1, .iterations = 1 },
	};
	routine_append(routine, 0, routine_add_shape(routine, OWN_BUFFERS));
	if (!routine_finish(routine, error) &&
	    !run_open(&bare->run, &pod, &spec->settings, &spec->options, error))
		return 0;
	routine_free(routine);
	return -1;
}

void bare_close(struct bare_run *bare)
{
	run_close(&bare->run);
	routine_free(&bare->workload.routine);
}
