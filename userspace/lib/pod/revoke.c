// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Revoke: each step is carried out whenever it is asked for. The owner's Link MMU judges it. */
#include "pod/internal.h"

#define KNOWN_STEPS (LINKMMU_REVOKE_ALL | LINKMMU_REVOKE_AMDGPU)

typedef int window_step(struct linkmmu_pod *pod, const struct space_range *window);

/* From the ledger, since a careless revoke needs them after their reuse. */
static int on_windows(struct linkmmu_pod *pod, struct pod_buffer *buffer, window_step *step)
{
	int error = 0;

	for (size_t i = 0; !error && i < buffer->ledger->export_count; i++) {
		const struct linkmmu_export *export = &buffer->ledger->exports[i];

		if (export->length)
			error = step(pod, &(struct space_range){ export->npa, export->length,
								 export->buffer });
	}
	return error;
}

static void expect_wait(struct linkmmu_pod *pod, struct pod_buffer *buffer, uint64_t done_ps)
{
	buffer->ledger->invalidated_ps = max(buffer->ledger->invalidated_ps, done_ps);
	if (done_ps > pod->time_ps)
		buffer->steps_due |= LINKMMU_REVOKE_WAIT;
}

/* One that has ended has nothing left to do. */
static int unexport(struct linkmmu_pod *pod, struct pod_buffer *buffer, uint32_t flags)
{
	for (size_t i = 0; i < buffer->ledger->export_count; i++) {
		const struct linkmmu_export *export = &buffer->ledger->exports[i];
		struct linkmmu_unexport args = { sizeof(args), .flags = flags,
						 .export_id = export->export_id };
		int error;

		if (flags & LINKMMU_UNEXPORT_REUSE && !export->length)
			continue;
		error = linkmmu_unexport(pod_mmu_of(pod, buffer), &args);
		if (error && args.reason != LINKMMU_ERR_NO_EXPORT)
			return pod_refused(error, buffer->owner, "revoke a buffer", args.reason);
		if (flags & LINKMMU_UNEXPORT_SHOOT_DOWN)
			expect_wait(pod, buffer, args.done_ps);
	}
	return 0;
}

/* A source's table stands for its TLB too, and keeps an import for as long as that may. */
static int withdraw_imports(struct linkmmu_pod *pod, struct pod_buffer *buffer, uint32_t flags)
{
	struct pod_ledger *ledger = buffer->ledger;

	for (size_t i = ledger->import_count; i--;) {
		struct linkmmu_withdraw args = { sizeof(args), .flags = flags,
						 .import_id = ledger->imports[i].id };
		int error = linkmmu_withdraw(pod_mmu_of(pod, buffer), &args);

		if (error && args.reason != LINKMMU_ERR_NO_IMPORT)
			return pod_refused(error, buffer->owner, "withdraw a buffer", args.reason);
		if (!flags)
			expect_wait(pod, buffer, args.done_ps);
		if (error || !flags)
			pod_forget_import(pod, ledger, i);
	}
	if (!ledger->import_count)
		buffer->steps_due &= ~LINKMMU_REVOKE_WITHDRAW;
	return 0;
}

static int retry(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	return on_windows(pod, buffer, pod_make_window_retry);
}

static int shoot_down(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	return unexport(pod, buffer, LINKMMU_UNEXPORT_SHOOT_DOWN);
}

static int withdraw(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	return withdraw_imports(pod, buffer, 0);
}

static int unmap(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	/* A walk may have followed an earlier invalidation. */
	buffer->steps_due |= LINKMMU_REVOKE_INVALIDATE;
	return on_windows(pod, buffer, pod_unmap_window);
}

static int invalidate_window(struct linkmmu_pod *pod, const struct space_range *window)
{
	struct pod_buffer *buffer = &pod->buffers[window->buffer - 1];
	struct linkmmu_invalidate args = {
		.size = sizeof(args),
		.time_ps = pod->time_ps,
		.npa = window->start,
		.length = window->length,
	};
	int error = linkmmu_invalidate(pod_mmu_of(pod, buffer), &args);

	if (error)
		return pod_refused(error, buffer->owner, "invalidate a buffer", args.reason);
	expect_wait(pod, buffer, args.done_ps);
	return 0;
}

static int invalidate(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	struct space_range all = { 0, LINKMMU_WHOLE_SPACE, pod_number_of(pod, buffer) };
	bool flushes;
	int error = pod_flushes_on_map(pod, buffer->owner, &flushes);

	if (error)
		return error;
	return flushes ? invalidate_window(pod, &all) : on_windows(pod, buffer, invalidate_window);
}

static int wait_until_done(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	if (buffer->ledger->invalidated_ps != LINKMMU_NEVER)
		return linkmmu_pod_wait(pod, buffer->ledger->invalidated_ps);
	buffer->ledger->invalidated_ps = 0;
	buffer->steps_due |= LINKMMU_REVOKE_INVALIDATE;
	return pod_fail(-ETIMEDOUT, "the invalidation of buffer %u was dropped",
			pod_number_of(pod, buffer));
}

static int notify(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	buffer->notified = true;
	return withdraw_imports(pod, buffer, LINKMMU_MAP_NO_INVALIDATE);
}

