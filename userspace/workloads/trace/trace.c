// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "workloads/trace/trace.h"

#include <string.h>

#include "util/input.h"
#include "workloads/trace/groups.h"

static void free_trace(void *state)
{
	struct traced_job *trace = state;

	capture_free(&trace->capture);
	array_free(&trace->own_compute);
	array_free(&trace->operations);
	intern_free(&trace->patterns);
	array_free(&trace->shapes);
	array_free(&trace->first_shapes);
	array_free(&trace->runs);
	free(trace);
}

static const struct routine_ops trace_ops = { trace_build_shape, free_trace };

const struct traced_job *workload_as_trace(const struct workload *workload)
{
	return workload->routine.ops == &trace_ops ? workload->routine.state : NULL;
}

/* Sets *@found, for the caller to free, only if no @groups are given and the trace has its own. */
static int find_files(const struct capture_format *format, const char *path, const char *groups,
		      struct paths *paths, char **found, struct error *error)
{
	if (paths_list(paths, path, format->ending, error))
		return -1;
	if (groups || !format->find_groups || !paths->count)
		return 0;
	return format->find_groups(paths->items[0], found, error);
}

int trace_list_files(const struct capture_format *format, const char *path, const char *groups,
		     struct paths *paths, struct error *error)
{
	char *found = NULL;
	int result = find_files(format, path, groups, paths, &found, error);

	if (!result && (groups || found))
		result = paths_list(paths, groups ?: found, "", error);
	free(found);
	return result;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct captured_rank *a = left, *b = right;

	return compare_u64(a->rank, b->rank) ?: compare_u64(a->file, b->file);
}

/* Returns 0 if no group names its ranks. */
static uint32_t ranks_in_groups(const struct capture *capture)
{
	uint32_t ranks = 0;

	for (uint32_t number = 0; number < intern_count(&capture->groups); number++) {
		const struct call_group *group = interned(&capture->groups, number);
		struct members members = members_in(&capture->lists, group->members);

		for (uint32_t i = 0; i < members.count; i++)
			ranks = max_u64(ranks, min_u64(members.ranks[i] + 1ULL, POD_MAX_GPUS));
	}
	return ranks;
}

static int settle_world(struct capture *capture, const struct workload_request *request,
			struct error *error)
{
	const char *name = input_name(request->path);
	uint32_t least = capture_last_rank(capture)->rank + 1;

	if (!capture->world && !request->gpus)
		capture->world = ranks_in_groups(capture);
	if (!capture->world && !request->gpus && capture->ranks.count == 1)
		return error_bad_input(
			error,
			"%s has one rank's trace, which does not say how many ranks the job had; give --gpus",
			name);
	if (!capture->world)
		capture->world = max_u64(request->gpus, least);
	if (least > capture->world)
		return error_bad_input(error, "%s: it is of rank %u, but the job has %u ranks",
				       capture->files.items[capture_last_rank(capture)->file],
				       least - 1, capture->world);
	if (request->gpus && request->gpus != max_u64(capture->world, 2))
		return error_bad_input(error, "--gpus is %u, but the job of %s has %u ranks",
				       request->gpus, name, capture->world);
	return 0;
}

/* All ranks are there, or one that stands for all. */
static int settle_ranks(struct traced_job *trace, struct error *error)
{
	struct capture *capture = &trace->capture;
	const struct captured_rank *ranks = capture->ranks.items;
	uint32_t missing = 0;

	array_sort(&capture->ranks, compare_ranks);
	for (uint32_t i = 1; i < capture->ranks.count; i++)
		if (ranks[i].rank == ranks[i - 1].rank)
			return error_bad_input(
				error, "%s and %s are both of rank %u; keep one trace in a folder",
				capture->files.items[ranks[i - 1].file],
				capture->files.items[ranks[i].file], ranks[i].rank);
	if (settle_world(capture, &trace->request, error))
		return -1;
	trace->request.gpus = max_u64(capture->world, 2);
	for (uint32_t rank = 0; rank < trace->request.gpus; rank++)
		trace->rank_gpus[rank] = trace->request.rank_gpus ? trace->request.rank_gpus[rank] :
								    rank;
	if (capture->ranks.count == capture->world)
		return 0;
	if (capture->ranks.count == 1) {
		trace->stands_in = true;
		capture_note(capture, NOTE_ASSUMED, "Rank %u stands for all %u ranks.", ranks->rank,
			     capture->world);
		return 0;
	}
	while (missing < capture->ranks.count && ranks[missing].rank == missing)
		missing++;
	return error_bad_input(
		error,
		"%s: the file of rank %u is missing (%zu of %u are there); give all, or one to stand for all",
		trace->request.path, missing, capture->ranks.count, capture->world);
}

