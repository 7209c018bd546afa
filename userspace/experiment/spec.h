/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What is asked of a run, or of one job in a scenario. */
#ifndef EXPERIMENT_SPEC_H
#define EXPERIMENT_SPEC_H

#include <stdatomic.h>

#include "fabric/fabric.h"
#include "workloads/workload.h"

#define EXPERIMENT_MAX_ITERS 1000000
#define EXPERIMENT_MAX_COMPUTE_PS PS_PER_SECOND
#define PROGRESS_WHOLE 1000000

struct run_options {
	enum linkmmu_backend backend;
	enum warm warm;
	uint32_t workers; /* 0 chooses by the machine and the work; no result depends on it */
	uint32_t most_workers; /* that it may choose, if not 0 */
	bool verify; /* needs graphs that keep their expectations */
	bool skips_ideal; /* leaves the ideal time and the cost of hits 0, which saves their runs */
	const struct observer *observer; /* or NULL */
	atomic_uint *progress; /* up to PROGRESS_WHOLE, for another thread to read; or NULL */
};

struct experiment_spec;
struct scenario;
struct scenario_job;

/* Makes the @spec of one @job from its words, and from the spec of the @whole scenario. */
typedef int job_reader(const struct experiment_spec *whole, const struct scenario *scenario,
		       struct scenario_job *job, struct experiment_spec *spec, struct error *error);

/* It owns nothing, so it may be copied, and the copy changed. */
struct experiment_spec {
	const char *workload_name;
	workload_builder *build;
	job_reader *read_job; /* for a scenario */
	struct workload_request request; /* but for its settings, which are those below */
	struct settings settings;
	struct run_options options;
	uint64_t compute_ps; /* before each collective */
	bool replaces_compute; /* of a routine; if not, experiment_init() puts its mean there */
	uint32_t warmup; /* iterations that come first, and are not timed */
	uint32_t iters; /* at least 1 */
};

static inline uint32_t experiment_iterations(const struct experiment_spec *spec)
{
	return spec->warmup + spec->iters;
}

#endif /* EXPERIMENT_SPEC_H */
