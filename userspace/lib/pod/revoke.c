// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Revoke: each step is carried out whenever it is asked for, and judged by what is still due. */
#include <stdlib.h>

#include "pod/internal.h"

#define SHOOTDOWN_STEPS                                                               \
	(LINKMMU_REVOKE_WITHDRAW | LINKMMU_REVOKE_UNMAP | LINKMMU_REVOKE_INVALIDATE | \
	 LINKMMU_REVOKE_WAIT)

static uint32_t number_of(const struct linkmmu_pod *pod, const struct pod_buffer *buffer)
{
	return buffer - pod->buffers + 1;
}

static int withdraw(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	for (struct pod_gpu *gpu = pod->gpus; gpu < pod->gpus + pod->gpu_count; gpu++) {
		for (size_t i = gpu->imports.count; i--;) {
			const struct space_range *import = &gpu->imports.ranges[i];

			if (import->buffer != number_of(pod, buffer))
				continue;
			source_table_unmap(gpu->table, import->start, import->length);
			space_give_back(&gpu->imports, import->start);
		}
	}
	return 0;
}

static int unmap(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	for (size_t i = 0; i < buffer->revoke->count; i++) {
		int error = pod_unmap_window(pod, &buffer->revoke->windows[i]);

		if (error)
			return error;
	}
	buffer->unreachable = true;
	/* An invalidation before the unmap proves nothing: a walk may have followed it. */
	buffer->steps_due |= LINKMMU_REVOKE_INVALIDATE | LINKMMU_REVOKE_WAIT;
	return 0;
}

static int invalidate_range(struct linkmmu_pod *pod, struct pod_buffer *buffer, uint64_t npa,
			    uint64_t length)
{
	struct linkmmu_invalidate args = {
		.size = sizeof(args),
		.time_ps = pod->time_ps,
		.npa = npa,
		.length = length,
	};
	int error = linkmmu_invalidate(pod->gpus[buffer->owner].mmu, &args);

	if (error)
		return pod_refused(error, buffer->owner, "invalidate a buffer", args.reason);
	if (args.done_ps > buffer->revoke->invalidated_ps)
		buffer->revoke->invalidated_ps = args.done_ps;
	buffer->steps_due |= LINKMMU_REVOKE_WAIT;
	return 0;
}

static int invalidate(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	const struct pod_revoke *revoke = buffer->revoke;
	bool flushes;
	int error = pod_flushes_on_map(pod, buffer->owner, &flushes);

	if (error)
		return error;
	if (flushes)
		return invalidate_range(pod, buffer, 0, LINKMMU_WHOLE_SPACE);
	for (size_t i = 0; !error && i < revoke->count; i++)
		error = invalidate_range(pod, buffer, revoke->windows[i].start,
					 revoke->windows[i].length);
	return error;
}

static int wait_for_invalidation(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	return linkmmu_pod_wait(pod, buffer->revoke->invalidated_ps);
}

static int release(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	buffer->unreachable = true;
	return pod_release_memory(pod, buffer);
}

static int reuse(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	for (size_t i = 0; i < buffer->revoke->count; i++)
		space_give_back(&pod->gpus[buffer->owner].windows,
				buffer->revoke->windows[i].start);
	return 0;
}

/* Indexed by the violation for missing the step, which is also the number of the step's bit. */
static const struct {
	int (*run)(struct linkmmu_pod *pod, struct pod_buffer *buffer);
	uint32_t needs;
} steps[] = {
	[LINKMMU_MISSED_WITHDRAW] = { withdraw },
	[LINKMMU_MISSED_UNMAP] = { unmap, LINKMMU_REVOKE_WITHDRAW },
	[LINKMMU_MISSED_INVALIDATE] = { invalidate },
	[LINKMMU_MISSED_WAIT] = { wait_for_invalidation },
	[LINKMMU_MISSED_RELEASE] = { release, SHOOTDOWN_STEPS },
	[LINKMMU_MISSED_REUSE] = { reuse, SHOOTDOWN_STEPS },
};

static void report_missed(struct linkmmu_pod *pod, struct pod_buffer *buffer, uint32_t needed,
			  uint32_t by_step)
{
	uint32_t missed = needed & buffer->steps_due & ~buffer->steps_reported;

	buffer->steps_reported |= missed;
	for (; missed; missed &= missed - 1)
		pod_record_violation(pod, &(struct linkmmu_violation){
						  .kind = __builtin_ctz(missed),
						  .buffer = number_of(pod, buffer),
						  .step = by_step,
					  });
}

static int run_step(struct linkmmu_pod *pod, struct pod_buffer *buffer, unsigned int index)
{
	uint32_t step = 1U << index;
	int error;

	if (!(buffer->steps_due & step))
		return 0;
	report_missed(pod, buffer, steps[index].needs, step);
	error = steps[index].run(pod, buffer);
	if (!error)
		buffer->steps_due &= ~step;
	return error;
}

static int begin_revoke(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	const struct space *windows = &pod->gpus[buffer->owner].windows;
	uint32_t number = number_of(pod, buffer);
	struct pod_revoke *revoke;
	size_t count = 0;

	for (size_t i = 0; i < windows->count; i++)
		count += windows->ranges[i].buffer == number;
	revoke = calloc(1, sizeof(*revoke) + count * sizeof(*revoke->windows));
	if (!revoke)
		return pod_no_memory();
	for (size_t i = 0; i < windows->count; i++)
		if (windows->ranges[i].buffer == number)
			revoke->windows[revoke->count++] = windows->ranges[i];
	buffer->revoke = revoke;
	buffer->revoked = true;
	return 0;
}

int linkmmu_pod_revoke(struct linkmmu_pod *pod, uint32_t number, uint32_t asked)
{
	struct pod_buffer *buffer;
	int error = pod_find_buffer(pod, number, &buffer);

	if (error)
		return error;
	if (asked & ~LINKMMU_REVOKE_ALL)
		return pod_fail(-EOPNOTSUPP, "unknown steps %#x", asked & ~LINKMMU_REVOKE_ALL);
	if (!asked)
		return pod_fail(-EINVAL, "a revoke needs at least one step");

	error = buffer->revoked ? 0 : begin_revoke(pod, buffer);
	for (; !error && asked; asked &= asked - 1)
		error = run_step(pod, buffer, __builtin_ctz(asked));
	if (!buffer->steps_due) {
		free(buffer->revoke);
		buffer->revoke = NULL;
	}
	return error;
}

void linkmmu_pod_audit(struct linkmmu_pod *pod)
{
	for (uint32_t i = 0; i < pod->buffer_count; i++)
		if (pod->buffers[i].revoked)
			report_missed(pod, &pod->buffers[i], LINKMMU_REVOKE_ALL, 0);
}
