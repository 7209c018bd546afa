// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A trace of PyTorch's profiler is a JSON file for each rank. */
#include <inttypes.h>

#include "util/input.h"
#include "workloads/trace/kineto/profile.h"

static int add_calls(const struct profile *profile, const struct group_table *given,
		     struct error *error)
{
	array_for_each(call, &profile->calls) {
		struct call_args args;

		if (metadata_to_args(profile, call, given, &args, error))
			return error_context(error, "event %" PRIu64, call->event);
		capture_add_call(profile->capture, call->node, &args, call->event);
	}
	return 0;
}

static int add_rank(struct profile *profile, uint32_t file, const struct group_table *given,
		    struct error *error)
{
	struct capture *capture = profile->capture;

	if (profile->rank == NOT_KNOWN && capture->ranks.count)
		return error_bad_input(error,
				       "it has no distributedInfo to say its rank; give one file");
	if (profile->world && capture->world && profile->world != capture->world)
		return error_bad_input(error, "its world_size is %u, but that of %s is %u",
				       profile->world,
				       capture->files.items[capture_last_rank(capture)->file],
				       capture->world);
	if (!profile->works.count && !profile->calls.count)
		return error_bad_input(
			error, "it has no kernel and no collective; profile both the CPU and CUDA");
	capture->world = profile->world ?: capture->world;
	capture_begin_rank(capture, profile->rank == NOT_KNOWN ? 0 : profile->rank, file);
	if (capture_check(capture, error) || profile_pair_calls(profile, error))
		return -1;
	capture_last_rank(capture)->profiler_steps = profile->steps;
	if (profile->works.count &&
	    (profile_add_nodes(profile, error) || add_calls(profile, given, error)))
		return -1;
	return 0;
}

static int read_file(struct capture *capture, uint32_t file, const struct group_table *given,
		     struct error *error)
{
	struct profile profile = { capture, .rank = NOT_KNOWN };
	bool has_events;
	int result;

	result = kineto_parse(capture->files.items[file], profile_take, &profile, &has_events,
			      error);
	if (!result && has_events)
		result = add_rank(&profile, file, given, error);
	else if (!result)
		capture_note(capture, NOTE_PASSED_OVER, "a JSON file without traceEvents");
	profile_free(&profile);
	if (!result && has_events)
		result = capture_end_rank(capture, error);
	return result ? error_context(error, "%s", input_name(capture->files.items[file])) : 0;
}

static int read_files(struct capture *capture, const struct workload_request *request,
		      const struct group_table *given, struct error *error)
{
	for (uint32_t file = 0; file < capture->files.count; file++)
		if (read_file(capture, file, given, error))
			return -1;
	if (!capture->ranks.count)
		return error_bad_input(
			error,
			"%s: no JSON with traceEvents, as PyTorch's export_chrome_trace() writes",
			input_name(request->path));
	capture_note(
		capture, NOTE_ASSUMED,
		"A kernel waits for what ended while its stream stood idle, and the host's gaps keep their length.");
	return 0;
}

const struct capture_format kineto_format = { "kineto", ".json", "event", .read = read_files };