static int settle_buffers(struct traced_job *trace, struct error *error)
{
	const struct settings *settings = trace->request.settings;
	struct capture *capture = &trace->capture;
	bool is_registered = settings->trace.buffers == TRACE_BUFFERS_REGISTERED;

	if (is_registered && settings->staging.mode != STAGING_DIRECT)
		return error_bad_input(error, "trace.buffers=registered needs staging=direct");
	trace->request.registered = is_registered;
	trace->uses_addresses = is_registered && capture->has_addresses;
	if (!capture->has_addresses)
		capture_note(
			capture, NOTE_ASSUMED,
			"The trace has no addresses, so each group uses the same buffers again.");
	else if (!is_registered)
		capture_note(
			capture, NOTE_ASSUMED,
			"Traffic goes through the runtime's buffers; trace.buffers=registered uses the log's addresses.");
	return 0;
}

static int read_capture(struct capture *capture, const struct workload_request *request,
			struct error *error)
{
	struct group_table groups = {};
	char *found = NULL;
	int result = find_files(capture->format, request->path, request->groups, &capture->files,
				&found, error);

	if (found)
		capture_note(capture, NOTE_ASSUMED, "The groups are those of %s.", basename(found));
	if (!result && (request->groups || found))
		result = group_table_read(&groups, request->groups ?: found, error);
	if (!result)
		result = capture->format->read(capture, request, &groups, error);
	group_table_free(&groups);
	free(found);
	return result;
}

static int make_routine(struct traced_job *trace, struct routine *routine, struct error *error)
{
	if (read_capture(&trace->capture, &trace->request, error) || settle_ranks(trace, error) ||
	    settle_buffers(trace, error) || trace_match(trace, error) ||
	    (trace->uses_addresses && trace_pack_addresses(trace, error)))
		return -1;
	capture_drop_calls(&trace->capture);
	if (trace_add_shapes(trace, routine, error) || trace_order(trace, routine, error))
		return -1;
	capture_drop_nodes(&trace->capture);
	if (!routine->phases.count)
		return error_bad_input(error, "%s: nothing in it takes time or sends a byte",
				       input_name(trace->request.path));
	return 0;
}

static int describe(struct traced_job *trace, struct workload *workload, struct error *error)
{
	struct workload_request request = trace->request;

	request.size = 1;
	for (uint32_t i = 0; i < intern_count(&trace->patterns); i++)
		request.size = max_u64(request.size, trace_pattern(trace, i)->bytes);
	if (workload_init(workload, &request, "trace", trace->request.gpus, 1, error))
		return -1;
	workload->algbw_bytes = 0;
	for (enum call_kind kind = 0; kind < CALL_KINDS; kind++)
		workload->algbw_bytes += trace->own_bytes[kind];
	return 0;
}

static int build_trace(const struct capture_format *format, const struct workload_request *request,
		       struct workload *workload, struct error *error)
{
	struct traced_job *trace = calloc(1, sizeof(*trace));
	struct routine routine = { &trace_ops, trace, .times_compute = true };

	if (!trace)
		return error_no_memory(error);
	trace->capture.format = format;
	trace->request = *request;
	if (make_routine(trace, &routine, error) || describe(trace, workload, error)) {
		routine_free(&routine);
		return -1;
	}
	workload->routine = routine;
	return 0;
}

int workload_chakra(const struct workload_request *request, struct workload *workload,
		    struct error *error)
{
	return build_trace(&chakra_format, request, workload, error);
}

int workload_kineto(const struct workload_request *request, struct workload *workload,
		    struct error *error)
{
	return build_trace(&kineto_format, request, workload, error);
}

int workload_nccl_log(const struct workload_request *request, struct workload *workload,
		      struct error *error)
{
	return build_trace(&nccl_log_format, request, workload, error);
}
