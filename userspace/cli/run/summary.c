// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a run's result says of the files that it wrote. */
#include "cli/output/counters_json.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/run/recording.h"
#include "util/units.h"

static void print_count(uint64_t count, const char *noun, const char *after)
{
	printf("%s %s%s%s", format_grouped(count).text, noun, count == 1 ? "" : "s", after);
}

static void print_trace(const struct run_trace *trace, bool has_nics)
{
	fputs("Trace: ", stdout);
	print_text(stdout, trace->file.name);
	if (!trace->bursts) {
		printf(" has no requests, since GPU %u receives nothing to translate%s\n",
		       trace->gpu, has_nics ? " itself, and a trace leaves out its NIC" : "");
		return;
	}
	printf(" has GPU %u's ", trace->gpu);
	print_count(trace->requests, "request", " in ");
	print_count(trace->bursts, "burst", "\n");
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
	const struct experiment *experiment = recording->experiment;

	if (recording->trace.file.name)
		print_trace(&recording->trace,
			    experiment_link_mmus(experiment) > experiment->pod.gpus);
	if (recording->timeline.file.name)
		print_timeline(&recording->timeline);
}

/*
 * Fields of recorded_trace: The file of --trace. Replaying it gives the same counts.
 * @file, gpu: Its path, and the GPU that was recorded.
 * @bursts: Its rows of requests.
 * @...counts
 */
static json_t *json_trace(const struct run_trace *trace)
{
	json_t *object = json_with(json_object(), "file", json_text(trace->file.name));

	object = json_with(object, "gpu", json_count(trace->gpu));
	object = json_with(object, "bursts", json_count(trace->bursts));
	return json_with_counters(object, &trace->counters);
}

static json_t *json_timeline(const struct run_timeline *timeline)
{
	json_t *object = json_with(json_object(), "file", json_text(timeline->file.name));

	object = json_with(object, "transfers", json_count(timeline->record.nr_transfers));
	return json_with(object, "walks", json_count(timeline->record.nr_walks));
}

json_t *json_with_recording(json_t *run, const struct recording *recording)
{
	if (recording->trace.file.name)
		run = json_with(run, "trace", json_trace(&recording->trace));
	if (recording->timeline.file.name)
		run = json_with(run, "timeline", json_timeline(&recording->timeline));
	return run;
}
