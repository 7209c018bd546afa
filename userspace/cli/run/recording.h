/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The files of run --trace and --timeline. */
#ifndef CLI_RUN_RECORDING_H
#define CLI_RUN_RECORDING_H

#include <jansson.h>

#include "experiment/experiment.h"
#include "experiment/record.h"
#include "util/outfile.h"

#define EVERY_GPU UINT32_MAX

struct recording_request {
	const char *trace_path; /* NULL if it is not wanted, as is the next */
	const char *timeline_path;
	uint32_t gpu; /* or EVERY_GPU, which for a trace means the first */
	enum network network; /* of the trace's Link MMU */
};

/* Each is wanted if its file has a name. */
struct run_trace {
	struct outfile file;
	uint32_t gpu;
	enum network network;
	uint64_t changes; /* rows that map or unmap */
	uint64_t bursts;
	uint64_t requests;
	struct linkmmu_counters counters;
};

struct run_timeline {
	struct outfile file;
	struct record record;
};

struct recording {
	struct recording_request request;
	const struct experiment *experiment;
	struct run_trace trace;
	struct run_timeline timeline;
	struct observer observer;
};

/*
 * Opens the files that recording->request asks for, and sets the experiment's observer.
 * Call recording_free() also after a failure.
 */
int recording_open(struct recording *recording, struct experiment *experiment, struct error *error);

/* After a run that succeeded: puts the files in their places. */
int recording_commit(struct recording *recording, struct error *error);
void recording_free(struct recording *recording);

/* What the run's result says of them. */
void recording_print(const struct recording *recording);
json_t *json_with_recording(json_t *run, const struct recording *recording);

/* To follow "GPU N". */
static inline const char *run_trace_owner(const struct run_trace *trace)
{
	return trace->network == NETWORK_SCALE_OUT ? "'s NIC" : "";
}

/* trace.c */
extern const struct outfile_kind run_trace_kind;
int run_trace_begin(struct run_trace *trace, const struct experiment *experiment,
		    const struct placement *placement, struct error *error);
int run_trace_translated(struct run_trace *trace, const struct observed_batch *batch,
			 struct error *error);
int run_trace_end(struct run_trace *trace, const struct placement *placement, struct error *error);
void run_trace_abandon(struct run_trace *trace);

/* timeline.c */
extern const struct outfile_kind run_timeline_kind;
int run_timeline_write(const struct run_timeline *timeline, const struct experiment *experiment,
		       struct error *error);

#endif /* CLI_RUN_RECORDING_H */
