// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Opens the files of a recording, passes on to each what the run shows, and sums them up. */
#include "cli/run/recording.h"

#include <string.h>
#include <unistd.h>

#include "cli/output/counters_json.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/result/result.h"
#include "util/units.h"

static int on_begin(void *context, const struct placement *placement, struct error *error)
{
	struct recording *recording = context;
	struct replay_writer *writer = &recording->replay;

	return writer->file.name ?
		       replay_writer_begin(writer, recording->experiment, placement, error) :
		       0;
}

static int on_end(void *context, const struct placement *placement, struct error *error)
{
	struct recording *recording = context;

	if (recording->replay.file.name && replay_writer_end(&recording->replay, placement, error))
		return -1;
	return record_end(&recording->timeline.record, error);
}

static int on_translated(void *context, const struct observed_batch *batch, struct error *error)
{
	struct recording *recording = context;

	if (recording->replay.file.name &&
	    replay_writer_translated(&recording->replay, batch, error))
		return -1;
	return record_translated(&recording->timeline.record, batch, error);
}

static int on_submitted(void *context, const struct submission *submission, struct error *error)
{
	struct recording *recording = context;

	if (!recording->timeline.file.name)
		return 0;
	return record_submitted(&recording->timeline.record, submission, error);
}

static void on_arrived(void *context, uint64_t op, uint32_t station, uint64_t left_ps,
		       uint64_t stored_ps)
{
	struct recording *recording = context;

	if (recording->timeline.file.name)
		record_arrived(&recording->timeline.record, op, station, left_ps, stored_ps);
}

static int find_file(struct outfile *file, const char *path, const struct outfile_kind *kind,
		     struct error *error)
{
	if (!path)
		return 0;
	if (!strcmp(path, "-"))
		return error_bad_input(
			error, "standard output is for the result; name a file or a pipe, not -");
	if (outfile_init(file, path, kind, error))
		return -1;
	if (file->redirection == STDOUT_FILENO && S_ISREG(file->status.st_mode))
		return error_bad_input(error, "'%s' is the file that the result goes to", path);
	return 0;
}

static int find_files(struct recording *recording, struct error *error)
{
	struct outfile *replay = &recording->replay.file, *timeline = &recording->timeline.file;

	if (find_file(replay, recording->request.replay_path, &replay_file_kind, error))
		return error_context(error, "--trace");
	if (find_file(timeline, recording->request.timeline_path, &run_timeline_kind, error))
		return error_context(error, "--timeline");
	if (replay->name && timeline->name && outfile_same(replay, timeline))
		return error_bad_input(error, "--trace and --timeline are the same file, '%s'",
				       replay->name);
	return 0;
}

/* Without a timeline the record is one of no GPU. */
static int choose_gpus(struct recording *recording, struct error *error)
{
	const struct experiment *experiment = recording->experiment;
	uint32_t gpu = recording->request.gpu;
	uint32_t first = gpu == EVERY_GPU ? 0 : gpu;
	uint32_t end = gpu == EVERY_GPU ? experiment->workload.graph.gpus : gpu + 1;

	recording->replay.gpu = gpu == EVERY_GPU ? experiment->rank_gpus[0] : gpu;
	recording->replay.network = recording->request.network;
	return record_init(&recording->timeline.record, first,
			   recording->timeline.file.name ? end : first, error);
}

/* Takes @step with each file that is wanted. */
static int each_file(struct recording *recording, int (*step)(struct outfile *, struct error *),
		     struct error *error)
{
	if (recording->replay.file.name && step(&recording->replay.file, error))
		return error_context(error, "--trace");
	if (recording->timeline.file.name && step(&recording->timeline.file, error))
		return error_context(error, "--timeline");
	return 0;
}

