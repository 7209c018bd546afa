/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The replay file of run --trace, and the timeline of --timeline. */
#ifndef CLI_RUN_RECORDING_H
#define CLI_RUN_RECORDING_H

#include <jansson.h>

#include "experiment/experiment.h"
#include "experiment/record.h"
#include "util/outfile.h"

#define EVERY_GPU UINT32_MAX

struct recording_request {
	const char *replay_path; /* NULL if it is not wanted, as is the next */
	const char *timeline_path;
	uint32_t gpu; /* or EVERY_GPU, which for a replay file means the first */
	enum network network; /* of the replay file's Link MMU */
};

/* Each is wanted if its file has a name. */
struct replay_writer {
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
	struct replay_writer replay;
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
static inline const char *replay_writer_owner(const struct replay_writer *writer)
{
	return writer->network == NETWORK_SCALE_OUT ? "'s NIC" : "";
}

/* replay_file.c */
extern const struct outfile_kind replay_file_kind;
int replay_writer_begin(struct replay_writer *writer, const struct experiment *experiment,
			const struct placement *placement, struct error *error);
int replay_writer_translated(struct replay_writer *writer, const struct observed_batch *batch,
			     struct error *error);
int replay_writer_end(struct replay_writer *writer, const struct placement *placement,
		      struct error *error);
void replay_writer_abandon(struct replay_writer *writer);

/* timeline.c */
extern const struct outfile_kind run_timeline_kind;
int run_timeline_write(const struct run_timeline *timeline, const struct experiment *experiment,
		       struct error *error);

#endif /* CLI_RUN_RECORDING_H */
