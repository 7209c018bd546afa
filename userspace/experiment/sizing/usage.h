/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Observes a run, and finds which pages the Link MMUs see and why they miss. */
#ifndef EXPERIMENT_SIZING_USAGE_H
#define EXPERIMENT_SIZING_USAGE_H

#include "experiment/sizing/bursts.h"
#include "experiment/sizing/design.h"
#include "experiment/sizing/trial.h"

/* The streams of pages whose reuse is followed. */
enum stream {
	STREAM_L1, /* what reaches one station */
	STREAM_L2, /* what the L1s of one GPU let through */
	STREAM_GPU, /* all that reaches one GPU */
	STREAMS,
};

#define TLB_LEVELS (STREAM_L2 + 1)

enum miss_cause {
	MISS_COLD, /* the TLB has not seen the page, or not since a flush */
	MISS_CAPACITY, /* it would miss with any associativity */
	MISS_CONFLICT,
	MISS_CAUSES,
};

extern const char *const miss_cause_names[MISS_CAUSES];

#define CURVE_POINTS 32
#define BUSY_GPUS 4

/* Summed over the GPUs. Nothing but counts. */
struct miss_counts {
	uint64_t requests;
	uint64_t causes[TLB_LEVELS][MISS_CAUSES];
	/* The misses of a fully associative LRU cache of 2^i entries, whose fills take no time. */
	uint64_t curves[STREAMS][CURVE_POINTS];
};

/* Of the GPU, and of the station, that has the most. */
struct page_counts {
	uint32_t gpu;
	uint32_t station;
};

struct usage {
	struct miss_counts misses;
	struct page_counts footprint; /* pages used at all */
	struct page_counts working_set; /* pages between their first use and their last at once */
	uint32_t remote_sources; /* of the GPU that has the most */
	uint32_t tables[LINKMMU_WALK_CACHES]; /* upper entries that walks pass, likewise */

	/* The one with the most pages, and any that are well above it in another way. */
	uint32_t busy_gpus[BUSY_GPUS];
	uint32_t nr_busy_gpus;
};

struct gpu_usage;

/* All zeros is one that may be freed. */
struct usage_meter {
	struct trial_observer observer;
	struct usage of[STATES]; /* the misses are of that state, and all else up to its end */

	const struct settings *settings;
	const struct linkmmu_config *config;
	enum network network;
	struct page_finder finder;
	struct gpu_usage *gpus;
	uint32_t nr_gpus;
};

/* For one run with meter->observer. @settings must outlive it. */
void usage_meter_init(struct usage_meter *meter, const struct settings *settings,
		      enum network network);
void usage_meter_free(struct usage_meter *meter);

#endif /* EXPERIMENT_SIZING_USAGE_H */