int recording_open(struct recording *recording, struct experiment *experiment, struct error *error)
{
	recording->experiment = experiment;
	if (!recording->request.replay_path && !recording->request.timeline_path) {
		if (recording->request.gpu != EVERY_GPU)
			return error_bad_input(error, "--trace-gpu needs --trace or --timeline");
		return 0;
	}
	if ((recording->request.timeline_path && experiment_write_out(experiment, error)) ||
	    find_files(recording, error) || choose_gpus(recording, error) ||
	    each_file(recording, outfile_open, error))
		return -1;

	recording->observer = (struct observer){
		.context = recording,
		.sees_nics = true,
		.begin = on_begin,
		.end = on_end,
		.translated = on_translated,
		.submitted = on_submitted,
		.arrived = on_arrived,
	};
	experiment->spec.options.observer = &recording->observer;
	return 0;
}

int recording_commit(struct recording *recording, struct error *error)
{
	if (recording->timeline.file.name &&
	    run_timeline_write(&recording->timeline, recording->experiment, error))
		return -1;
	if (each_file(recording, outfile_close, error))
		return -1;
	return each_file(recording, outfile_commit, error);
}

void recording_free(struct recording *recording)
{
	if (recording->replay.file.stream)
		replay_writer_abandon(&recording->replay);
	outfile_discard(&recording->replay.file);
	outfile_discard(&recording->timeline.file);
	record_free(&recording->timeline.record);
}

static void print_count(uint64_t count, const char *noun, const char *after)
{
	printf("%s %s%s%s", format_grouped(count).text, noun, count == 1 ? "" : "s", after);
}

static void print_replay_file(const struct replay_writer *writer,
			      const struct experiment *experiment)
{
	bool omits_nic = has_nics(experiment) && writer->network == NETWORK_SCALE_UP;

	fputs("Trace: ", stdout);
	print_text(stdout, writer->file.name);
	if (!writer->bursts) {
		printf(" has no requests, since GPU %u%s receives nothing to translate%s\n",
		       writer->gpu, replay_writer_owner(writer),
		       omits_nic ? " itself; --trace-kind nic records its NIC" : "");
		return;
	}
	printf(" has GPU %u%s's ", writer->gpu, replay_writer_owner(writer));
	print_count(writer->requests, "request", " in ");
	print_count(writer->bursts, "burst", "\n");
}

static void print_timeline(const struct run_timeline *timeline)
{
	const struct record *record = &timeline->record;

	fputs("Timeline: ", stdout);
	print_text(stdout, timeline->file.name);
	fputs(" has ", stdout);
	if (record->end_gpu == record->first_gpu + 1)
		printf("GPU %u's ", record->first_gpu);
	print_count(record->nr_transfers, "transfer", " and ");
	print_count(record->nr_walks, "walk", "\n");
}

void recording_print(const struct recording *recording)
{
	if (recording->replay.file.name)
		print_replay_file(&recording->replay, recording->experiment);
	if (recording->timeline.file.name)
		print_timeline(&recording->timeline);
}

/*
 * Fields of recorded_trace: The file of --trace. Replaying it gives the same counts.
 * @file, gpu: Its path, and the GPU that was recorded.
 * @kind: Which of its Link MMUs: "gpu" or "nic".
 * @bursts: Its rows of requests.
 * @...counts
 */
static json_t *json_replay_file(const struct replay_writer *writer)
{
	json_t *object = json_with(json_object(), "file", json_text(writer->file.name));

	object = json_with(object, "gpu", json_count(writer->gpu));
	object = json_with(object, "kind", json_string(network_mmu_names[writer->network]));
	object = json_with(object, "bursts", json_count(writer->bursts));
	return json_with_counters(object, &writer->counters);
}

static json_t *json_timeline(const struct run_timeline *timeline)
{
	json_t *object = json_with(json_object(), "file", json_text(timeline->file.name));

	object = json_with(object, "transfers", json_count(timeline->record.nr_transfers));
	return json_with(object, "walks", json_count(timeline->record.nr_walks));
}

json_t *json_with_recording(json_t *run, const struct recording *recording)
{
	if (recording->replay.file.name)
		run = json_with(run, "trace", json_replay_file(&recording->replay));
	if (recording->timeline.file.name)
		run = json_with(run, "timeline", json_timeline(&recording->timeline));
	return run;
}
