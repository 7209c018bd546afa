// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the kernel of each call on the host, so that a collective counts once. */
#include "workloads/trace/kineto/profile.h"

static int compare_launches(const void *left, const void *right)
{
	const struct launch *a = left, *b = right;

	return compare_u64(a->correlation, b->correlation);
}

/* What encloses another comes first. */
static int compare_by_time(const void *left, const void *right)
{
	const struct host_call *a = left, *b = right;

	if (a->start_ns != b->start_ns)
		return compare_s64(a->start_ns, b->start_ns);
	if (a->is_annotation != b->is_annotation)
		return a->is_annotation - b->is_annotation;
	return compare_s64(b->end_ns, a->end_ns) ?: compare_u64(a->event, b->event);
}

static int compare_starts(const void *left, const void *right)
{
	const struct host_call *a = left, *b = right;

	return compare_u64(a->thread, b->thread) ?: compare_s64(a->start_ns, b->start_ns);
}

static int compare_by_thread(const void *left, const void *right)
{
	return compare_starts(left, right) ?: compare_by_time(left, right);
}

static int compare_external_ids(const void *left, const void *right)
{
	const struct host_call *a = left, *b = right;

	return compare_u64(a->external_id, b->external_id);
}

static int compare_kernels(const void *left, const void *right)
{
	const struct nccl_kernel *a = left, *b = right;

	return compare_s64(a->launch_ns, b->launch_ns) ?: compare_u64(a->event, b->event);
}

const struct launch *profile_find_launch(const struct profile *profile, uint32_t correlation)
{
	struct launch key = { .correlation = correlation };

	if (!profile->launches.count)
		return NULL;
	return bsearch(&key, profile->launches.items, profile->launches.count, sizeof(key),
		       compare_launches);
}

/* An annotation inside a record adds only the peer of a send or a receive. */
static bool absorb_annotation(void *kept, const void *item)
{
	const struct host_call *call = item;
	struct host_call *record = kept;

	if (!call->is_annotation || record->is_annotation || call->thread != record->thread ||
	    call->start_ns >= record->end_ns)
		return false;
	record->peer_place = call->peer_place;
	return true;
}

/* The calls must be sorted by thread. */
static struct host_call *call_around(const struct profile *profile, const struct launch *launch)
{
	struct host_call *calls = profile->calls.items;
	struct host_call later = { .thread = launch->thread, .start_ns = launch->at_ns + 1 };
	size_t begun = array_count_before(&profile->calls, &later, compare_starts);

	if (!begun || calls[begun - 1].thread != launch->thread ||
	    calls[begun - 1].end_ns < launch->at_ns)
		return NULL;
	return &calls[begun - 1];
}

static void claim(struct host_call *call, struct nccl_kernel *kernel)
{
	if (!call || call->work != NOT_KNOWN)
		return;
	call->work = kernel->work;
	kernel->is_claimed = true;
}

static void pair_by_launch(struct profile *profile)
{
	array_for_each(kernel, &profile->kernels) {
		const struct work *work = &profile->works.items[kernel->work];
		const struct launch *launch = profile_find_launch(profile, work->correlation);

		kernel->launch_ns = launch ? launch->at_ns : work->start_ns;
		if (launch)
			claim(call_around(profile, launch), kernel);
	}
}

/* For launches that were not recorded. In old files the id is only the correlation again. */
static void pair_by_id(struct profile *profile)
{
	array_sort(&profile->calls, compare_external_ids);
	array_for_each(kernel, &profile->kernels) {
		struct host_call key = { .external_id = kernel->external_id };
		bool is_old = kernel->metadata == NOT_KNOWN &&
			      key.external_id == profile->works.items[kernel->work].correlation;

		if (!kernel->is_claimed && key.external_id && !is_old && profile->calls.count)
			claim(bsearch(&key, profile->calls.items, profile->calls.count, sizeof(key),
				      compare_external_ids),
			      kernel);
	}
}

/* A barrier encloses an all-reduce, and an annotation repeats a record. */
static void drop_repeats(struct profile *profile)
{
	size_t kept = 0;

	array_for_each(call, &profile->calls) {
		bool repeats = metadata_at(profile, call->metadata)->kind == CALL_BARRIER ||
			       (call->is_annotation && profile->has_records);

		if (call->work != NOT_KNOWN || !repeats)
			profile->calls.items[kept++] = *call;
	}
	profile->calls.count = kept;
}

/* The calls of a batch, as of batch_isend_irecv(), share a kernel that is launched after them. */
static void pair_batches(struct profile *profile)
{
	struct nccl_kernel *kernels = profile->kernels.items;
	size_t next = 0;

	array_for_each(call, &profile->calls) {
		const struct metadata *metadata = metadata_at(profile, call->metadata);

		while (next < profile->kernels.count && kernels[next].launch_ns < call->start_ns)
			next++;
		if (next == profile->kernels.count)
			return;
		if (call->work != NOT_KNOWN || !metadata->bytes || metadata->group_size == 1 ||
		    profile->works.items[kernels[next].work].first_call != NOT_KNOWN)
			continue;
		claim(call, &kernels[next]);
		/* Only the kernel of one collective has its metadata. */
		next += kernels[next].metadata != NOT_KNOWN && !call_is_pairwise(metadata->kind);
	}
}

static void tell_works(struct profile *profile)
{
	array_for_each(call, &profile->calls)
		if (call->work != NOT_KNOWN)
			profile->works.items[call->work].first_call = NOT_KNOWN;
	for (size_t i = profile->calls.count; i--;) {
		struct host_call *call = &profile->calls.items[i];

		if (call->work == NOT_KNOWN)
			continue;
		call->next = profile->works.items[call->work].first_call;
		profile->works.items[call->work].first_call = i;
	}
}

static int adopt_kernels(struct profile *profile, struct error *error)
{
	array_for_each(kernel, &profile->kernels) {
		struct host_call call = { .start_ns = kernel->launch_ns,
					  .event = kernel->event,
					  .metadata = kernel->metadata,
					  .work = kernel->work,
					  .peer_place = NOT_KNOWN };

		if (kernel->is_claimed)
			continue;
		if (kernel->metadata != NOT_KNOWN) {
			if (!array_append(&profile->calls, call))
				return error_no_memory(error);
			continue;
		}
		profile->works.items[kernel->work].kind = WORK_COMPUTE;
		capture_note(
			profile->capture, NOTE_PASSED_OVER,
			"an NCCL kernel whose call is not in the profile, as in a CUDA graph; it counts as compute");
	}
	return 0;
}

static int stand_in_for_kernels(struct profile *profile, struct error *error)
{
	array_for_each(call, &profile->calls) {
		struct work work = { call->start_ns, call->start_ns,
				     .stream = intern_count(&profile->threads),
				     .kind = WORK_NO_KERNEL };

		if (call->work != NOT_KNOWN)
			continue;
		call->work = profile->works.count;
		if (!array_append(&profile->works, work))
			return error_no_memory(error);
	}
	return 0;
}

int profile_pair_calls(struct profile *profile, struct error *error)
{
	array_sort(&profile->launches, compare_launches);
	array_join(&profile->calls, compare_by_thread, absorb_annotation);
	pair_by_launch(profile);
	pair_by_id(profile);
	drop_repeats(profile);

	array_sort(&profile->calls, compare_by_time);
	array_sort(&profile->kernels, compare_kernels);
	tell_works(profile);
	pair_batches(profile);
	if (adopt_kernels(profile, error) || stand_in_for_kernels(profile, error))
		return -1;
	array_sort(&profile->calls, compare_by_time);
	tell_works(profile);
	return 0;
}