static int give_back_window(struct linkmmu_pod *pod, const struct space_range *window)
{
	space_give_back(&pod->gpus[pod->buffers[window->buffer - 1].owner].windows, window->start);
	return 0;
}

static int reuse(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	return unexport(pod, buffer, LINKMMU_UNEXPORT_REUSE) ?:
		       on_windows(pod, buffer, give_back_window);
}

static const struct step {
	int (*run)(struct linkmmu_pod *pod, struct pod_buffer *buffer);
	uint32_t bit;
	uint32_t needed_while_due; /* or 0 if it is made in any case */
} steps[] = {
	{ retry, LINKMMU_REVOKE_RETRY, LINKMMU_REVOKE_REUSE },
	{ shoot_down, LINKMMU_REVOKE_SHOOT_DOWN, LINKMMU_REVOKE_WITHDRAW },
	{ withdraw, LINKMMU_REVOKE_WITHDRAW, LINKMMU_REVOKE_WITHDRAW },
	{ unmap, LINKMMU_REVOKE_UNMAP, LINKMMU_REVOKE_UNMAP },
	{ invalidate, LINKMMU_REVOKE_INVALIDATE, LINKMMU_REVOKE_INVALIDATE },
	{ wait_until_done, LINKMMU_REVOKE_WAIT, LINKMMU_REVOKE_WAIT },
	{ pod_release_memory, LINKMMU_REVOKE_RELEASE, 0 },
	{ notify, LINKMMU_REVOKE_NOTIFY, LINKMMU_REVOKE_WITHDRAW },
	{ reuse, LINKMMU_REVOKE_REUSE, LINKMMU_REVOKE_REUSE },
};

/* Most of the ioctls here carry no time. */
static int tell_time(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	struct linkmmu_wait wait = { sizeof(wait), .time_ps = pod->time_ps };
	int error = linkmmu_wait(pod_mmu_of(pod, buffer), &wait);

	return error ? pod_refused(error, buffer->owner, "wait", wait.reason) : 0;
}

static int run_step(struct linkmmu_pod *pod, struct pod_buffer *buffer, const struct step *step)
{
	struct pod_occasion occasion = { pod_number_of(pod, buffer), .step = step->bit };
	int error;

	if (step->needed_while_due && !(buffer->steps_due & step->needed_while_due))
		return 0;
	error = tell_time(pod, buffer) ?: step->run(pod, buffer);
	if (!error)
		buffer->steps_due &= ~step->bit;
	pod_collect_violations(pod, buffer->owner, &occasion);
	return error;
}

static int begin_revoke(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	int error = pod_enter_buffer(pod, buffer) ?: unexport(pod, buffer, 0);

	buffer->revoked = !error;
	return error;
}

int linkmmu_pod_revoke(struct linkmmu_pod *pod, uint32_t number, uint32_t asked)
{
	struct pod_buffer *buffer;
	int error = pod_find_buffer(pod, number, &buffer);
	bool all = asked == LINKMMU_REVOKE_ALL;

	if (error)
		return error;
	if (asked & ~KNOWN_STEPS)
		return pod_fail(-EOPNOTSUPP, "unknown steps %#x", asked & ~KNOWN_STEPS);
	if (!asked)
		return pod_fail(-EINVAL, "a revoke needs at least one step");
	if (all && !buffer->revoked_at_once && !(buffer->steps_due & LINKMMU_REVOKE_RELEASE))
		asked &= ~LINKMMU_REVOKE_RELEASE;

	error = buffer->revoked ? 0 : begin_revoke(pod, buffer);
	for (size_t i = 0; !error && i < ARRAY_SIZE(steps); i++)
		if (asked & steps[i].bit)
			error = run_step(pod, buffer, &steps[i]);
	buffer->revoked_at_once |= all && !error;

	/* Forgets the imports that the TLBs have lost by now. */
	if (!error && buffer->notified && buffer->ledger)
		error = notify(pod, buffer);
	if (!buffer->steps_due)
		pod_free_ledger(buffer);
	return error;
}

static int audit_buffer(struct linkmmu_pod *pod, struct pod_buffer *buffer)
{
	struct linkmmu_audit args = { sizeof(args), .flags = LINKMMU_AUDIT_FINAL,
				      .buffer = pod_number_of(pod, buffer) };
	int error = tell_time(pod, buffer);

	if (error)
		return error;
	error = linkmmu_audit(pod_mmu_of(pod, buffer), &args);
	pod_collect_violations(pod, buffer->owner, &(struct pod_occasion){});
	return error ? pod_refused(error, buffer->owner, "audit a buffer", args.reason) : 0;
}

void linkmmu_pod_audit(struct linkmmu_pod *pod)
{
	for (uint32_t i = 0; i < pod->buffer_count; i++)
		if (pod->buffers[i].revoked && pod->buffers[i].steps_due)
			audit_buffer(pod, &pod->buffers[i]);
}

int linkmmu_pod_audit_final(struct linkmmu_pod *pod)
{
	int error = 0;

	linkmmu_pod_audit(pod);
	for (uint32_t i = 0; !error && i < pod->buffer_count; i++)
		if (pod->buffers[i].rights && !pod->buffers[i].revoked)
			error = pod_enter_window(pod, &(struct space_range){ .buffer = i + 1 }) ?:
					audit_buffer(pod, &pod->buffers[i]);
	return error;
}
