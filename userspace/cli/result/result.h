/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A finished run as text and as JSON, for run, sweep and size. */
#ifndef CLI_RESULT_RESULT_H
#define CLI_RESULT_RESULT_H

#include <jansson.h>

#include "cli/options/experiment.h"
#include "config/presets.h"

/* For people, in this order. Without @details they fit a screen. */
void result_print_answer(const struct experiment *experiment);
void result_print_title(const struct experiment *experiment);
void result_print_figures(const struct experiment *experiment, bool details);
void result_print_caveats(const struct experiment *experiment, bool details);

/* NULL if there is no memory. */
json_t *result_json(const struct experiment *experiment);

/* Those of its fields that say what was asked for. Sweeps tell rows apart by them. */
json_t *result_json_request(const struct experiment *experiment);

static inline bool has_steady_state(const struct experiment *experiment)
{
	return experiment_iterations(&experiment->spec) > 1;
}

static inline bool has_nics(const struct experiment *experiment)
{
	return experiment_link_mmus(experiment) > experiment->pod.gpus;
}

static inline bool exceeds_max_gpus(const struct experiment *experiment)
{
	return experiment->workload.graph.gpus > experiment->spec.settings.max_gpus;
}

/* In GB/s. As in nccl-tests, the size over the time. */
static inline double algbw(const struct workload *workload, uint64_t time_ps)
{
	return time_ps ? (double)workload->algbw_bytes / (double)time_ps * 1000 : 0;
}

static inline double busbw(const struct workload *workload, uint64_t time_ps)
{
	return algbw(workload, time_ps) * workload->bus_factor;
}

/* A prefetch of an untimed iteration may be used in a timed one. */
static inline uint64_t wasted_prefetches(const struct linkmmu_counters *counters)
{
	uint64_t used = counters->prefetch_useful + counters->prefetch_late;

	return counters->prefetches > used ? counters->prefetches - used : 0;
}

#endif /* CLI_RESULT_RESULT_H */
