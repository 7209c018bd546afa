/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Collectives through a pod's Link MMUs, which start cold and keep their entries
 * from one to the next. All GPUs begin each together, once the last has ended.
 */
#ifndef POD_RUN_H
#define POD_RUN_H

#include "pod/result.h"

#define RUN_MAX_WORKERS 1024

struct run_options {
	enum linkmmu_backend backend;
	enum warm warm;
	uint32_t workers; /* 0 chooses by the machine and the work; no result depends on it */
	bool verify; /* needs schedules that keep their expectations */
	bool skips_ideal; /* leaves the ideal time 0, which can save a second run */
	const struct observer *observer; /* or NULL */
};

struct run {
	struct placement *placement;
	const struct settings *settings;
	struct run_options options;
	struct page_uses uses; /* of the placed schedule, once it has been warmed */
	uint64_t clock_ps; /* when the last collective ended */
	struct linkmmu_counters counters; /* of the pod at that time */
	__uint128_t station_ps; /* bounds the sum of the counters' latencies, to notice a wrap */
};

/* Places the buffers of @schedule. It and @settings must outlive the run. */
int run_open(struct run *run, const struct schedule *schedule, const struct settings *settings,
	     const struct run_options *options, struct error *error);

/*
 * Lets @compute_ps pass, which is not part of the result's time, and runs @schedule.
 * That is the placed one, or one that placement_select() takes.
 */
int run_collective(struct run *run, const struct schedule *schedule, uint64_t compute_ps,
		   struct run_result *result, struct error *error);

/* Tells the observer that the last collective has ended. */
int run_finish(struct run *run, struct error *error);
void run_close(struct run *run);

/* All of the above, for one collective. */
int run_schedule(const struct schedule *schedule, const struct settings *settings,
		 const struct run_options *options, struct run_result *result, struct error *error);

int run_read_counters(const struct placement *placement, uint32_t gpu,
		      struct linkmmu_counters *counters, struct error *error);

#endif /* POD_RUN_H */
