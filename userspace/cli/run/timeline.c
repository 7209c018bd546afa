// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A record in Chrome's trace event format, which Perfetto opens. A GPU is a process and
 * a lane is a thread. Events are printed, not built: a job's name is their only text of the user's.
 */
#include <inttypes.h>

#include "cli/output/json.h"
#include "cli/result/result.h"
#include "cli/run/recording.h"
#include "util/macros.h"

/* A profiler's trace starts in the same way. */
const struct outfile_kind run_timeline_kind = {
	.noun = "a timeline",
	.start = "{\"traceEvents\":*",
	.end = "*\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"format_version\": *\"origins\": *}}\n",
};

static const char *const kind_names[INTERVAL_KINDS] = {
	[INTERVAL_TRANSFER] = "transfer",
	[INTERVAL_WALK] = "walk",
};

struct writer {
	FILE *stream;
	const struct experiment *experiment;
	/* Numbered together from 1: viewers take 0 for the idle task, and no thread moves. */
	uint32_t last_id;
	uint32_t process;
	const char *separator;
	char *job_names[SCENARIO_MAX_JOBS]; /* as JSON */
};

/*
 * Fields of timeline: The file of run --timeline, in Chrome's trace format.
 * @displayTimeUnit: "ns".
 * @otherData.format_version: 1.
 * @otherData -> request: What was run.
 * @otherData -> settings: Its settings.
 * @traceEvents.{ph,name,cat}: For each event in a list: "X" for an interval or "M" for a track's
 *     label, its name, and "transfer" or "walk".
 * @traceEvents.{pid,tid}: The GPU that receives, and the track.
 * @traceEvents.{ts,dur}: The start and the length, in microseconds. A transfer lasts from its first
 *     byte leaving the port until its last is in memory. A walk lasts from its request's arrival
 *     until that is translated.
 * @traceEvents.args.{source,station}: The sender, and the station unless the transfer is striped.
 * @traceEvents.args.{bytes,translated,route}: A transfer's size, whether it was translated, and its
 *     fabric.route.
 * @traceEvents.args.job: In a scenario, the transfer's job.
 * @traceEvents.args.members: For a sum in the switch, the number of GPUs that contribute.
 * @traceEvents.args.{npa,reads}: A walk's address, and the page-table entries that it read.
 * @traceEvents.args.{name,sort_index}: A track's label and position.
 */
static void begin_event(struct writer *writer, const char *phase, uint32_t thread)
{
	fprintf(writer->stream, "%s\n{\"ph\":\"%s\",\"pid\":%u,\"tid\":%u,", writer->separator,
		phase, writer->process, thread);
	writer->separator = ",";
}

/* @scope is "process" or "thread". Without an index, 10 would be sorted before 2. */
static void write_name(struct writer *writer, const char *scope, const char *name, uint32_t number)
{
	uint32_t id = ++writer->last_id;

	begin_event(writer, "M", id);
	fprintf(writer->stream, "\"name\":\"%s_name\",\"args\":{\"name\":\"%s %u\"}}", scope, name,
		number);
	begin_event(writer, "M", id);
	fprintf(writer->stream, "\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%u}}", scope,
		id);
}

static void write_time(FILE *stream, const char *name, uint64_t ps)
{
	fprintf(stream, "\"%s\":%llu.%06llu,", name, ps / PS_PER_US, ps % PS_PER_US);
}

