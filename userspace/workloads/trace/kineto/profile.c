// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which events of a profile matter, and what is kept of each. */
#include "workloads/trace/kineto/profile.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"
#include "util/units.h"

#define NS_PER_US 1000
/* Centuries since 1970, and still far from wrapping. */
#define MAX_TIME_US 4e15L
#define MAX_THREADS (1 << 20)

/* The second spellings are those of 2022 and before. */
static const char *const gpu_categories[] = { "kernel", "gpu_memcpy", "gpu_memset",
					      "memcpy", "memset",     NULL };
static const char *const cuda_categories[] = { "cuda_runtime", "cuda_driver", "runtime", NULL };
static const char *const host_categories[] = { "cpu_op", "user_annotation", "operator", NULL };

static const char *const nccl_kernels[] = { "ncclKernel", "ncclDev", "ncclSym", "rccl",
					    "msccl",	  "nccl_",   NULL };

/* Kernels of vLLM, SGLang, DeepEP, TensorRT-LLM, Transformer Engine and symmetric memory. */
static const char *const foreign_kernels[] = {
	"all_reduce",
	"allreduce",
	"cross_device_reduce",
	"reduce_scatter",
	"reducescatter",
	"all_gather",
	"allgather",
	"all_to_all",
	"alltoall",
	"deep_ep",
	"nvshmem",
	"userbuffers",
	NULL,
};

void profile_free(struct profile *profile)
{
	group_table_free(&profile->groups);
	intern_free(&profile->texts);
	intern_free(&profile->threads);
	intern_free(&profile->metadata);
	array_free(&profile->works);
	array_free(&profile->launches);
	array_free(&profile->syncs);
	array_free(&profile->kernels);
	array_free(&profile->calls);
}

/* Returns @text itself if it does not start with @start. */
static const char *without(const char *text, const char *start)
{
	size_t length = 0;

	while (start[length] && text[length] == start[length])
		length++;
	return start[length] ? text : text + length;
}

static bool starts_with(const char *text, const char *start)
{
	return without(text, start) != text;
}

/* A kernel's name without its types and arguments, in which any word may occur. */
static void shorten(const char *name, char *brief, size_t room)
{
	size_t length = 0;

	name = without(name, "void ");
	while (length + 1 < room) {
		name = without(name, "(anonymous namespace)::");
		if (!*name || *name == '<' || *name == '(')
			break;
		brief[length++] = *name++;
	}
	brief[length] = '\0';
}

static bool holds_one_of(const char *text, const char *const *words)
{
	while (*words && !strcasestr(text, *words))
		words++;
	return *words;
}

/* A double would lose the nanoseconds of a time since 1970. */
static int read_ns(const struct kineto_fields *fields, enum kineto_field field, int64_t *ns,
		   struct error *error)
{
	long double us;
	const char *text = field_text(fields, field);
	char *end;

	us = strtold(text, &end);
	if (*end || end == text || !(fabsl(us) <= MAX_TIME_US))
		return error_bad_input(error, "its %s, '%.32s', is no time in microseconds",
				       field == FIELD_START ? "ts" : "dur", text);
	*ns = llroundl(us * NS_PER_US);
	return 0;
}

static int read_span(const struct kineto_fields *fields, int64_t *start_ns, int64_t *end_ns,
		     struct error *error)
{
	if (read_ns(fields, FIELD_START, start_ns, error) ||
	    read_ns(fields, FIELD_DURATION, end_ns, error))
		return -1;
	/* What had not ended when the profiler stopped may have a negative one. */
	*end_ns = *start_ns + (*end_ns > 0 ? *end_ns : 0);
	return 0;
}

static int read_thread(struct profile *profile, const struct kineto_fields *fields,
		       uint32_t *thread, struct error *error)
{
	const char *stream = field_text(fields, FIELD_STREAM);
	bool on_gpu = text_is_one_of(field_text(fields, FIELD_CATEGORY), gpu_categories);
	char name[128];
	int number;

	snprintf(name, sizeof(name), "%.60s/%.60s", field_text(fields, FIELD_PID),
		 on_gpu && *stream ? stream : field_text(fields, FIELD_TID));
	*thread = number = intern_text(&profile->threads, name);
	if (number >= MAX_THREADS)
		return error_bad_input(error, "over the limit of %u threads and streams",
				       MAX_THREADS);
	return number < 0 ? error_no_memory(error) : 0;
}

static uint64_t read_id(const struct kineto_fields *fields, enum kineto_field field)
{
	return strtoull(field_text(fields, field), NULL, 10);
}

static int take_nccl_kernel(struct profile *profile, const struct kineto_fields *fields,
			    struct error *error)
{
	struct nccl_kernel kernel = {
		.external_id = read_id(fields, FIELD_EXTERNAL_ID),
		.event = fields->number,
		.work = profile->works.count,
		.metadata = NOT_KNOWN,
	};

	if (*field_text(fields, FIELD_COLLECTIVE) &&
	    metadata_of_record(profile, fields, &kernel.metadata, error))
		return -1;
	return array_append(&profile->kernels, kernel) ? 0 : error_no_memory(error);
}

static int take_work(struct profile *profile, const struct kineto_fields *fields,
		     struct error *error)
{
	struct work work = { .correlation = read_id(fields, FIELD_CORRELATION),
			     .first_call = NOT_KNOWN };
	uint32_t stream;
	char name[128];