static void write_transfer(const struct writer *writer, const struct interval *interval)
{
	static const char *const names[] = {
		[OP_TRANSFER] = "from",	   [OP_READ] = "read by",
		[OP_ATOMIC] = "atomic by", [OP_MULTICAST] = "multicast from",
		[OP_LOAD] = "load by",
	};

	if (interval->op_kind == OP_SUM)
		fprintf(writer->stream, "\"name\":\"sum\",\"args\":{\"members\":%u,",
			interval->members);
	else
		fprintf(writer->stream, "\"name\":\"%s GPU %u\",\"args\":{\"source\":%u,",
			names[interval->op_kind], interval->source, interval->source);
	if (writer->job_names[interval->tenant])
		fprintf(writer->stream, "\"job\":%s,", writer->job_names[interval->tenant]);
	fprintf(writer->stream, "\"bytes\":%" PRIu64 ",\"translated\":%s,", interval->bytes,
		interval->translated ? "true" : "false");
	if (writer->experiment->spec.settings.fabric.route == ROUTE_PAIR)
		fprintf(writer->stream, "\"route\":\"pair\",\"station\":%u}}", interval->station);
	else
		fputs("\"route\":\"address\"}}", writer->stream);
}

/* The NPA is a string, since JavaScript's numbers have only 53 bits. */
static void write_walk(const struct writer *writer, const struct interval *interval)
{
	fprintf(writer->stream,
		"\"name\":\"%s\",\"args\":{\"source\":%u,\"station\":%u,\"npa\":\"0x%" PRIx64
		"\",\"reads\":%u}}",
		interval->in_nic ? "NIC walk" : "walk", interval->source, interval->station,
		interval->npa, interval->reads);
}

static void write_track(struct writer *writer, const struct track *track, enum interval_kind kind)
{
	uint32_t first_thread = writer->last_id + 1;

	for (uint32_t lane = 0; lane < track->lanes; lane++)
		write_name(writer, "thread", kind_names[kind], lane);
	for (size_t i = 0; i < track->intervals.count; i++) {
		const struct interval *interval = &track->intervals.items[i];

		begin_event(writer, "X", first_thread + interval->lane);
		write_time(writer->stream, "ts", interval->start_ps);
		write_time(writer->stream, "dur", interval->end_ps - interval->start_ps);
		fprintf(writer->stream, "\"cat\":\"%s\",", kind_names[kind]);
		if (kind == INTERVAL_TRANSFER)
			write_transfer(writer, interval);
		else
			write_walk(writer, interval);
	}
}

/* Which run this was, without anything that depends on how it was made. */
static char *describe_run(const struct experiment *experiment)
{
	json_t *run = json_versioned();
	char *text = json_object_update_new(run, result_json_request(experiment)) ? NULL :
										    json_line(run);

	json_decref(run);
	return text;
}

static bool name_jobs(struct writer *writer)
{
	const struct job_list *jobs = &writer->experiment->jobs;

	for (uint32_t i = 0; i < jobs->count; i++) {
		json_t *name = json_text(jobs->items[i].section->name);

		writer->job_names[i] = name ? json_line(name) : NULL;
		json_decref(name);
		if (!writer->job_names[i])
			return false;
	}
	return true;
}

static void write_record(struct writer *writer, const struct record *record,
			 const char *description)
{
	fputs("{\"traceEvents\":[", writer->stream);
	for (uint32_t gpu = record->first_gpu; gpu < record->end_gpu; gpu++) {
		writer->process = writer->last_id + 1;
		write_name(writer, "process", "GPU", gpu);
		for (int kind = 0; kind < INTERVAL_KINDS; kind++)
			write_track(writer, &record->tracks[gpu][kind], kind);
	}
	fprintf(writer->stream, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":%s}\n", description);
}

int run_timeline_write(const struct run_timeline *timeline, const struct experiment *experiment,
		       struct error *error)
{
	struct writer writer = { .stream = timeline->file.stream,
				 .experiment = experiment,
				 .separator = "" };
	char *description = describe_run(experiment);
	bool fits = description && name_jobs(&writer);

	if (fits)
		write_record(&writer, &timeline->record, description);
	for (size_t i = 0; i < ARRAY_SIZE(writer.job_names); i++)
		free(writer.job_names[i]);
	free(description);
	if (!fits)
		return error_no_memory(error);
	return outfile_check(&timeline->file, error) ? error_context(error, "--timeline") : 0;
}