	if (read_span(fields, &work.start_ns, &work.end_ns, error) ||
	    read_thread(profile, fields, &stream, error))
		return -1;
	work.stream = stream;
	shorten(field_text(fields, FIELD_NAME), name, sizeof(name));
	if (*field_text(fields, FIELD_COLLECTIVE) || holds_one_of(name, nccl_kernels)) {
		work.kind = WORK_NCCL;
		if (take_nccl_kernel(profile, fields, error))
			return -1;
	} else if (holds_one_of(name, foreign_kernels)) {
		capture_note(profile->capture, NOTE_PASSED_OVER,
			     "%s, a kernel that bypasses NCCL; it counts as compute", name);
	}
	return array_append(&profile->works, work) ? 0 : error_no_memory(error);
}

static int take_cuda_call(struct profile *profile, const struct kineto_fields *fields,
			  struct error *error)
{
	const char *name = field_text(fields, FIELD_NAME);
	struct launch launch = { .correlation = read_id(fields, FIELD_CORRELATION) };
	struct host_sync sync;

	if (strstr(name, "Synchronize")) {
		if (read_span(fields, &sync.start_ns, &sync.end_ns, error))
			return -1;
		return array_append(&profile->syncs, sync) ? 0 : error_no_memory(error);
	}
	if (!launch.correlation || (!strstr(name, "Launch") && !strstr(name, "Mem")))
		return 0;
	if (read_ns(fields, FIELD_START, &launch.at_ns, error) ||
	    read_thread(profile, fields, &launch.thread, error))
		return -1;
	return array_append(&profile->launches, launch) ? 0 : error_no_memory(error);
}

static int take_host_event(struct profile *profile, const struct kineto_fields *fields,
			   struct error *error)
{
	const char *name = field_text(fields, FIELD_NAME);
	struct host_call call = {
		.external_id = read_id(fields, FIELD_EXTERNAL_ID),
		.event = fields->number,
		.metadata = NOT_KNOWN,
		.work = NOT_KNOWN,
		.next = NOT_KNOWN,
		.peer_place = NOT_KNOWN,
		.is_annotation = starts_with(name, "nccl:"),
	};
	int result = 0;

	if (call.is_annotation)
		result = metadata_of_annotation(profile, fields, &call.metadata, error);
	else if (!strcmp(name, "record_param_comms") && *field_text(fields, FIELD_COLLECTIVE))
		result = metadata_of_record(profile, fields, &call.metadata, error);
	else if (starts_with(name, "gloo:"))
		capture_note(profile->capture, NOTE_PASSED_OVER, "%.64s, which runs on the host",
			     name);
	else if (starts_with(name, "ProfilerStep#"))
		profile->steps++;
	if (result || call.metadata == NOT_KNOWN)
		return result;

	if (read_span(fields, &call.start_ns, &call.end_ns, error) ||
	    read_thread(profile, fields, &call.thread, error))
		return -1;
	if (call.is_annotation)
		call.peer_place = metadata_at(profile, call.metadata)->peer_place;
	profile->has_records |= !call.is_annotation;
	return array_append(&profile->calls, call) ? 0 : error_no_memory(error);
}

static int take_event(struct profile *profile, const struct kineto_fields *fields,
		      struct error *error)
{
	const char *category = field_text(fields, FIELD_CATEGORY);

	if (strcmp(field_text(fields, FIELD_PHASE), "X") != 0)
		return 0;
	if (max_u64(profile->works.count + profile->calls.count,
		    profile->launches.count + profile->syncs.count) >= CAPTURE_MAX_NODES)
		return error_bad_input(error, "over the limit of %s kernels; record fewer steps",
				       format_grouped(CAPTURE_MAX_NODES).text);
	if (text_is_one_of(category, host_categories))
		return take_host_event(profile, fields, error);
	if (text_is_one_of(category, cuda_categories))
		return take_cuda_call(profile, fields, error);
	if (text_is_one_of(category, gpu_categories))
		return take_work(profile, fields, error);
	return 0;
}

static int take_job(struct profile *profile, const struct kineto_fields *fields,
		    struct error *error)
{
	uint32_t world = field_count(fields, FIELD_WORLD);

	profile->rank = field_count(fields, FIELD_RANK);
	profile->world = world == NOT_KNOWN ? 0 : world;
	if (profile->world > POD_MAX_GPUS)
		return error_bad_input(error, "world_size %u is over the limit of %u ranks", world,
				       POD_MAX_GPUS);
	if (profile->rank != NOT_KNOWN && profile->rank >= (profile->world ?: POD_MAX_GPUS))
		return error_bad_input(error, "rank %u is not below the world_size, %u",
				       profile->rank, profile->world ?: POD_MAX_GPUS);
	return 0;
}

static int take_group(struct profile *profile, const struct kineto_fields *fields,
		      struct error *error)
{
	uint32_t ranks[POD_MAX_GPUS];
	struct members members = { ranks,
				   read_number_list(field_text(fields, FIELD_GROUP_RANKS), ranks) };

	if (!members.count)
		return 0;
	return group_table_add(&profile->groups, field_text(fields, FIELD_GROUP_NAME), members,
			       error);
}

int profile_take(void *context, enum kineto_record record, const struct kineto_fields *fields,
		 struct error *error)
{
	if (record == RECORD_EVENT)
		return take_event(context, fields, error);
	return record == RECORD_JOB ? take_job(context, fields, error) :
				      take_group(context, fields, error);
}
